#!/usr/bin/env python3
"""Measure `gradplan many`, as whole processes that start with an empty kernel cache.

corpus: the 100 files of corpus/lqr/many, against one single run. Each return is compared with a single run's.
generated: instances of rddl/lqr.rddl, each with its own constants, initial state and horizon. Some of the
  returns are compared with single runs on the same device.
"""

import argparse
import random
import re
import statistics
import tempfile
from pathlib import Path
from typing import Any

import common
from common import Problem

OPTIONS = ["-e", "1000", "-b", "16", "--ignore-invariants"]
COMPARED = 8


def generate(folder: Path, count: int) -> None:
    example = (common.ROOT / "rddl" / "lqr.rddl").read_text()
    domain, instance = example.split("non-fluents low_orbit")
    draw = random.Random(0)
    for number in range(count):
        varied = re.sub(
            r"\) = (-?[\d.]+);",
            lambda found: f") = {float(found[1]) * draw.uniform(0.5, 1.5):.6f};",
            instance,
        )
        varied = varied.replace("horizon = 40", f"horizon = {draw.randint(30, 50)}")
        (folder / f"instance{number}.rddl").write_text(f"{domain}non-fluents low_orbit{varied}")


def command_for(args: argparse.Namespace, command: str, path: Path, device: str) -> list[str]:
    return common.gradplan_command(args, command, Problem(path.name, (path,)), *OPTIONS, "--device", device)


def cold_runs(args: argparse.Namespace, command: list[str]) -> tuple[float, Any]:
    runs = [common.run_from_cold(command, 1)[0] for _ in range(args.runs)]
    return statistics.median(run.seconds for run in runs), runs[-1].document


def largest_difference(args: argparse.Namespace, documents: list[Any]) -> float:
    """Relative, between the returns and those of single runs."""
    differences = []
    for document in documents:
        single = common.run(command_for(args, "plan", Path(document["file"]), document["device"])).document
        differences.append(abs(document["return"]["mean"] / single["return"]["mean"] - 1))
    return float(max(differences))


def measure(args: argparse.Namespace, folder: Path, compared: int) -> None:
    table = common.Table(args.out, "asked", "ran on", "files", "many s", "single s", "ratio", "difference")
    for device in args.device:
        many, documents = cold_runs(args, command_for(args, "many", folder, device))
        first = documents[0]
        single, _ = cold_runs(args, command_for(args, "plan", Path(first["file"]), first["device"]))
        difference = largest_difference(args, documents[:: max(len(documents) // compared, 1)])
        table.row(device, first["device"], len(documents), many, single, many / single, difference)


def main() -> None:
    parser = common.make_parser(__doc__, corpus=True)
    parser.add_argument("what", choices=["corpus", "generated"])
    parser.add_argument("--device", nargs="+", choices=["auto", "cpu", "gpu"], default=["cpu"])
    parser.add_argument("--count", type=int, default=10_000, help="instances to generate")
    parser.add_argument("--runs", type=int, default=3, help="the median of so many is given")
    args = parser.parse_args()
    if args.what == "corpus":
        measure(args, args.shared / "corpus" / "lqr" / "many", 100)
        return
    with tempfile.TemporaryDirectory() as folder:
        generate(Path(folder), args.count)
        measure(args, Path(folder), COMPARED)


if __name__ == "__main__":
    main()
