#!/usr/bin/env python3
"""Score online planning against the published results of four tuned planners.

score = (return - floor) / (best - floor), clipped to [0, 1.25], where floor is the better of the
no-op and the random policy. Rows whose best is not above their floor are not played, and a row
that fails scores 0. pyRDDLGym keeps the score (pip install pyRDDLGym), unless --own-simulator.
"""

import argparse
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import common
from common import Problem, Row, RunFailed


@dataclass(frozen=True)
class Outcome:
    mean: float
    stderr: float
    illegal: int


def floor(row: Row) -> float:
    return max(float(row["noop"]), float(row["random"]))


def score(row: Row, mean: float) -> float:
    return min(max((mean - floor(row)) / (float(row["best"]) - floor(row)), 0.0), 1.25)


def play(args: argparse.Namespace, problem: Problem) -> Outcome:
    options = ["-m", "online", "--time", args.time]
    if args.own_simulator:
        command = common.gradplan_command(args, "plan", problem, *options, "--episodes", args.episodes)
        result = common.run(command).document
        if result["return"]["mean"] is None:
            raise RunFailed("the return is not a number")
        total = result["return"]
        return Outcome(total["mean"], total["stderr"], result["violations"]["preconditions"])
    player = [sys.executable, Path(__file__).with_name("gym_episodes.py"), *problem.files, args.episodes]
    result = common.run(
        [*map(str, player), *common.gradplan_command(args, "act", problem, *options)]
    ).document
    returns = result["returns"]
    spread = statistics.stdev(returns) if len(returns) > 1 else 0.0
    return Outcome(statistics.fmean(returns), spread / len(returns) ** 0.5, result["illegal"])


def main() -> None:
    parser = common.make_parser(__doc__, jobs=True)
    parser.add_argument("--time", type=float, default=0.1, help="seconds for each decision")
    parser.add_argument("--episodes", type=int, default=10)
    parser.add_argument("--own-simulator", action="store_true", help="quicker, for tuning")
    args = parser.parse_args()
    published = {problem: rows[0] for problem, rows in common.recorded(args, "published.tsv").items()}
    problems = [problem for problem, row in published.items() if float(row["best"]) > floor(row)]
    table = common.Table(args.out, "problem", "return", "stderr", "floor", "best", "score", "illegal")

    def score_problem(problem: Problem) -> tuple[float, bool]:
        row = published[problem]
        try:
            outcome = play(args, problem)
        except RunFailed as error:
            table.row(problem.name, f"failed: {error}")
            return 0.0, False
        value = score(row, outcome.mean)
        bounds = (floor(row), float(row["best"]))
        table.row(problem.name, outcome.mean, outcome.stderr, *bounds, f"{value:.3f}", outcome.illegal)
        return value, outcome.illegal == 0

    results = list(common.in_parallel(score_problem, problems, args.jobs))
    groups: dict[str, list[float]] = {}
    for problem, (value, _) in zip(problems, results, strict=True):
        groups.setdefault("IPPC 2023" if "ippc2023" in problem.name else "discrete", []).append(value)
    for group, scores in groups.items():
        table.note(f"{group}: mean score {statistics.fmean(scores):.3f} over {len(scores)} rows")
    faulty = sum(not sound for _, sound in results)
    table.note(f"{faulty} rows failed or had an illegal action")
    sys.exit(faulty > 0)


if __name__ == "__main__":
    main()
