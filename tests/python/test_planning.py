import multiprocessing
import os
import pickle
import re
import signal
import threading
from pathlib import Path

import gradplan
import pytest

ROOT = Path(__file__).parents[2]


def test_plan_returns_the_optimum_and_its_policy(shop):
    result = gradplan.plan(*shop, device="cpu")
    assert result.mean == pytest.approx(8, abs=1e-4)
    assert result.trajectory.actions["order"][:, 1, 1] == pytest.approx([4, 2, 2, 2], abs=0.01)
    assert result.trajectory.actions["open"].all()
    assert re.fullmatch(r"<Result: return [\d.]+; \w+, by [\w-]+ on the cpu>", repr(result))
    assert pickle.loads(pickle.dumps(result)).policy.evaluate().mean == pytest.approx(result.mean)


def test_a_planner_follows_states_forecasts_and_updates(shop):
    model = gradplan.Model(*shop).with_series({"GOAL(top,small)": [1] * 4})
    planner = gradplan.Planner(model, receding=True, planning_horizon=2)
    assert planner.act(0, {"stock": 1})["order"][0, 0] == pytest.approx(0.5, abs=0.01)
    with pytest.warns(gradplan.PlanningWarning, match="ends at step 9"):
        planner.forecast(9, {"GOAL(top,small)": [3]})
        assert planner.act(9, model.states.flatten({}))[0] == pytest.approx(3, abs=0.01)
    with pytest.raises(gradplan.UsageError):
        planner.forecast(10, {"GOAL(top,small)": [0], "GOAL(top,large)": [0]})
    planner.update(planner.model.with_non_fluents({"GOAL(top,large)": 2}))
    planner.act(10, {})
    assert planner.expected_plan().trajectory.final_state["stock"][0] == pytest.approx([3, 2], abs=0.01)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"epoch": 3}, TypeError, "did you mean 'epochs'"),
        ({"epochs": "many"}, TypeError, "'epochs' cannot be 'many'"),
        ({"mode": "soon"}, ValueError, "offline, online, hindsight"),
        ({"objective": "cvar:2"}, ValueError, "(?i)cvar"),
        ({"time": -1}, ValueError, "time|second"),
    ],
)
def test_a_wrong_option_is_explained(options, error, message):
    with pytest.raises(error, match=message):
        gradplan.Planner(gradplan.Model("lqr"), **options)


def test_options_reach_the_planner():
    first = gradplan.plan(
        "lqr", policy="network", hidden=[4], plans=2, epochs=20, optimizer="Adam", precision="f64"
    )
    assert (
        first.policy.kind,
        first.statistics.plans,
        first.statistics.epochs,
        first.statistics.precision,
    ) == ("network", 2, 20, "f64")
    again = gradplan.plan("lqr", start=first.policy, epochs=0)
    assert again.mean == pytest.approx(first.mean, rel=1e-3)


def once_planning(act):
    """Options under which another thread acts, which it can only while planning has released the GIL."""
    is_planning = threading.Event()
    threading.Thread(target=lambda: is_planning.wait() and act(), daemon=True).start()
    return {"time": 60, "device": "cpu", "progress": lambda progress: is_planning.set()}


def test_ctrl_c_keeps_the_best_plan():
    # A shell starts background jobs with it ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt():
        os.kill(os.getpid(), signal.SIGINT)

    with pytest.warns(gradplan.PlanningWarning, match="interrupted"):
        result = gradplan.plan("navigation", **once_planning(interrupt))
    assert result.statistics.status == "interrupted"
    planner = gradplan.Planner(gradplan.Model("navigation"), **once_planning(interrupt))
    with pytest.raises(KeyboardInterrupt):
        planner.improve()
    assert planner.policy().evaluate().mean > gradplan.plan("navigation", epochs=0).mean
    assert planner.improve(epochs=5).epochs == 5


def test_ctrl_c_while_scoring_keeps_the_plan(monkeypatch):
    signal.signal(signal.SIGINT, signal.default_int_handler)
    model, many = gradplan.Model("reservoirs"), 10**8
    interrupts = [threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)) for _ in range(2)]
    policy = gradplan.Planner.policy
    monkeypatch.setattr(gradplan.Planner, "policy", lambda self: (policy(self), interrupts[0].start())[0])
    with pytest.warns(gradplan.PlanningWarning, match="one episode"):
        result = gradplan.plan(model, epochs=5, episodes=many)
    assert (result.episodes, result.policy.kind) == (1, "plan")
    interrupts[1].start()
    with pytest.warns(gradplan.PlanningWarning, match="interrupted"):
        assert gradplan.plan_many([model], epochs=5, episodes=many)[0].episodes < many


@pytest.mark.parametrize("episodes", [-1, 1e3])
def test_wrong_episodes_are_refused_before_planning(episodes):
    with pytest.raises(gradplan.UsageError, match="'episodes' is a whole number"):
        gradplan.plan("lqr", episodes=episodes, progress=lambda _: pytest.fail("it planned"))


@pytest.mark.parametrize(
    "call",
    [
        gradplan.Planner,
        gradplan.BatchSimulator,
        lambda name: gradplan.VectorEnv(name, 2),
        lambda name: gradplan.Policy.load(name, "a.policy"),
        lambda name: gradplan.plan("lqr", start=name),
    ],
)
def test_a_name_in_the_place_of_a_model_or_policy_is_explained(call):
    with pytest.raises(TypeError, match=r"(Model|Policy).*, and not 'lqr'"):
        call("lqr")


def test_another_thread_can_cancel_but_not_plan():
    refusals = []

    def meddle():
        try:
            planner.improve(epochs=1)
        except gradplan.UsageError as error:
            refusals.append(str(error))
        planner.cancel()

    planner = gradplan.Planner(gradplan.Model("navigation"), **once_planning(meddle))
    planner.improve()
    assert planner.statistics.status == "interrupted"
    assert "already in a call" in refusals[0]
    planner.cancel()
    assert planner.statistics.epochs > 0
    assert [planner.improve(epochs=5).epochs for _ in range(2)] == [0, 5]


def test_what_a_progress_callback_raises_ends_planning():
    with pytest.raises(ZeroDivisionError):
        gradplan.plan("navigation", time=60, device="cpu", progress=lambda progress: 1 / 0)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_other_processes_plan(method):
    model = gradplan.Model("lqr")
    here = gradplan.plan(model)
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply(gradplan.plan, [model]).mean == pytest.approx(here.mean)


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_docs_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    names = {}
    # The agent's example needs rddlrepository.
    exec("\n".join(block for block in blocks if "pyRDDLGym" not in block), names)
    assert names["result"].statistics.status == "converged"
