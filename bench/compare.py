#!/usr/bin/env python3
"""Compare two builds of gradplan side by side: --old, and --bin as the new one.

returns: with -e, the return, the violations and the first episode must be the same bit for bit.
  Networks on stochastic problems are expected to differ, since builds after 0.1.0 confirm the
  winner on fresh noise. Both returns are printed.
speed: an epoch, from `profile --quick`, and a warm start, which is a whole run of `plan -e 1` less
  the scoring of its result. The builds take turns. The ratio, new over old, is the median over the
  turns, and passes up to 1.05.
timed: returns under --time, as the mean and its standard error over seeds. The new build passes
  unless it is behind by more than three standard errors of the difference, and by more than 0.1%.

The exit status is 1 if a row fails. Each build has a kernel cache of its own.
"""

import argparse
import json
import math
import os
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common
from common import Problem, Run, RunFailed

POLICIES = {"plan": "--policy plan", "network": "--policy network --hidden 16,16"}
# More rows for `returns`, beside a plan and a network for each problem.
VARIANTS = [
    ("navigation", "online", "-m online -hr 8"),
    ("car_9", "online", "-m online -hr 8"),
    ("Wildfire", "online", "-m online -hr 8 -phr 4"),
    ("reservoirs", "online", "-m online -hr 8 --episodes 2"),
    ("reservoirs", "hindsight", "-m hindsight -hr 8 -b 16"),
    ("reservoirs", "risk", "--objective cvar:0.2"),
    ("PowerGen", "risk", "--objective mean-variance:0.001"),
    ("heating", "f64", "--precision f64"),
    ("navigation", "wide_network", "--policy network --plans 2"),
    ("lqr", "batch", "-b 100 --opt Adam -lr 0.1"),
    ("PowerGen", "batch", "-b 64"),
]
SLOWEST_RATIO = 1.05


@dataclass(frozen=True)
class Case:
    problem: Problem
    kind: str
    options: str

    @property
    def name(self) -> str:
        return f"{self.problem.name}.{self.kind}"


@dataclass(frozen=True)
class Build:
    program: Path
    cache: Path
    options: list[str]

    def run(self, command: str, case: Case, *options: object) -> Run:
        words = [self.program, command, *case.problem.files, "--json", *case.options.split(), *options]
        return common.run([*map(str, words), *self.options], {"GRADPLAN_CACHE_DIR": str(self.cache)})


def problems(shared: Path) -> list[Problem]:
    def single(folder: Path, name: str) -> Problem:
        return Problem(name, (folder / f"{name}.rddl",))

    def from_corpus(name: str, domain: str) -> Problem:
        return Problem(name, common.find_problem(domain, "1").files)

    examples = common.ROOT / "rddl"
    return [
        # Deterministic.
        single(examples, "lqr"),  # unbounded real actions
        single(examples, "navigation"),  # bounded ones
        single(examples, "heating"),  # a linear constraint, and an invariant
        single(shared / "optima", "car_9"),  # nonlinear constraints, which need multipliers
        single(shared / "optima", "lots_2x16"),  # mixed actions
        single(shared / "cases", "enum_switch"),  # enums
        # Stochastic.
        single(examples, "reservoirs"),  # bounds that read the state
        from_corpus("PowerGen", "PowerGen_ippc2023"),  # relaxed comparisons
        from_corpus("Wildfire", "Wildfire_MDP_ippc2014"),  # bool actions, and max-nondef-actions
        single(shared / "optima", "tiger_40"),  # a POMDP
    ]


def selected_cases(args: argparse.Namespace) -> list[Case]:
    named = {problem.name: problem for problem in problems(args.shared)}
    rows = [(name, kind, options) for name in named for kind, options in POLICIES.items()]
    rows += VARIANTS if args.what == "returns" else []
    every = (Case(named[name], kind, options) for name, kind, options in rows)
    cases = [case for case in every if common.is_selected(args, case.name)]
    if not cases:
        raise SystemExit(f"no row matches '{args.only}'")
    for file in (file for case in cases for file in case.problem.files):
        if not file.exists():
            raise SystemExit(f"{file} is missing; --shared names the folder with cases/, corpus/ and optima/")
    return cases


def check_each(table: common.Table, cases: list[Case], passes: Callable[[Case], bool]) -> bool:
    count = 0
    for case in cases:
        try:
            count += passes(case)
        except RunFailed as error:
            table.row(case.name, f"failed: {error}")
    table.note(f"{count} of {len(cases)} pass")
    return count == len(cases)


def exact_parts(result: Any) -> dict[str, str]:
    """As text that keeps every bit. Keys that a later build may add are left out."""
    parts = {
        "return": [result["return"][key] for key in ("mean", "stderr", "episodes")],
        "violations": [result["violations"][key] for key in ("preconditions", "invariants")],
        "batch": [result[key] for key in ("plans", "samples", "epochs")],
        "trajectory": [[step[key] for key in ("state", "action", "reward")] for step in result["trajectory"]],
        "final_state": result["final_state"],
    }
    return {name: json.dumps(part, sort_keys=True) for name, part in parts.items()}


