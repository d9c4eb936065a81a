"""One measure of an experiment, as a picture."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.bench import Row
from benchmarks.figures import column, median, variants_in
from fastvoice.dialogue.report import SPANS


def save(title: str, key: str, rows: list[Row], file: Path, label: str = "") -> None:
    rows = [row for row in rows if row.get(key) is not None or "cut_off" in row]
    if not rows:
        return
    figure = Figure((8, 2.5 + min(7, 0.2 * len(variants_in(rows)))), layout="constrained")
    axes = figure.subplots()
    if key == "mouth_to_ear":
        _spans(axes, rows)
    elif "cut_off" in rows[0]:
        _wait_against_cut_offs(axes, rows)
    elif "turn" in rows[0]:
        axes.plot([row["turn"] for row in rows], [row[key] for row in rows])
        axes.set(xlabel="turn", ylabel=label or key)
    else:
        _medians(axes, rows, key, label or key)
    axes.set_title(title)
    if axes.get_legend_handles_labels()[0]:
        figure.legend(loc="outside right upper")
    figure.savefig(file, dpi=90)


def _spans(axes: Axes, rows: list[Row]) -> None:
    names = variants_in(rows)
    left = np.zeros(len(names))
    for span in SPANS:  # means, because medians would not add up
        widths = np.array([np.mean(column(rows, name, span)) for name in names])
        axes.barh(names, widths, left=left, label=span)
        left += widths
    axes.set(xlabel="mean mouth to ear, ms")
    axes.invert_yaxis()


def _wait_against_cut_offs(axes: Axes, rows: list[Row]) -> None:
    names = variants_in(rows)
    for rule in dict.fromkeys(name.split()[0] for name in names):
        own = [name for name in names if name.startswith(rule)]
        waits = [median(rows, name, "wait_ms") for name in own]
        percents = [100 * np.mean(column(rows, name, "cut_off")) for name in own]
        axes.plot(waits, percents, "o-", label=rule)
    axes.set(xlabel="median wait, ms", ylabel="clips cut off, %")


def _medians(axes: Axes, rows: list[Row], key: str, label: str) -> None:
    names = variants_in(rows)
    axes.barh(names, [median(rows, name, key) for name in names])
    axes.set(xlabel=f"{label}, median")
    axes.invert_yaxis()
