#!/usr/bin/env python3
"""Time `--device auto` against `cpu` and `gpu`, as whole processes.

auto passes if it takes at most 5% plus 20 ms longer than the better of the two. The jobs are:

short, long: a given batch for --short epochs, or for as many as the CPU does in --long seconds. The
better device is the quicker.
timed, online, default: the default batch, with --time or with no budget. A device whose return is clearly the
higher, by 1% and two standard errors, is the better, and otherwise the quicker. auto's return must not be
clearly below it.

Caches are warm, or with --cold, empty for every run. With --split, each long job is also profiled, for
the expected seconds of the schedule that trains on the GPU and evaluates on the CPU.
"""

import argparse
import math
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import common
from common import Problem, Run, RunFailed

SMALL_TO_LARGE = r"^(point_mass\.0|Reservoir_ippc2023\.5|HVAC_ippc2023\.5)$"
DEVICES = ("cpu", "gpu")
# The driver closes a GPU after the last run has ended, which would delay the next.
GPU_CLOSING_SECONDS = 0.2


@dataclass(frozen=True)
class Job:
    kind: str
    options: tuple[object, ...]
    # The same kernels, with as little planning as will do.
    warm_up: tuple[object, ...]

    @property
    def has_fixed_epochs(self) -> bool:
        return self.kind in {"short", "long"}


def profile(args: argparse.Namespace, problem: Problem, *options: object) -> Any:
    command = common.gradplan_command(args, "profile", problem, "--sample-time", 0.02, *options)
    return common.run(command).document


def jobs_of(args: argparse.Namespace, problem: Problem) -> Iterator[Job]:
    for batch in args.batches:
        fixed = ("--episodes", 1, "-b", batch, "-e")
        if "short" in args.kinds:
            yield Job("short", (*fixed, args.short), (*fixed, 1))
        if "long" in args.kinds:
            cpu = profile(args, problem, "-b", batch, "--quick", "--device", "cpu")["devices"]["cpu"]
            yield Job("long", (*fixed, math.ceil(args.long / cpu["epoch_seconds"]["median"])), (*fixed, 1))
    if "timed" in args.kinds:
        timed = ("--episodes", 20, "--time", args.time)
        yield Job("timed", timed, timed)
    if "online" in args.kinds:
        online = ("--episodes", 1, "-m", "online", "--time", args.decision)
        yield Job("online", online, online)
    if "default" in args.kinds:
        yield Job("default", ("--episodes", 20), ("--episodes", 20, "--time", 1))


def measure(args: argparse.Namespace, problem: Problem, job: Job, device: str) -> Run:
    def command(options: tuple[object, ...]) -> list[str]:
        return common.gradplan_command(args, "plan", problem, "--device", device, *options)

    def run() -> Run:
        time.sleep(GPU_CLOSING_SECONDS)
        return (
            common.run_from_cold(command(job.options), 1)[0]
            if args.cold
            else common.run(command(job.options))
        )

    if not args.cold:
        # The first run of auto takes its measurements, which depend on the job.
        common.run(command(job.options if device == "auto" and job.has_fixed_epochs else job.warm_up))
    return min((run() for _ in range(args.runs)), key=lambda each: each.seconds)


def is_clearly_below(run: Run, other: Run) -> bool:
    own, bar = run.document["return"], other.document["return"]
    return bool(own["mean"] < bar["mean"] - common.tolerance(bar["mean"], bar["stderr"], own["stderr"]))


def passes(job: Job, auto: Run, named: list[Run]) -> bool:
    def falls_short(run: Run, others: list[Run]) -> bool:
        return not job.has_fixed_epochs and any(is_clearly_below(run, other) for other in others)

    better = min((run for run in named if not falls_short(run, named)), key=lambda run: run.seconds)
    return auto.seconds <= 1.05 * better.seconds + 0.02 and not falls_short(auto, [better])


def split_seconds(args: argparse.Namespace, problem: Problem, job: Job) -> object:
    schedules = profile(args, problem, *job.options[2:], "--no-sweep")["schedules"]
    return next((each["expected_seconds"] for each in schedules if each["name"] == "split"), "-")


def compare(args: argparse.Namespace, table: common.Table, problem: Problem, job: Job) -> bool:
    runs = {}
    for device in DEVICES:
        try:
            runs[device] = measure(args, problem, job, device)
        except RunFailed as error:
            print(f"{problem.name}, {job.kind}, on {device}: {error}", file=sys.stderr)
    named = list(runs.values())
    auto = runs["auto"] = measure(args, problem, job, "auto")
    verdict = bool(named) and passes(job, auto, named)
    columns = [runs.get(device) for device in (*DEVICES, "auto")]
    table.row(
        problem.name,
        job.kind,
        " ".join(map(str, job.options[2:])),
        *(f"{run.seconds:.3f}" if run else "-" for run in columns),
        *(float(run.document["return"]["mean"]) if run else "-" for run in columns),
        auto.document["device"],
        split_seconds(args, problem, job) if args.split and job.kind == "long" else "-",
        "yes" if verdict else "NO",
    )
    return verdict


def main() -> None:
    parser = common.make_parser(__doc__)
    parser.set_defaults(only=SMALL_TO_LARGE)
    kinds = ["short", "long", "timed", "online", "default"]
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds[:3])
    parser.add_argument("--batches", type=int, nargs="+", default=[32, 4096])
    parser.add_argument("--short", type=int, default=10, help="epochs of the short job")
    parser.add_argument("--long", type=float, default=1.5, help="CPU seconds of the long job")
    parser.add_argument("--time", type=float, default=1, help="seconds of the timed job")
    parser.add_argument("--decision", type=float, default=0.05, help="seconds of an online decision")
    parser.add_argument("--runs", type=int, default=1, help="the quickest of this many counts")
    parser.add_argument("--cold", action="store_true")
    parser.add_argument("--split", action="store_true")
    args = parser.parse_args()
    figures = [f"{device} {figure}" for figure in ("s", "return") for device in (*DEVICES, "auto")]
    heading = ["problem", "job", "options", *figures, "chose", "split s (expected)", "passes"]
    table = common.Table(args.out, *heading)
    verdicts: list[bool] = []
    for problem in common.recorded(args, "jaxplan.tsv"):
        try:
            verdicts.extend(compare(args, table, problem, job) for job in jobs_of(args, problem))
        except RunFailed as error:
            table.row(problem.name, f"failed: {error}")
            verdicts.append(False)
    table.note(f"{sum(verdicts)} of {len(verdicts)} pass")
    sys.exit(not all(verdicts))


if __name__ == "__main__":
    main()
