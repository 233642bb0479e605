#!/usr/bin/env python3
"""Time gradplan against IPOPT, through CasADi, and against HiGHS, on the problems of control_problems.py.

Times are those of the solve alone, the median of --runs, with both programs' defaults. The peers get the
states as variables and start once, from rest. gradplan's time includes its derivatives and all its starts.

To stop: until the program ends by itself. To 0.1%: for IPOPT, the fewest iterations that come within 0.1% of
the better result and within 1e-6 of the constraints; for gradplan, the shortest --time that does, in steps of
a factor of 1.4. Neither is more than the time to stop.

Needs pip install casadi highspy.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import casadi
import common
import highspy
from control_problems import PROBLEMS, ControlProblem, Step, rddl

CLOSE = 1e-3


@dataclass(frozen=True)
class Solved:
    cost: float
    seconds: float


@dataclass(frozen=True)
class Transcription:
    variables: Any
    cost: Any
    rows: Any
    # Keyword arguments of a CasADi solver.
    limits: dict[str, list[float]]


def transcribe(problem: ControlProblem) -> Transcription:
    variables, rows, cost = [], [], 0
    limits: dict[str, list[float]] = {key: [] for key in ("x0", "lbx", "ubx", "lbg", "ubg")}

    def variable(start: float, lower: float, upper: float) -> Any:
        variables.append(casadi.SX.sym("x"))
        for key, value in (("x0", start), ("lbx", lower), ("ubx", upper)):
            limits[key].append(value)
        return variables[-1]

    def require(row: Any, upper: float) -> None:
        rows.append(row)
        limits["lbg"].append(0)
        limits["ubg"].append(upper)

    state: dict[str, Any] = dict(problem.start)
    for t in range(problem.horizon):
        step = Step(t, state, {name: variable(0, *box) for name, box in problem.bounds.items()}, casadi)
        cost += problem.cost(step)
        state = {name: variable(x, -casadi.inf, casadi.inf) for name, x in problem.start.items()}
        for name, value in problem.dynamics(step).items():
            require(value - state[name], 0)
        for margin in problem.margins(state):
            require(margin, casadi.inf)
    for name, x in problem.end.items():
        require(state[name] - x, 0)
    return Transcription(casadi.vertcat(*variables), cost, casadi.vertcat(*rows), limits)


def median_run(runs: int, solve: Callable[[], Solved]) -> Solved:
    return sorted((solve() for _ in range(runs)), key=lambda solved: solved.seconds)[runs // 2]


class Ipopt:
    def __init__(self, nlp: Transcription, runs: int) -> None:
        self._nlp, self._runs = nlp, runs
        self.stop, self._history = self._solve(3000)

    def _solve(self, iterations: int) -> tuple[Solved, Any]:
        options = {"print_time": False, "ipopt": {"print_level": 0, "sb": "yes", "max_iter": iterations}}
        nlp = self._nlp
        solver = casadi.nlpsol("solver", "ipopt", {"x": nlp.variables, "f": nlp.cost, "g": nlp.rows}, options)

        def solve() -> Solved:
            start = time.perf_counter()
            return Solved(float(solver(**nlp.limits)["f"]), time.perf_counter() - start)

        return median_run(self._runs, solve), solver.stats()["iterations"]

    def seconds_to(self, cost: float) -> float | None:
        iterates = enumerate(zip(self._history["obj"], self._history["inf_pr"], strict=True))
        first = next((i for i, (value, missed) in iterates if value <= cost and missed < 1e-6), None)
        return None if first is None else min(self._solve(first)[0].seconds, self.stop.seconds)


class Highs:
    def __init__(self, nlp: Transcription, runs: int) -> None:
        x = nlp.variables
        parts = [nlp.cost, casadi.gradient(nlp.cost, x), nlp.rows, casadi.jacobian(nlp.rows, x)]
        offset, costs, constants, matrix = casadi.Function("parts", [x], parts)(0)
        lp = highspy.HighsLp()
        lp.num_row_, lp.num_col_ = matrix.shape
        lp.offset_, lp.col_cost_ = float(offset), costs.full().ravel()
        lp.col_lower_, lp.col_upper_ = nlp.limits["lbx"], nlp.limits["ubx"]
        lp.row_lower_, lp.row_upper_ = (nlp.limits[key] - constants.full().ravel() for key in ("lbg", "ubg"))
        lp.a_matrix_.start_, lp.a_matrix_.index_ = matrix.sparsity().get_ccs()
        lp.a_matrix_.value_ = matrix.nonzeros()

        def solve() -> Solved:
            solver = highspy.Highs()
            solver.setOptionValue("output_flag", False)
            solver.passModel(lp)
            start = time.perf_counter()
            solver.run()
            return Solved(solver.getObjectiveValue(), time.perf_counter() - start)

        self.stop = median_run(runs, solve)

    def seconds_to(self, cost: float) -> float | None:
        return self.stop.seconds if self.stop.cost <= cost else None


def plan(args: argparse.Namespace, problem: common.Problem, *options: object) -> Solved:
    result = common.run(common.gradplan_command(args, "plan", problem, "--device", "cpu", *options)).document
    is_legal = not any(result["violations"].values()) and result["return"]["mean"] is not None
    return Solved(-result["return"]["mean"] if is_legal else casadi.inf, result["seconds"]["optimize"])


def seconds_to(args: argparse.Namespace, problem: common.Problem, cost: float, stop: Solved) -> float | None:
    budget = 0.001
    while budget < stop.seconds:
        tries = [plan(args, problem, "--time", budget) for _ in range(args.runs)]
        if statistics.median(solved.cost for solved in tries) <= cost:
            return min(statistics.median(solved.seconds for solved in tries), stop.seconds)
        budget *= 1.4
    return stop.seconds if stop.cost <= cost else None


def main() -> None:
    parser = common.make_parser(__doc__)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    times = [f"{who} ms to {goal}" for goal in ("0.1%", "stop") for who in ("gradplan", "peer")]
    table = common.Table(args.out, "problem", "peer", "gradplan cost", "peer cost", *times)
    ratios: dict[str, list[float]] = {}
    for example in (each for each in PROBLEMS if common.is_selected(args, each.name)):
        with tempfile.NamedTemporaryFile("w", suffix=".rddl") as file:
            file.write(rddl(example))
            file.flush()
            problem = common.Problem(example.name, (Path(file.name),))
            ours = median_run(args.runs, lambda: plan(args, problem))  # noqa: B023
            peer = (Highs if example.is_linear else Ipopt)(transcribe(example), args.runs)
            best = min(ours.cost, peer.stop.cost)
            close = best + CLOSE * abs(best)
            pairs = {
                "0.1%": (seconds_to(args, problem, close, ours), peer.seconds_to(close)),
                "stop": (ours.seconds, peer.stop.seconds),
            }
        name = type(peer).__name__
        cells = ["never" if x is None else f"{1000 * x:.1f}" for pair in pairs.values() for x in pair]
        table.row(example.name, name, ours.cost, peer.stop.cost, *cells)
        for goal, (own, theirs) in pairs.items():
            if own and theirs:
                ratios.setdefault(f"{name} to {goal}", []).append(theirs / own)
    for label, each in ratios.items():
        mean = statistics.geometric_mean(each)
        table.note(f"{label}: gradplan is {mean:.2f} times as fast, over {len(each)}")


if __name__ == "__main__":
    main()
