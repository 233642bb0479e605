#!/usr/bin/env python3
"""Measure return against planning time, on problems where more computing buys a better answer.

Each row is the median over the seeds of an offline run with the defaults. The bar is the best
return that is recorded for the problem, and is met within 1% or two standard errors. The rate counts
the steps of training, evaluation and local moves. With --share it is also given as a share of the
rate that `gradplan profile` finds for the training kernel at batch 4096.
"""

import argparse
import sys
from typing import Any

import common
from common import Problem, Row, RunFailed

HEADING = ["problem", "policy", "device", "seconds", "plans", "samples", "return", "stderr", "bar", "met"]


def median_run(args: argparse.Namespace, problem: Problem, policy: str, seconds: float) -> Any:
    options = ["--device", args.device, "--policy", policy, "--time", seconds, "--episodes", args.episodes]
    runs = [
        common.run(common.gradplan_command(args, "plan", problem, *options, "--seed", seed)).document
        for seed in range(args.seeds)
    ]
    return sorted(runs, key=lambda run: run["return"]["mean"])[(len(runs) - 1) // 2]


def kernel_rate(args: argparse.Namespace, problem: Problem, policy: str) -> float:
    options = ["--device", args.device, "--policy", policy, "-b", 4096, "--quick"]
    profile = common.run(common.gradplan_command(args, "profile", problem, *options)).document
    return float(profile["devices"][args.device]["rollout_steps_per_second"])


def main() -> None:
    parser = common.make_parser(__doc__, jobs=True)
    parser.add_argument("--device", choices=["cpu", "gpu"], default="gpu")
    parser.add_argument("--times", type=float, nargs="+", default=[1], metavar="SECONDS")
    parser.add_argument("--policy", choices=list(common.METHODS), help="only the rows of this kind")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=500)
    parser.add_argument("--share", action="store_true", help="also profile the kernels")
    args = parser.parse_args()
    recorded = common.recorded(args, "hard.tsv")
    cases = [
        (problem, row, seconds)
        for seconds in args.times
        for problem, rows in recorded.items()
        for row in rows
        if args.policy in (None, row["policy"])
    ]
    table = common.Table(args.out, *HEADING, "steps a second", "share")

    def meets_bar(case: tuple[Problem, Row, float]) -> bool:
        problem, row, seconds = case
        name = (problem.name, row["policy"], args.device, seconds)
        try:
            run = median_run(args, problem, row["policy"], seconds)
            rate = run["rollout_steps_per_second"] + run["evaluated_steps_per_second"]
            share = rate / kernel_rate(args, problem, row["policy"]) if args.share else ""
        except RunFailed as error:
            table.note(f"{name} failed: {error}")
            return False
        mean, stderr, bar = run["return"]["mean"], run["return"]["stderr"], float(row["bar"])
        met = bool(mean >= bar - common.tolerance(bar, float(row["stderr"]), stderr))
        table.row(*name, run["plans"], run["samples"], mean, stderr, bar, "yes" if met else "NO", rate, share)
        return met

    count = sum(common.in_parallel(meets_bar, cases, args.jobs))
    table.note(f"{count} of {len(cases)} meet the bar")
    sys.exit(count < len(cases))


if __name__ == "__main__":
    main()
