#!/usr/bin/env python3
"""Measure the installed Python package (pip install . pyRDDLGym rddlrepository).

agent: plays the first instance of each of rddlrepository's domains, vectorised and not, with preconditions
enforced, for a few steps. speed: on the problems of the epochs' table, VectorEnv against pyRDDLGym under
the default action, and a batch of returns with their gradients. act: a call with a dict and with an array.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable

import common
import gradplan
import numpy as np
import pyRDDLGym

ENVS = 4096
BATCH = 32
STEPS = 5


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


def play(name: str, instance: str, vectorized: bool) -> str:
    try:
        env = pyRDDLGym.make(name, instance, vectorized=vectorized, enforce_action_constraints=True)
    except Exception as error:
        return f"pyRDDLGym fails: {type(error).__name__}"
    env.horizon = min(env.horizon, STEPS)
    try:
        gradplan.Agent(env, epochs=10, plans=2, device="reference").evaluate(env)
    except Exception as error:
        return f"failed: {type(error).__name__}: {str(error).splitlines()[0][:150]}"
    return "plays"


def measure_agent(args: argparse.Namespace) -> None:
    from rddlrepository.core.manager import RDDLRepoManager

    manager = RDDLRepoManager()
    table = common.Table(args.out, "domain", "grounded", "vectorised")
    for name in filter(lambda name: common.is_selected(args, name), manager.list_problems()):
        for instance in manager.get_problem(name).list_instances()[:1]:
            table.row(name, play(name, instance, False), play(name, instance, True))


def time_problem(problem: common.Problem) -> tuple[float, float, float]:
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
        seconds_of(lambda: simulator.run(plans, gradients=True)),
    )


def measure_speed(args: argparse.Namespace) -> None:
    table = common.Table(
        args.out, "problem", "VectorEnv steps/s", "pyRDDLGym steps/s", "ratio", "gradient ms"
    )
    ratios = []
    for problem in common.recorded(args, "jaxplan.tsv"):
        ours, theirs, gradient = time_problem(problem)
        ratios.append(ours / theirs)
        table.row(problem.name, round(ours), round(theirs), round(ours / theirs), 1000 * gradient)
    print(f"# geometric mean {statistics.geometric_mean(ratios):.0f}x")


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
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    measures[args.measure](args)


if __name__ == "__main__":
    main()
