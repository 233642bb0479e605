#!/usr/bin/env python3
"""Score online planning against the best return that anyone has published for each problem.

score = (return - floor) / (best - floor), clipped to [0, 1.25], where floor is the better of the
no-op and the random policy. On an open row nobody has beaten the floor by much, so it has no score,
and a row that fails scores 0. pyRDDLGym keeps the score (pip install pyRDDLGym), and one process
plays all the episodes of a row. With --own-simulator each episode has a new planner.
"""

import argparse
import statistics
import sys
from dataclasses import dataclass
from pathlib import Path

import common
from common import Problem, Row, RunFailed

GROUPS = ["continuous", "discrete", "pomdp"]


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
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--own-simulator", action="store_true", help="quicker, for tuning")
    args = parser.parse_args()
    rows = {problem: each[0] for problem, each in common.recorded(args, "best_known.tsv").items()}
    problems = [problem for problem, row in rows.items() if row["group"] in args.groups]
    table = common.Table(args.out, "problem", "return", "stderr", "floor", "best", "score", "illegal")

    def score_problem(problem: Problem) -> tuple[float, bool]:
        row = rows[problem]
        try:
            outcome = play(args, problem)
        except RunFailed as error:
            table.row(problem.name, f"failed: {error}")
            return 0.0, False
        is_scored = row["scored"] == "yes"
        value = score(row, outcome.mean) if is_scored else 0.0
        bounds = (floor(row), float(row["best"]))
        shown = f"{value:.3f}" if is_scored else "open"
        table.row(problem.name, outcome.mean, outcome.stderr, *bounds, shown, outcome.illegal)
        return value, outcome.illegal == 0

    results = list(common.in_parallel(score_problem, problems, args.jobs))
    for column in ("domain", "group"):
        scores: dict[str, list[float]] = {}
        for problem, (value, _) in zip(problems, results, strict=True):
            if rows[problem]["scored"] == "yes":
                scores.setdefault(rows[problem][column], []).append(value)
        for name, values in scores.items():
            table.note(f"{name}: mean score {statistics.fmean(values):.3f} over {len(values)} rows")
    faulty = sum(not sound for _, sound in results)
    table.note(f"{faulty} rows failed or had an illegal action")
    sys.exit(faulty > 0)


if __name__ == "__main__":
    main()
