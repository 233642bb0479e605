#!/usr/bin/env python3
"""Measure the installed Python package (pip install . pyRDDLGym-jax rddlrepository).

agent: plays the first instance of each of rddlrepository's domains, vectorised and not, with preconditions
enforced, online for a whole episode. speed: on the problems of the epochs' table, VectorEnv against
pyRDDLGym under the default action, and a batch of returns with their gradients against JaxPlan's epoch.
act: a call with a dict and with an array.
"""

import argparse
import statistics
import sys
import time
import warnings
from collections.abc import Callable

import common
import epochs
import gradplan
import numpy as np
import pyRDDLGym
from pyRDDLGym.core.policy import NoOpAgent

ENVS = 4096
BATCH = 32
DECISION_SECONDS = 0.003


def seconds_of(work: Callable[[], object], duration: float = 0.3) -> float:
    """The median call, after one that compiles."""
    work()
    times: list[float] = []
    end = time.perf_counter() + duration
    while len(times) < 5 or time.perf_counter() < end:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def why_unplayable(name: str, instance: str) -> str | None:
    try:
        env = pyRDDLGym.make(name, instance)
        NoOpAgent(env.action_space).evaluate(env, seed=0)
    except Exception as error:
        return f"pyRDDLGym fails: {type(error).__name__}"
    return None


def play(name: str, instance: str, vectorized: bool) -> str:
    try:
        env = pyRDDLGym.make(name, instance, vectorized=vectorized, enforce_action_constraints=True)
        gradplan.Agent(env, mode="online", time=DECISION_SECONDS).evaluate(env)
    except Exception as error:
        return f"failed: {type(error).__name__}: {str(error).splitlines()[0][:150]}"
    return "plays"


def measure_agent(args: argparse.Namespace) -> None:
    from rddlrepository.core.manager import RDDLRepoManager

    manager = RDDLRepoManager()
    table = common.Table(args.out, "domain", "grounded", "vectorised")
    failures = 0
    for name in filter(lambda name: common.is_selected(args, name), manager.list_problems()):
        for instance in manager.get_problem(name).list_instances()[:1]:
            reason = why_unplayable(name, instance)
            outcomes = [reason or play(name, instance, vectorized) for vectorized in (False, True)]
            table.row(name, *outcomes)
            failures += any(each.startswith("failed") for each in outcomes)
    sys.exit(failures > 0)


def time_problem(problem: common.Problem, relax: bool) -> tuple[float, float, float]:
    """Steps a second of VectorEnv and of pyRDDLGym, and the seconds of a batch with gradients."""
    model = gradplan.Model(*problem.files)
    ours = gradplan.VectorEnv(model, ENVS)
    actions = model.actions.unflatten(model.actions.flatten({}, (ENVS,)))
    theirs = pyRDDLGym.RDDLEnv(*[*map(str, problem.files), None][:2], vectorized=True)
    theirs.reset()
    simulator = gradplan.BatchSimulator(model)
    plans = model.actions.flatten({}, (BATCH, model.horizon or 100))
    return (
        ENVS / seconds_of(lambda: ours.step(actions)),
        1 / seconds_of(lambda: theirs.reset() if theirs.done else theirs.step({})),
        seconds_of(lambda: simulator.run(plans, gradients=True, relax=relax)),
    )


def measure_speed(args: argparse.Namespace) -> None:
    heading = ["VectorEnv steps/s", "pyRDDLGym steps/s", "ratio", "gradient ms", "JaxPlan ms", "ratio"]
    table = common.Table(args.out, "problem", *heading)
    ratios = []
    for problem in common.recorded(args, "jaxplan.tsv"):
        ours, theirs, gradient = time_problem(problem, args.relax)
        form = {"batch": str(BATCH), "plans": "1", "plan": "slp"}
        epoch, _ = epochs.time_jaxplan(
            epochs.Case(problem, "cpu", BATCH, [form]), form, 0.6, args.jaxplan_python
        )
        ratios.append((ours / theirs, epoch / 1000 / gradient))
        table.row(
            problem.name, round(ours), round(theirs), ratios[-1][0], 1000 * gradient, epoch, ratios[-1][1]
        )
    stepping, differentiating = map(statistics.geometric_mean, zip(*ratios, strict=True))
    table.note(f"geometric means: VectorEnv {stepping:.0f}x, gradients {differentiating:.1f}x")


def measure_act(args: argparse.Namespace) -> None:
    model = gradplan.Model("navigation")
    policy = gradplan.plan(model).policy
    assert policy
    state = model.initial_state
    flat: np.typing.NDArray[np.float64] = model.states.flatten(state)
    print(f"a dict: {1e6 * seconds_of(lambda: policy.act(0, state)):.1f} us")
    print(f"flat: {1e6 * seconds_of(lambda: policy.act(0, flat)):.1f} us")


def main() -> None:
    measures = {"agent": measure_agent, "speed": measure_speed, "act": measure_act}
    parser = common.make_parser(__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--jaxplan-python", default=sys.executable, help="a Python that has JaxPlan")
    parser.add_argument("--relax", action="store_true", help="relaxed rollouts, as JaxPlan's are")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    measures[args.measure](args)


if __name__ == "__main__":
    main()
