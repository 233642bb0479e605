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


def test_any_entry_of_the_actions_may_give_the_batch(shop):
    simulator = gradplan.BatchSimulator(gradplan.Model(*shop))
    actions = {"order": np.ones((3, 2)), "open": np.ones((5, 4), dtype=bool)}
    run = simulator.run(actions, gradients=np.True_)
    assert run.action_gradients.shape[:2] == (5, 4)
    assert run.returns.tolist() == simulator.run(dict(reversed(actions.items()))).returns.tolist()


def test_scipy_reaches_the_optimum_on_our_gradients():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "python" / "lbfgs.py"))
    best = gradplan.plan("lqr", ignore_invariants=True).mean
    assert example["optimise"](gradplan.Model("lqr")) == pytest.approx(best, rel=1e-4)


def test_the_fitting_example_recovers_its_constants():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "python" / "fit.py"))
    school = gradplan.Model("heating")
    # It is given a model whose constants are all wrong.
    unknown = school.with_non_fluents(dict.fromkeys(example["UNKNOWN"], 1.0))
    fitted = example["fit"](unknown, *example["make_log"](school))
    assert fitted == pytest.approx({name: school.non_fluent(name) for name in fitted}, rel=0.01)


def test_a_relaxed_comparison_has_a_gradient_by_a_series():
    model = gradplan.Model.parse("""
        domain d {
            pvariables { BAR : {non-fluent, real, default = 1}; x : {state-fluent, real, default = 0};
                         u : {action-fluent, real, default = 0}; };
            cpfs { x' = u; };
            reward = x' > BAR;
        }
        instance i { domain = d; horizon = 2; discount = 1; }""")
    simulator = gradplan.BatchSimulator(model, precision="f64")
    actions = np.array([[[1.0], [2.0]]])
    exact = simulator.run(actions, non_fluents=["BAR"], gradients=True)
    assert (exact.returns[0], exact.non_fluent_gradients.tolist()) == (1, [[0]])
    soft = simulator.run(actions, non_fluents={"BAR": [1, 2]}, gradients=True, relax=gradplan.Relaxation(4))
    assert soft.returns[0] == 1
    assert soft.series_gradients.tolist() == (-soft.action_gradients).tolist() == [[[-2], [-2]]]
    with pytest.raises(gradplan.InputError, match="broadcast"):
        simulator.run(actions, non_fluents={"BAR": [1, 2, 3]})


def test_seeds_of_no_size_count_and_wrong_options_are_refused():
    model = gradplan.Model("lqr")
    simulator = gradplan.BatchSimulator(model, device="reference")
    actions = np.ones((1, 2, model.actions.size))
    assert simulator.run(actions, gradients=True).action_gradients.any()
    assert not simulator.run(actions, gradients=True, observation_seeds={}).action_gradients.any()
    for name, value in (("relax", 10.0), ("first_steps", 1.5), ("first_steps", [1, 2]), ("noise", -1)):
        with pytest.raises(gradplan.Error, match=name):
            simulator.run(actions, **{name: value})
