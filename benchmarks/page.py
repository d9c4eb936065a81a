"""Write the page of ablation tables and plots from folders of results. Of two with an experiment, the later counts."""

import argparse
import json
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import plots
from benchmarks.bench import Row, finished_trials, rows_of
from benchmarks.experiments import EXPERIMENTS
from benchmarks.figures import column, markdown_table, rounded, spread, variants_in
from fastvoice import config

LAYOUT = config.read_toml(Path(__file__).parent / "data" / "page.toml")


def _with_interval(values: list[float]) -> str:
    figures = {name: rounded(figure) for name, figure in spread(values).items()}
    return "{median} ({low}–{high})".format(**figures)


STATISTICS: dict[str, Callable[[list[float]], str]] = {
    "interval": _with_interval,
    "median": lambda values: rounded(float(np.median(values))),
    "mean": lambda values: rounded(float(np.mean(values))),
    "count": lambda values: f"{sum(values):,} of {len(values):,}",
}


def _cell(rows: list[Row], variant: str, wanted: str) -> str:
    statistic, key = wanted.split()
    values = column(rows, variant, key)
    return STATISTICS[statistic](values) if values else ""


def _table(layout: Row, rows: list[Row]) -> str:
    header = ["", *layout["columns"]]
    lines = [[name, *(_cell(rows, name, cell) for cell in layout["columns"].values())] for name in variants_in(rows)]
    if published := layout.get("published"):
        header.append(layout["published_as"])
        lines = [[*line, published.get(line[0], "")] for line in lines]
    return markdown_table(header, lines)


def _section(layout: Row, rows: list[Row], page: Path) -> list[str]:
    """As paragraphs."""
    shown = [row for row in rows if row["variant"] in layout.get("variants", [row["variant"]])]
    paragraphs = [_table(layout, shown)]
    if layout.get("conclusions"):
        paragraphs.append("\n".join(f"- {line}." for line in EXPERIMENTS[layout["experiment"]].conclude(rows)))
    if label := layout.get("plot"):
        name = "-".join(re.findall(r"\w+", layout["title"].lower()))
        picture = Path(page.stem) / f"{name}.png"
        (page.parent / page.stem).mkdir(exist_ok=True)
        plots.save(layout["title"], layout["columns"][label].split()[1], shown, page.parent / picture, label)
        paragraphs.append(f"![Plot: {label}]({picture})")
    return paragraphs


def _set_ups(folders: dict[str, Path]) -> str:
    lines = []
    for folder in dict.fromkeys(folders.values()):
        about = json.loads((folder / "environment.json").read_text())
        names = ", ".join(f"`{name}`" for name, own in folders.items() if own == folder)
        lines.append([names, f"`{about['options']}`", about["commit"], about["hardware"], about["versions"]])
    return markdown_table(["Experiments", "Flags", "Commit", "Hardware", "Libraries"], lines)


def write(results: list[Path], page: Path) -> None:
    found = {file.stem: folder for folder in results for file in folder.glob("*.jsonl")}
    folders = {name: found[name] for table in LAYOUT["table"] if (name := table["experiment"]) in found}
    paragraphs = [LAYOUT["introduction"]]
    for layout in LAYOUT["table"]:
        name = layout["experiment"]
        if "part" in layout:
            paragraphs.append(layout["part"])
        paragraphs += [f"### {layout['title']}", f"`{name}`: {layout['text']}"]
        rows = rows_of(finished_trials(folders[name] / f"{name}.jsonl")) if name in folders else []
        paragraphs += _section(layout, rows, page) if rows else ["Not run."]
    paragraphs += ["## Where these were run", _set_ups(folders)]
    page.write_text("\n\n".join(paragraph.strip() for paragraph in paragraphs) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.page", description=__doc__)
    parser.add_argument("results", nargs="+", type=Path, metavar="FOLDER")
    parser.add_argument("--to", type=Path, default=Path("docs/ablation.md"), metavar="PAGE")
    options = parser.parse_args()
    for folder in options.results:
        if not (folder / "environment.json").is_file():
            parser.error(f"{folder} holds no results of `python -m benchmarks`")
    options.to.parent.mkdir(parents=True, exist_ok=True)
    write(options.results, options.to)
    print(f"Written to {options.to}")


if __name__ == "__main__":
    main()
