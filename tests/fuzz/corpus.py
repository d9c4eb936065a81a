"""Text to start from: the project's own, and the public prose beside the checkout."""

import ast
import json
import re
import tomllib
import warnings

from tests.support import ROOT, SHARED

PROSE = SHARED / "text"


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _strings(part)


def _rows(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def _literals(file):
    if file.suffix == ".toml":
        data = tomllib.loads(file.read_text(encoding="utf-8"))
        keys = [key for table in data.get("lists", {}).values() for key in table]
        said = [sentence for conversation in data.get("tests", {}) for sentence in conversation.split(" | ")]
        return [*keys, *said, *(line for text in _strings(data) for line in text.splitlines())]
    with warnings.catch_warnings(action="ignore"):
        nodes = ast.walk(ast.parse(file.read_text(encoding="utf-8")))
    return [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]


def dictionary(*folders):
    """Every word that these parsers' source names, so that a new rule is fuzzed without being listed here."""
    files = [file for folder in folders for kind in ("py", "toml") for file in sorted(ROOT.glob(f"{folder}/*.{kind}"))]
    text = re.sub(r"\\[a-zA-Z]", " ", " ".join(literal for file in files for literal in _literals(file)))
    return sorted({*re.findall(r"[A-Za-z][A-Za-z']*\.?|[^\x00-\x7f]", text)})


def own_sentences(*patterns):
    """Those in the project's tests and data, which between them reach most rules."""
    files = [file for pattern in patterns for file in sorted(ROOT.glob(pattern))]
    texts = (text for file in files for text in (_strings(_rows(file)) if file.suffix == ".jsonl" else _literals(file)))
    return sorted({text for text in texts if " " in text})


def public_conversations():
    """Each is a list of sentences. Most have one."""
    for file in sorted(PROSE.rglob("*.jsonl")):
        for row in _rows(file):
            turns = row if isinstance(row, list) else [row]
            if said := [turn[key] for turn in turns for key in ("say", "text", "written") if key in turn]:
                yield said


def public_prose():
    """Every text that is no request: articles, paragraph by paragraph, and the answers to questions."""
    for file in sorted(path for path in PROSE.rglob("*") if path.is_file()):
        if file.suffix == ".jsonl":
            turns = (turn for row in _rows(file) for turn in (row if isinstance(row, list) else [row]))
            yield from (text for turn in turns for key in ("answers", "spoken") for text in _strings(turn.get(key)))
        else:
            yield from filter(str.strip, file.read_text(encoding="utf-8").split("\n\n"))


def sentences_of(prose):
    return re.split(r"(?<=[.?!])\s+", prose.strip())
