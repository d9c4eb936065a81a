import ast
import graphlib
from collections import defaultdict

from tests.support import ROOT


def imports():
    """Between modules, without those that only a type checker makes."""
    files = [file for package in ("fastvoice", "stages", "ringbuf") for file in (ROOT / package).rglob("*.py")]
    names = {file: ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for file in files}
    found = defaultdict(set)
    for file, name in names.items():
        for node in ast.parse(file.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ImportFrom):
                parts = (f"{node.module}.{alias.name}" for alias in node.names)
                found[name] |= {part if part in names.values() else node.module for part in parts}
    return {name: {other for other in others if other in names.values()} for name, others in found.items()}


def folder_of(module):
    return ".".join(module.split(".")[:2])


def test_no_modules_import_each_other_in_a_circle():
    assert list(graphlib.TopologicalSorter(imports()).static_order())


def test_no_folders_do_either_and_the_dialogue_and_the_skills_stay_apart():
    folders = defaultdict(set)
    for module, others in imports().items():
        if "." in module:  # `fastvoice` itself only gathers the library's names
            folders[folder_of(module)] |= {folder_of(other) for other in others if "." in other} - {folder_of(module)}
    assert list(graphlib.TopologicalSorter(folders).static_order())
    assert "fastvoice.skills" not in folders["fastvoice.dialogue"]
    assert "fastvoice.dialogue" not in folders["fastvoice.skills"]
