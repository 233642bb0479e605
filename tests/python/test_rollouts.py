import runpy
from pathlib import Path

import gradplan
import numpy as np
import pytest


def test_rollouts_give_trajectories_and_gradients(shop):
    model = gradplan.Model(*shop)
    starts = {"stock": np.stack([np.zeros((3, 2)), np.full((3, 2), 2)])}
    run = gradplan.BatchSimulator(model).run(
        {"order": np.ones((2, 1, 3, 2))}, starts, trajectories=True, gradients=True
    )
    assert run.returns.tolist() == [-9, -9]
    assert model.states.unflatten(run.states)["stock"][:, 0, 0, 0].tolist() == [1, 2]
    assert model.actions.unflatten(run.action_gradients, typed=False)["order"][:, 0, 1].tolist() == [
        [0, 6],
        [-2, 4],
    ]
    assert model.states.unflatten(run.start_gradients, typed=False)["stock"][1, 1].tolist() == [-1, 2]


def test_scipy_reaches_the_optimum_on_our_gradients():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "python" / "lbfgs.py"))
    best = gradplan.plan("lqr", ignore_invariants=True).mean
    assert example["optimise"](gradplan.Model("lqr")) == pytest.approx(best, rel=1e-4)
