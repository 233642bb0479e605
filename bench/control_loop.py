#!/usr/bin/env python3
"""Measure the battery of docs/control-loop.md.

optimum: its week against HiGHS (pip install highspy).
service: the memory of `act` over many lines with forecasts, of which one in a hundred is wrong.
bundle: the example agent on reservoirs, with fixed epochs, from a warm cache and from a bundle
with an empty environment.
"""

import argparse
import csv
import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import common

PROBLEM = common.ROOT / "rddl" / "battery.rddl"
SERIES = PROBLEM.with_suffix(".csv")
LOOK_AHEAD = 48


def read_series() -> dict[str, list[float]]:
    rows = list(csv.DictReader(SERIES.read_text().splitlines()))
    return {name: [float(row[name]) for row in rows] for name in ("PRICE", "SOLAR", "LOAD")}


def highs_optimum() -> float:
    import highspy

    found = re.findall(r"(\S+)\s*: \{ \S+-fluent, real, default = ([\d.]+)", PROBLEM.read_text())
    given = {name: float(value) for name, value in found}
    solver = highspy.Highs()
    solver.silent()
    charge, cost = given["charge"], 0.0
    for price, solar, load in zip(*read_series().values(), strict=True):
        store, draw = (solver.addVariable(0, given["POWER"]) for _ in range(2))
        bought, sold = (solver.addVariable(0) for _ in range(2))
        after = solver.addVariable(given["RESERVE"], given["CAPACITY"])
        solver.addConstr(bought - sold - store + draw == load - solar)
        solver.addConstr(after - charge - given["EFFICIENCY"] * store + draw * (1 / given["EFFICIENCY"]) == 0)
        cost = cost + price * bought - given["FEED-IN"] * sold + given["WEAR"] * (store + draw)
        charge = after
    solver.minimize(cost)
    return -float(solver.getObjectiveValue())


def measure_optimum(args: argparse.Namespace) -> None:
    result = common.run([str(args.bin), "plan", str(PROBLEM), "--series", str(SERIES), "--json"]).document
    ours, theirs = result["return"]["mean"], highs_optimum()
    print(
        f"gradplan {ours:.9g} by {result['method']}, HiGHS {theirs:.9g}: {abs(ours / theirs - 1):.1e} apart"
    )


def measure_service(args: argparse.Namespace) -> None:
    series = read_series()
    command = [args.bin, "act", PROBLEM, "--series", SERIES, "--receding", "-phr", LOOK_AHEAD, "--keep-going"]
    wrong = ['{"step": 1, "state": {"chrage": 1}}', '{"step": 1, "series": {"PRICE": [1, null]}}', "{", "[]"]
    pipe = subprocess.PIPE
    errors, times = 0, []
    with subprocess.Popen(
        [*map(str, command), "--threads", "1"], stdin=pipe, stdout=pipe, text=True
    ) as process:
        assert process.stdin and process.stdout
        for step in range(args.lines):
            forecasts = {
                name: (2 * values)[step % len(values) :][:LOOK_AHEAD] for name, values in series.items()
            }
            line = {
                "step": step,
                "state": {"charge": 2 + step % 7},
                "series": forecasts,
                "detail": step % 50 == 0,
            }
            text = wrong[step // 100 % len(wrong)] if step % 100 == 99 else json.dumps(line)
            start = time.perf_counter()
            print(text, file=process.stdin, flush=True)
            answer = process.stdout.readline()
            times.append(time.perf_counter() - start)
            errors += "error" in json.loads(answer)
            if step + 1 in (args.lines // 100, args.lines // 10, args.lines):
                resident = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[0]
                print(f"after {step + 1} lines and {errors} errors: {resident} KiB resident")
    print(f"a line takes {1000 * statistics.median(times):.2f} ms at the median")


def measure_bundle(args: argparse.Namespace) -> None:
    problem = str(PROBLEM.with_name("reservoirs.rddl"))
    options = ["-m", "online", "-e", "500", "--time", "0.1", "--precision", "f32", "--device", args.device]
    agent = [str(args.bin.with_name("example_agent")), *(["--gpu"] if args.device == "gpu" else [])]

    def seconds(command: list[str], environment: dict[str, str] | None) -> float:
        start = time.perf_counter()
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start

    with tempfile.TemporaryDirectory() as bundle:
        common.run([str(args.bin), "bundle", problem, *options, "--output", bundle])
        # The NVIDIA driver may lie on this path.
        bare = {name: value for name, value in os.environ.items() if name == "LD_LIBRARY_PATH"}
        pairs = [
            (seconds([*agent, problem], None), seconds([*agent, "--bundle", bundle, problem], bare))
            for _ in range(10)
        ]
    usual, bundled = (statistics.median(each) for each in zip(*pairs[1:], strict=True))
    print(f"{usual:.3f} s with a warm cache, {bundled:.3f} s from a bundle: {bundled / usual:.2f} times")


def main() -> None:
    measures = {"optimum": measure_optimum, "service": measure_service, "bundle": measure_bundle}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--bin", type=Path, default=common.ROOT / "build" / "gradplan")
    parser.add_argument("--lines", type=int, default=100_000)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    args = parser.parse_args()
    measures[args.measure](args)


if __name__ == "__main__":
    main()
