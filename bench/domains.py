#!/usr/bin/env python3
"""Plan the first instance of every MDP domain of the corpus, against the no-op and the random policy.
Networks are tried on the POMDPs too.

A baseline counts as beaten if the return is higher by more than two standard errors of the
difference. A baseline's illegal steps are shown, since its return may owe something to them.
"""

import argparse
import math
import re
import sys
from typing import Any

import common
from common import Problem, RunFailed

BEATS = "beats both"
FAULTS = ("failed", "illegal")


def is_mdp(problem: Problem) -> bool:
    text = "".join(file.read_text(errors="replace") for file in problem.files)
    return "observ-fluent" not in re.sub("//.*", "", text)


def lead(ours: Any, theirs: Any) -> int:
    """1 if clearly higher, -1 if clearly lower, and otherwise 0."""
    if ours["mean"] is None or theirs["mean"] is None:
        return -1 if ours["mean"] is None else 1
    margin = 2 * math.hypot(ours["stderr"] or 0, theirs["stderr"] or 0) + 1e-9 * abs(theirs["mean"])
    gap = ours["mean"] - theirs["mean"]
    return int(gap > margin) - int(gap < -margin)


def baseline(args: argparse.Namespace, problem: Problem, policy: str) -> Any:
    """Nothing if the policy leads the model into an error."""
    command = [args.bin, "simulate", *problem.files, "--json", "--policy", policy, "--episodes", 200]
    try:
        return common.run([str(word) for word in command]).document
    except RunFailed:
        return None


def compare(args: argparse.Namespace, table: common.Table, problem: Problem) -> str:
    options = ["--policy", args.policy, "--time", args.time]
    options += ["--episodes", args.episodes] if args.episodes else []
    try:
        run = common.run(common.gradplan_command(args, "plan", problem, *options))
    except RunFailed as error:
        table.row(problem.name, f"failed: {error}")
        return "failed"
    ours = run.document
    rivals = [baseline(args, problem, policy) for policy in ("noop", "random")]
    worst = min((lead(ours["return"], rival["return"]) for rival in rivals if rival), default=0)
    verdict = "illegal" if ours["violations"]["preconditions"] else {1: BEATS, 0: "ties", -1: "loses"}[worst]
    cells = [ours["return"]["mean"], ours["violations"]["preconditions"], ours["violations"]["invariants"]]
    for rival in rivals:
        cells += [rival["return"]["mean"], rival["violations"]["preconditions"]] if rival else ["failed", "-"]
    table.row(problem.name, *cells, f"{run.seconds:.1f}", verdict)
    return verdict


def main() -> None:
    parser = common.make_parser(__doc__, jobs=True, corpus=True)
    parser.add_argument("--policy", choices=common.METHODS, default="plan")
    parser.add_argument("--time", type=float, default=1, help="seconds for each plan or decision")
    parser.add_argument("--episodes", type=int, help="of the plan; gradplan chooses by default")
    args = parser.parse_args()
    problems = [each for each in common.first_instances(args) if args.policy == "network" or is_mdp(each)]
    heading = ["return", "illegal", "broken", "noop", "illegal", "random", "illegal", "seconds", "verdict"]
    table = common.Table(args.out, "problem", *heading)
    verdicts = list(common.in_parallel(lambda problem: compare(args, table, problem), problems, args.jobs))
    table.note(f"{BEATS}: {verdicts.count(BEATS)} of {len(problems)}")
    for kind in ("ties", "loses", *FAULTS):
        names = [problem.name for problem, verdict in zip(problems, verdicts, strict=True) if verdict == kind]
        table.note(f"{kind}: {' '.join(names) or 'none'}")
    sys.exit(any(verdict in FAULTS for verdict in verdicts))


if __name__ == "__main__":
    main()
