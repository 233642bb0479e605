import html
import pickle
import signal
import sys
import threading

import gradplan
import pytest


def test_a_notebook_shows_the_report(monkeypatch):
    assert gradplan.plan("lqr", epochs=20)._repr_html_() is None
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    result = pickle.loads(pickle.dumps(gradplan.plan("lqr", epochs=50)))
    assert "Learning curve" in result.report and "<svg" in result.report
    assert html.escape(result.report) in result._repr_html_()
    assert "Reward" in result.policy.evaluate().report


def test_a_report_can_be_asked_for_online():
    result = gradplan.plan("navigation", mode="online", epochs=5, horizon=3, report=True)
    assert "3 steps" in result.report and "Optimising" in result.report


def test_a_profile_has_the_document_the_tables_and_the_page():
    profile = gradplan.profile("lqr", device="cpu", batch_size=8, quick=True, sample_time=0.01)
    assert profile.data["devices"]["cpu"]["plans"] == 8
    assert "rollout-steps/s" in repr(profile)
    assert "An epoch on the CPU" in profile._repr_html_()


def test_many_problems_have_the_results_of_single_ones_and_keep_their_errors():
    model = gradplan.Model("navigation")
    moved = model.with_initial_state({"position": [1.0, 2.0]})
    with pytest.warns(gradplan.PlanningWarning, match="1 of 3 problems"):
        first, missing, second = gradplan.plan_many(
            [model, "no-such-problem", moved], epochs=30, device="cpu"
        )
    assert isinstance(missing, gradplan.InputError)
    assert first.mean == gradplan.plan(model, epochs=30, device="cpu").mean
    assert second.mean == gradplan.plan(moved, epochs=30, device="cpu").mean != first.mean
    assert second.policy.evaluate().mean == pytest.approx(second.mean)


def test_an_interrupt_keeps_what_many_have_found():
    gradplan.plan("reservoirs", epochs=1)
    timer = threading.Timer(1, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT))
    timer.start()
    with pytest.warns(gradplan.PlanningWarning) as warnings:
        results = gradplan.plan_many(["reservoirs"] * 40, epochs=10**9, workers=1)
    assert any("best results so far" in str(each.message) for each in warnings)
    assert results[0].statistics.status == "interrupted"
    assert "interrupted" in str(results[-1])
