#!/usr/bin/env python3
"""Draw return against planning time, from tables that hard.py wrote with --out."""

import argparse
import math
from pathlib import Path

import matplotlib.pyplot as plt
from common import Row, parse_table
from matplotlib.axes import Axes
from matplotlib.ticker import FormatStrFormatter

COLUMNS = 4
LINES = {"cpu": ("2 CPU cores", "tab:blue", "o"), "gpu": ("GPU", "tab:orange", "s")}


def read_rows(files: list[Path]) -> dict[str, list[Row]]:
    """For each panel's title, in the order of time."""
    panels: dict[str, list[Row]] = {}
    for file in files:
        for row in parse_table(file.read_text()):
            domain, instance = row["problem"].split(".")
            panels.setdefault(f"{domain.split('_')[0]} {instance}, {row['policy']}", []).append(row)
    return {title: sorted(rows, key=lambda row: float(row["seconds"])) for title, rows in panels.items()}


def draw(axes: Axes, rows: list[Row]) -> None:
    for device, (label, colour, marker) in LINES.items():
        seconds, means, errors = (
            [float(row[column]) for row in rows if row["device"] == device]
            for column in ("seconds", "return", "stderr")
        )
        axes.errorbar(seconds, means, errors, label=label, color=colour, marker=marker, markersize=4)
    axes.axhline(float(rows[0]["bar"]), color="grey", linestyle="--", linewidth=1, label="Bar")
    axes.set_xscale("log")
    axes.xaxis.set_major_formatter(FormatStrFormatter("%g"))
    axes.ticklabel_format(axis="y", style="plain", useOffset=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--out", type=Path, required=True, help="the picture")
    args = parser.parse_args()
    panels = read_rows(args.tables)
    height = math.ceil(len(panels) / COLUMNS)
    figure = plt.figure(figsize=(3 * COLUMNS, 2.3 * height + 0.6), layout="constrained")
    for place, (title, rows) in enumerate(panels.items(), 1):
        draw(figure.add_subplot(height, COLUMNS, place, title=title), rows)
    figure.supxlabel("Seconds of planning")
    figure.supylabel("Return")
    figure.legend(*figure.axes[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    figure.savefig(args.out, dpi=90)


if __name__ == "__main__":
    main()
