#!/usr/bin/env python3
"""Measure the wait before any work is done.

planner: process start to the end of the first epoch on the epoch suite, with a cold kernel cache
  and a warm one. It is a whole run of `gradplan plan -e 1`, less the scoring of its result.
simulator: a whole run of `gradplan simulate` over one step, for each domain of the corpus.
"""

import argparse
import statistics

import common
from common import Problem, Run, RunFailed


def wait(run: Run) -> float:
    return run.seconds - float(run.document["seconds"].get("evaluate", 0))


def command_for(args: argparse.Namespace, problem: Problem) -> list[str]:
    if args.what == "planner":
        options = ["-e", "1", "-b", "32", "--episodes", "1"]
        return common.gradplan_command(args, "plan", problem, "--device", args.device, *options)
    return common.gradplan_command(args, "simulate", problem, "--device", args.device, "-hr", 1)


def main() -> None:
    parser = common.make_parser(__doc__, jobs=True, corpus=True)
    parser.add_argument("what", choices=["planner", "simulator"])
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    args = parser.parse_args()
    planner = args.what == "planner"
    problems = list(common.recorded(args, "jaxplan.tsv")) if planner else common.first_instances(args)
    table = common.Table(args.out, "problem", "cold s", "warm s", "peak MB")

    def measure(problem: Problem) -> tuple[float, float] | None:
        command = command_for(args, problem)
        try:
            cold, *warm = common.run_from_cold(command, 4)
            megabytes = common.peak_megabytes(command)
        except RunFailed as error:
            table.row(problem.name, f"failed: {error}")
            return None
        waits = wait(cold), statistics.median(map(wait, warm))
        table.row(problem.name, *(f"{seconds:.3f}" for seconds in waits), round(megabytes))
        return waits

    timed = [waits for waits in common.in_parallel(measure, problems, args.jobs) if waits]
    for label, seconds in zip(("cold", "warm"), zip(*timed, strict=True), strict=False):
        count = f"{len(timed)} of {len(problems)}"
        table.note(
            f"{label}: median {statistics.median(seconds):.3f} s, most {max(seconds):.3f} s, over {count}"
        )


if __name__ == "__main__":
    main()
