#!/usr/bin/env python3
"""Compare offline returns with what JaxPlan reached in 30 s.

The bar is JaxPlan's best warm straight-line plan or, with --policy network, deep reactive policy, or
the no-op or the random policy where that is higher. It is met within two standard errors of the
difference. RecSim is left out, because the recorded plans for it are illegal.
"""

import math
import sys

import common
from common import METHODS, Problem, Row, RunFailed


def bar(rows: list[Row], method: str) -> Row:
    rivals = (row for row in rows if row["policy"] in ("noop", "random", method))
    return max(rivals, key=lambda row: float(row["mean"]))


def main() -> None:
    parser = common.make_parser(__doc__, jobs=True)
    parser.add_argument("--policy", choices=METHODS, default="plan")
    parser.add_argument("--time", type=float, default=3, help="seconds for each plan or network")
    parser.add_argument("--episodes", type=int, default=100)
    args = parser.parse_args()
    recorded = common.recorded(args, "jaxplan_returns.tsv")
    problems = list(recorded)
    heading = ["problem", "return", "stderr", "bar", "stderr", "set by", "illegal", "broken", "met"]
    table = common.Table(args.out, *heading)

    def meets_bar(problem: Problem) -> bool:
        options = ["--policy", args.policy, "--time", args.time, "--episodes", args.episodes]
        try:
            result = common.run(common.gradplan_command(args, "plan", problem, *options)).document
        except RunFailed as error:
            table.row(problem.name, f"failed: {error}")
            return False
        rival = bar(recorded[problem], METHODS[args.policy])
        wanted, wanted_error = float(rival["mean"]), float(rival["stderr"])
        mean, stderr = result["return"]["mean"], result["return"]["stderr"]
        illegal, broken = result["violations"]["preconditions"], result["violations"]["invariants"]
        met = bool(mean is not None and not illegal and mean >= wanted - 2 * math.hypot(stderr, wanted_error))
        verdict = "yes" if met else "NO"
        table.row(problem.name, mean, stderr, wanted, wanted_error, rival["policy"], illegal, broken, verdict)
        return met

    count = sum(common.in_parallel(meets_bar, problems, args.jobs))
    table.note(f"{count} of {len(problems)} meet the bar")
    sys.exit(count < len(problems))


if __name__ == "__main__":
    main()
