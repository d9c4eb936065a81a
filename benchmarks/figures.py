"""From rows of results to figures, and from figures to Markdown."""

from collections.abc import Iterable

import numpy as np

from benchmarks.bench import Row


def variants_in(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(row["variant"] for row in rows))


def column(rows: list[Row], variant: str, key: str) -> list[float]:
    return [row[key] for row in rows if row["variant"] == variant and row.get(key) is not None]


def median(rows: list[Row], variant: str, key: str) -> float:
    return float(np.median(column(rows, variant, key) or [np.nan]))


def spread(values: list[float]) -> dict[str, float]:
    """With a 95 % bootstrap interval for the median."""
    resampled = np.median(np.random.default_rng(0).choice(values, (1000, len(values))), axis=1)
    figures = np.median(values), *np.percentile(resampled, [2.5, 97.5]), np.percentile(values, 90)
    return dict(zip(("median", "low", "high", "p90"), map(float, figures), strict=True))


def rounded(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 9.95 else f"{value:.2g}"


def markdown_table(header: list[str], lines: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *lines))
