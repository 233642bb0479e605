#!/usr/bin/env python3
"""Time `--device auto` against `cpu` and `gpu`: whole processes, with warm caches.

auto passes if it takes at most 10% plus 50 ms longer than the better of the two. The long job has
as many epochs as the CPU does in --long seconds. With --split, each long job is also profiled, for
the expected seconds of the schedule that trains on the GPU and evaluates on the CPU.
"""

import argparse
import math
import statistics
import sys
from typing import Any

import common
from common import Problem, Run, RunFailed

SMALL_TO_LARGE = r"^(lqr\.0|PowerGen_ippc2023\.5|Reservoir_ippc2023\.5|HVAC_ippc2023\.5)$"


def plan(args: argparse.Namespace, problem: Problem, device: str, batch: int, epochs: int) -> Run:
    options = ["--device", device, "-b", batch, "-e", epochs, "--episodes", 1]
    return common.run(common.gradplan_command(args, "plan", problem, *options))


def profile(args: argparse.Namespace, problem: Problem, batch: int, *options: object) -> Any:
    command = common.gradplan_command(args, "profile", problem, "-b", batch, "--sample-time", 0.02, *options)
    return common.run(command).document


def warm_devices(args: argparse.Namespace, problem: Problem, batch: int) -> list[str]:
    """The devices that can run the job, once they have compiled it."""
    devices = []
    for device in ("cpu", "gpu"):
        try:
            plan(args, problem, device, batch, 1)
            devices.append(device)
        except RunFailed as error:
            print(f"{problem.name} at batch {batch} on {device}: {error}", file=sys.stderr)
    return devices


def split_seconds(args: argparse.Namespace, problem: Problem, batch: int, epochs: int) -> object:
    schedules = profile(args, problem, batch, "-e", epochs, "--no-sweep")["schedules"]
    return next((each["expected_seconds"] for each in schedules if each["name"] == "split"), "-")


def compare(args: argparse.Namespace, table: common.Table, problem: Problem, batch: int) -> list[bool]:
    devices = warm_devices(args, problem, batch)
    epoch = profile(args, problem, batch, "--quick", "--device", "cpu")["devices"]["cpu"]["epoch_seconds"]
    verdicts = []
    for job, epochs in (("short", args.short), ("long", math.ceil(args.long / epoch["median"]))):
        # The first run of auto takes its measurements.
        first = plan(args, problem, "auto", batch, epochs)
        runs = {
            device: [plan(args, problem, device, batch, epochs) for _ in range(args.runs)]
            for device in (*devices, "auto")
        }
        seconds = {device: statistics.median(run.seconds for run in each) for device, each in runs.items()}
        verdicts.append(seconds["auto"] <= 1.1 * min(seconds[device] for device in devices) + 0.05)
        times = (f"{seconds[device]:.3f}" if device in seconds else "-" for device in ("cpu", "gpu", "auto"))
        split = split_seconds(args, problem, batch, epochs) if args.split and job == "long" else "-"
        chosen = runs["auto"][-1].document["device"]
        verdict = "yes" if verdicts[-1] else "NO"
        table.row(problem.name, batch, job, epochs, *times, f"{first.seconds:.3f}", chosen, split, verdict)
    return verdicts


def main() -> None:
    parser = common.make_parser(__doc__)
    parser.set_defaults(only=SMALL_TO_LARGE)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 32, 1024, 16384])
    parser.add_argument("--short", type=int, default=10, help="epochs of the short job")
    parser.add_argument("--long", type=float, default=2, help="CPU seconds of the long job")
    parser.add_argument("--runs", type=int, default=1, help="the median of this many counts")
    parser.add_argument("--split", action="store_true")
    args = parser.parse_args()
    heading = ["cpu s", "gpu s", "auto s", "first auto s", "chose", "split s (expected)", "passes"]
    table = common.Table(args.out, "problem", "batch", "job", "epochs", *heading)
    verdicts: list[bool] = []
    for problem in common.recorded(args, "jaxplan.tsv"):
        for batch in args.batches:
            try:
                verdicts += compare(args, table, problem, batch)
            except RunFailed as error:
                table.row(problem.name, batch, f"failed: {error}")
                verdicts.append(False)
    table.note(f"{sum(verdicts)} of {len(verdicts)} pass")
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