def compare_returns(args: argparse.Namespace, builds: list[Build], cases: list[Case]) -> bool:
    table = common.Table(args.out, "row", "old return", "new return", "may differ", "differs in", "passes")
    pool = ThreadPoolExecutor(args.jobs)
    options = ("-e", args.epochs, "--threads", 2)
    runs = {case: [pool.submit(build.run, "plan", case, *options) for build in builds] for case in cases}

    def passes(case: Case) -> bool:
        old, new = (run.result().document for run in runs[case])
        before, after = exact_parts(old), exact_parts(new)
        differences = [name for name in before if before[name] != after[name]]
        check = [str(word) for word in (builds[0].program, "check", *case.problem.files, "--json")]
        expected = old["policy"] == "network" and common.run(check).document["stochastic"]
        passed = "batch" not in differences if expected else not differences
        returns = (repr(result["return"]["mean"]) for result in (old, new))
        remarks = "expected" if expected else "no", ",".join(differences) or "-"
        table.row(case.name, *returns, *remarks, "yes" if passed else "NO")
        return passed

    try:
        return check_each(table, cases, passes)
    finally:
        pool.shutdown(cancel_futures=True)


def in_turns(builds: list[Build], turns: int, measure: Callable[[Build, int], float]) -> list[list[float]]:
    """Each build's figures. Which goes first alternates, so that drift favours neither."""
    figures: list[list[float]] = [[], []]
    for turn in range(turns):
        for side in (turn % 2, 1 - turn % 2):
            figures[side].append(measure(builds[side], turn))
    return figures


def compare_speed(args: argparse.Namespace, builds: list[Build], cases: list[Case]) -> bool:
    heading = ["old epoch us", "new epoch us", "ratio", "old start ms", "new start ms", "ratio", "passes"]
    table = common.Table(args.out, "row", *heading)
    all_ratios: list[list[float]] = []

    def passes(case: Case) -> bool:
        def epoch(build: Build, _: int) -> float:
            result = build.run("profile", case, "--quick", "--sample-time", 0.1).document
            return 1e6 * float(result["devices"][args.device]["epoch_seconds"]["median"])

        def start(build: Build, _: int) -> float:
            run = build.run("plan", case, "-e", 1, "--episodes", 1)
            return 1e3 * (run.seconds - float(run.document["seconds"]["evaluate"]))

        cells: list[str] = []
        ratios = []
        for measure in (epoch, start):
            in_turns(builds, 1, measure)  # Fills the caches.
            old, new = in_turns(builds, args.turns, measure)
            ratios.append(statistics.median(after / before for before, after in zip(old, new, strict=True)))
            cells += f"{statistics.median(old):.2f}", f"{statistics.median(new):.2f}", f"{ratios[-1]:.3f}"
        all_ratios.append(ratios)
        passed = max(ratios) <= SLOWEST_RATIO
        table.row(case.name, *cells, "yes" if passed else "NO")
        return passed

    passed = check_each(table, cases, passes)
    for label, ratios in zip(("epoch", "warm start"), zip(*all_ratios, strict=True), strict=False):
        table.note(f"{label}: geometric mean {statistics.geometric_mean(ratios):.3f}, most {max(ratios):.3f}")
    return passed


def mean_and_error(values: list[float]) -> tuple[float, float]:
    return statistics.fmean(values), statistics.stdev(values) / math.sqrt(len(values))


def compare_timed(args: argparse.Namespace, builds: list[Build], cases: list[Case]) -> bool:
    table = common.Table(args.out, "row", "old", "stderr", "new", "stderr", "gain", "stderr", "passes")

    def passes(case: Case) -> bool:
        def score(build: Build, seed: int) -> float:
            mean = build.run("plan", case, "--time", args.time, "--seed", seed).document["return"]["mean"]
            if mean is None:
                raise RunFailed(f"{build.program} has no finite return with seed {seed}")
            return float(mean)

        old, new = in_turns(builds, args.seeds, score)
        # A seed gives both builds the same episodes, so the returns are paired.
        gain, error = mean_and_error([after - before for before, after in zip(old, new, strict=True)])
        passed = -gain <= max(3 * error, 1e-3 * abs(statistics.fmean(old)))
        verdict = "yes" if passed else "NO"
        table.row(case.name, *mean_and_error(old), *mean_and_error(new), gain, error, verdict)
        return passed

    return check_each(table, cases, passes)


def main() -> None:
    comparisons = {"returns": compare_returns, "speed": compare_speed, "timed": compare_timed}
    parser = common.make_parser(__doc__, corpus=True)
    parser.add_argument("what", choices=comparisons)
    parser.add_argument("--old", type=Path, required=True, help="the program to compare --bin with")
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu")
    parser.add_argument("--cache", type=Path, help="keep the kernels here; by default the caches start empty")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--jobs", type=int, default=cores, help="returns: runs at once")
    parser.add_argument("--epochs", type=int, default=200, help="returns: epochs of each plan or decision")
    parser.add_argument("--turns", type=int, default=7, help="speed: measurements of each build")
    parser.add_argument("--time", type=float, default=0.5, help="timed: seconds for each plan or network")
    parser.add_argument("--seeds", type=int, default=5, help="timed: runs of each build")
    args = parser.parse_args()
    if min(args.jobs, args.turns, args.seeds - 1) < 1:
        parser.error("--jobs and --turns start at 1, and --seeds at 2")
    programs = {"old": args.old, "new": args.bin}
    for program in programs.values():
        if not program.is_file():
            parser.error(f"there is no program {program}")
    cases = selected_cases(args)
    options = ["--device", args.device, *args.flags]
    with tempfile.TemporaryDirectory() as scratch:
        caches = Path(args.cache or scratch)
        builds = [Build(program.resolve(), caches / name, options) for name, program in programs.items()]
        sys.exit(not comparisons[args.what](args, builds, cases))


if __name__ == "__main__":
    main()
