#!/usr/bin/env python3
"""Time one epoch of the pip-installed JaxPlan, for epochs.py.

It compiles, prints "ready", waits for a line on stdin, and then prints the timing as JSON.
JAX_PLATFORMS chooses the device.
"""

import argparse
import contextlib
import importlib.metadata
import json
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import optax
import pyRDDLGym
from pyRDDLGym_jax.core.planner import JaxBackpropPlanner, JaxDeepReactivePolicy, JaxStraightLinePlan


class FirstUpdate(Exception):
    """Carries the arguments of the first update out of JaxPlan's loop."""


def compile_epoch(files: list[str], method: str, samples: int, plans: int) -> Callable[[], object]:
    """JaxPlan's jitted update: noise, relaxed rollouts, gradient, RMSProp and projection.

    Its arguments change from release to release, so they are taken from JaxPlan's own loop.
    """
    model = pyRDDLGym.RDDLEnv(files[0], files[1] if len(files) > 1 else None, vectorized=True).model
    planner = JaxBackpropPlanner(
        model,
        JaxStraightLinePlan() if method == "slp" else JaxDeepReactivePolicy(topology=[128, 64]),
        batch_size_train=samples,
        parallel_updates=plans,
        optimizer=optax.rmsprop,
        optimizer_kwargs={"learning_rate": 0.01 if method == "slp" else 0.0001},
        pgpe=None,
    )
    update = planner.update

    def intercept(*arguments: Any) -> None:
        raise FirstUpdate(*arguments)

    planner.update = intercept
    try:
        next(planner.optimize_generator(jax.random.PRNGKey(0), print_summary=False, print_progress=False))
    except FirstUpdate as first:
        # Host arrays would otherwise be copied to the device at every call.
        arguments = jax.device_put(first.args)
        return lambda: jax.block_until_ready(update(*arguments))
    raise SystemExit("error: this JaxPlan's loop does not call planner.update")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--method", choices=["slp", "drp"], default="slp")
    parser.add_argument("--samples", type=int, default=1)
    parser.add_argument("--plans", type=int, default=1)
    parser.add_argument("--seconds", type=float, default=1)
    args = parser.parse_args()
    with contextlib.redirect_stdout(sys.stderr):
        epoch = compile_epoch(args.files, args.method, args.samples, args.plans)
        epoch()
    print("ready", flush=True)
    sys.stdin.readline()
    times: list[float] = []
    while len(times) < 3 or sum(times) < args.seconds:
        start = time.perf_counter()
        epoch()
        times.append(time.perf_counter() - start)
    version = importlib.metadata.version("pyRDDLGym-jax")
    software = f"JaxPlan {version} on JAX {jax.__version__}"
    print(json.dumps({"seconds": statistics.median(times), "software": software}), flush=True)


if __name__ == "__main__":
    main()
