import json
import subprocess
import sys

import pytest

from benchmarks import page
from benchmarks.experiments import EXPERIMENTS
from benchmarks.listening import chosen
from tests.support import ROOT


@pytest.mark.models
def test_the_harness_reports_and_resumes(tmp_path, tiny):
    command = [sys.executable, "-m", "benchmarks", "rings", "decomposition", "--quick", "--out", tmp_path]
    command += ["--set", "llm.max_tokens=4", "--set", "llm.threads=1"]
    first, second = (subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True) for _ in range(2))
    assert "decomposition 2/2" in first.stderr and "decomposition" not in second.stderr
    summary = json.loads((tmp_path / "results.json").read_text())["experiments"]["decomposition"]["summary"]
    assert summary["baseline"]["vad"] >= 700 and (tmp_path / "decomposition.png").exists()


def save_results(folder, tokens_per_s):
    folder.mkdir()
    about = {"options": "--runs 1", "commit": folder.name, "hardware": "two cores", "versions": "none"}
    (folder / "environment.json").write_text(json.dumps(about))
    rows = [{"cache_kb": 1500, "tokens_per_s": value} for value in tokens_per_s]
    trial = {"variant": "Q8, after 50 tokens", "run": 0, "order": 0, "rows": rows}
    (folder / "cache.jsonl").write_text(json.dumps(trial) + "\n")
    return folder


def test_the_page_holds_the_latest_results_beside_the_published_ones(tmp_path):
    folders = [save_results(tmp_path / "older", [7, 7, 7]), save_results(tmp_path / "newer", [20, 30, 40])]
    page.write(folders, tmp_path / "tables.md")
    text = (tmp_path / "tables.md").read_text()
    assert "| Q8, after 50 tokens | 1,500 | 30 (20–40) | 119 MB reserved; 194 a second |" in text
    assert "newer" in text and "older" not in text
    assert text.count("Not run.") == len(page.LAYOUT["table"]) - 1
    assert "(tables/q8-kv.png)" in text and (tmp_path / "tables" / "q8-kv.png").exists()


@pytest.mark.parametrize("layout", page.LAYOUT["table"], ids=lambda layout: layout["title"])
def test_each_table_names_what_exists(layout):
    assert layout["experiment"] in EXPERIMENTS
    assert all(cell.split()[0] in page.STATISTICS for cell in layout["columns"].values())
    assert "plot" not in layout or layout["plot"] in layout["columns"]


@pytest.mark.parametrize(
    ("reply", "letter"), [("B, a dog", "B"), ("A fish.", "C"), ("c.", "C"), ("A dog, not a cat", "B"), ("Woof", "")]
)
def test_the_option_named_first_is_the_answer(reply, letter):
    assert chosen(reply, "Which animal barks? A, a cat, B, a dog, or C, a fish?") == letter
