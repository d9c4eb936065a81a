"""Tables and plots, with the machine and the commit that they came from."""

import json
import platform
import subprocess
from importlib import metadata
from pathlib import Path

import numpy as np
import psutil

from benchmarks import plots
from benchmarks.bench import Experiment, Row
from benchmarks.figures import column, markdown_table, rounded, spread, variants_in
from stages.support.settings import cores

LIBRARIES = ("llama-cpp-python", "mlx-lm", "parakeet-mlx", "onnxruntime", "sherpa-onnx", "piper-tts")


def _output(*command: str) -> str:
    return subprocess.run(
        command, capture_output=True, text=True, cwd=Path(__file__).parent, check=False
    ).stdout.strip()


def environment() -> dict[str, str]:
    if platform.system() == "Darwin":
        processor = _output("sysctl", "-n", "machdep.cpu.brand_string")
    else:
        processor = _output("sh", "-c", "grep -m1 'model name' /proc/cpuinfo").partition(": ")[2]
    installed = {distribution.name.replace("_", "-"): distribution.version for distribution in metadata.distributions()}
    return {
        "hardware": f"{processor or platform.machine()}, {cores()} cores, {psutil.virtual_memory().total >> 30} GB",
        "system": f"{platform.system()} {platform.machine()}, Python {platform.python_version()}",
        "commit": _output("git", "describe", "--always", "--dirty"),
        "versions": ", ".join(f"{name} {installed[name]}" for name in LIBRARIES if name in installed),
    }


def summarise(experiment: Experiment, rows: list[Row]) -> dict[str, Row]:
    summary: dict[str, Row] = {}
    for variant in variants_in(rows):
        summary[variant] = {"n": sum(row["variant"] == variant for row in rows)}
        for keys, reduce in (experiment.spread, spread), (experiment.medians, np.median), (experiment.means, np.mean):
            summary[variant] |= {key: reduce(values) for key in keys if (values := column(rows, variant, key))}
    return summary


def _cell(value: Row | float | None) -> str:
    if isinstance(value, dict):
        return "{} ({}–{}), p90 {}".format(*map(_cell, value.values()))
    return "" if value is None else rounded(value)


def _table(experiment: Experiment, summary: dict[str, Row]) -> str:
    keys = ["n", *experiment.spread, *experiment.medians, *experiment.means]
    lines = ([variant, *(_cell(figures.get(key)) for key in keys)] for variant, figures in summary.items())
    return markdown_table(["", *keys], lines)


def write(folder: Path, about: dict[str, str], results: dict[str, tuple[Experiment, list[Row]]]) -> str:
    lines = ["# Benchmarks", "", *(f"- {key}: {value}" for key, value in about.items()), ""]
    lines += ["A cell with brackets is the median, its 95 % interval and the 90th percentile. Latencies are in ms.", ""]
    document: Row = {"environment": about, "experiments": {}}
    for name, (experiment, rows) in results.items():
        summary, conclusions = summarise(experiment, rows), experiment.conclude(rows)
        document["experiments"][name] = {"summary": summary, "conclusions": conclusions, "rows": rows}
        lines += [f"## {experiment.title}", "", _table(experiment, summary), "", *(f"- {c}" for c in conclusions), ""]
        if experiment.spread:
            plots.save(experiment.title, experiment.spread[0], rows, folder / f"{name}.png")
            lines += [f"![{experiment.title}]({name}.png)", ""]
    (folder / "results.json").write_text(json.dumps(document, indent=1))
    (folder / "results.md").write_text(text := "\n".join(lines), encoding="utf-8")
    return text
