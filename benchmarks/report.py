"""Tables and plots, with the machine and the commit that they came from."""

import json
import platform
import subprocess
from importlib import metadata
from pathlib import Path

import numpy as np
import psutil
from matplotlib.figure import Figure

from benchmarks.bench import Experiment, Row
from fastvoice.dialogue.report import SPANS
from stages.settings import cores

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


def column(rows: list[Row], variant: str, key: str) -> list[float]:
    return [row[key] for row in rows if row["variant"] == variant and row.get(key) is not None]


def median(rows: list[Row], variant: str, key: str) -> float:
    return float(np.median(column(rows, variant, key) or [np.nan]))


def spread(values: list[float]) -> dict[str, float]:
    """With a 95 % bootstrap interval for the median."""
    resampled = np.median(np.random.default_rng(0).choice(values, (1000, len(values))), axis=1)
    figures = np.median(values), *np.percentile(resampled, [2.5, 97.5]), np.percentile(values, 90)
    return dict(zip(("median", "low", "high", "p90"), map(float, figures), strict=True))


def summarise(experiment: Experiment, rows: list[Row]) -> dict[str, Row]:
    summary: dict[str, Row] = {}
    for variant in dict.fromkeys(row["variant"] for row in rows):
        summary[variant] = {"n": sum(row["variant"] == variant for row in rows)}
        for keys, reduce in (experiment.spread, spread), (experiment.medians, np.median), (experiment.means, np.mean):
            summary[variant] |= {key: reduce(values) for key in keys if (values := column(rows, variant, key))}
    return summary


def _cell(value: Row | float | None) -> str:
    if isinstance(value, dict):
        return "{} ({}–{}), p90 {}".format(*map(_cell, value.values()))
    return "" if value is None else f"{value:.0f}" if abs(value) >= 10 else f"{value:.2g}"


def _table(experiment: Experiment, summary: dict[str, Row]) -> list[str]:
    keys = ["n", *experiment.spread, *experiment.medians, *experiment.means]
    lines = [["", *keys], ["---"] * (len(keys) + 1)]
    lines += [[variant, *(_cell(figures.get(key)) for key in keys)] for variant, figures in summary.items()]
    return [f"| {' | '.join(line)} |" for line in lines]


def _plot(experiment: Experiment, summary: dict[str, Row], rows: list[Row], file: Path) -> None:
    figure = Figure((9, 2 + min(7, 0.3 * len(summary))), layout="constrained")
    axes, key = figure.subplots(), experiment.spread[0]
    names = [name for name in summary if key in summary[name]]
    if "cut_off" in experiment.means:
        for rule in dict.fromkeys(name.split()[0] for name in names):
            points = [(summary[n][key]["median"], 100 * summary[n]["cut_off"]) for n in names if n.startswith(rule)]
            axes.plot(*zip(*points, strict=True), "o-", label=rule)
        axes.set(xlabel="median wait, ms", ylabel="clips cut off, %")
    elif key == "mouth_to_ear":
        left = np.zeros(len(names))
        for span in SPANS:  # means, because medians would not add up
            widths = np.array([np.mean(column(rows, name, span)) for name in names])
            axes.barh(names, widths, left=left, label=span)
            left += widths
        axes.set(xlabel="mean mouth to ear, ms")
        axes.invert_yaxis()
    else:
        axes.barh(names, [summary[name][key]["median"] for name in names], label=key)
        axes.invert_yaxis()
    axes.set_title(experiment.title)
    figure.legend(loc="outside right upper")
    figure.savefig(file)


def write(folder: Path, about: dict[str, str], results: dict[str, tuple[Experiment, list[Row]]]) -> str:
    lines = ["# Benchmarks", "", *(f"- {key}: {value}" for key, value in about.items()), ""]
    lines += ["A cell with brackets is the median, its 95 % interval and the 90th percentile. Latencies are in ms.", ""]
    document: Row = {"environment": about, "experiments": {}}
    for name, (experiment, rows) in results.items():
        summary, conclusions = summarise(experiment, rows), experiment.conclude(rows)
        document["experiments"][name] = {"summary": summary, "conclusions": conclusions, "rows": rows}
        lines += [f"## {experiment.title}", "", *_table(experiment, summary), "", *(f"- {c}" for c in conclusions), ""]
        if experiment.spread:
            _plot(experiment, summary, rows, folder / f"{name}.png")
            lines += [f"![{experiment.title}]({name}.png)", ""]
    (folder / "results.json").write_text(json.dumps(document, indent=1))
    (folder / "results.md").write_text(text := "\n".join(lines), encoding="utf-8")
    return text
