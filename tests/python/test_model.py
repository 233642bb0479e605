import pickle

import gradplan
import numpy as np
import pytest


def test_a_state_is_a_dict_of_arrays_or_flat(shop):
    model = gradplan.Model(*shop)
    state = model.initial_state
    assert state["stock"].tolist() == [[0, 0], [0, 0], [2, 0]]
    assert model.states.fluents["stock"].axes == (("top", "bottom", "middle"), ("@small", "@large"))
    assert (state["day"].shape, state["day"].dtype, model.default_action["open"].dtype) == (
        (),
        np.int64,
        bool,
    )
    flat = model.states.flatten(
        {"stock(top,@large)": 3, "stock___bottom__small": 4, "sign": "large", "day": [5]}
    )
    assert flat.tolist() == [0, 3, 4, 0, 2, 0, 1, 5]
    assert model.states.flatten(model.states.unflatten(flat)).tolist() == flat.tolist()


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ({"stok": 1}, "did you mean 'stock'"),
        ({"stock": np.zeros((2, 3))}, r"shape \(3, 2\)"),
        ({"sign": "huge"}, "one of @small, @large"),
        ({"day": None}, "a number"),
        ({"day": 0.5}, "its type"),
        ([1, 2], r"shape \(8,\)"),
    ],
)
def test_a_wrong_state_is_explained(shop, state, message):
    with pytest.raises(gradplan.Error, match=message):
        gradplan.Model(*shop).with_initial_state(state)


def test_an_error_keeps_its_place():
    with pytest.raises(gradplan.InputError) as caught:
        gradplan.Model.parse("domain d {\n  pvariables { x : 3 }; }")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == ("<text 1>", 2, 20)
    assert "^" in str(error)


def test_problems_are_found_by_name(shop, tmp_path):
    assert gradplan.Model("battery").horizon == 168
    (tmp_path / "instance.rddl").rename(tmp_path / "instance7.rddl")
    assert gradplan.Model(tmp_path, 7).instance == "week"
    with pytest.raises(gradplan.InputError, match="did you mean 'battery'"):
        gradplan.Model("batery")


def test_a_series_that_was_made_constant_does_not_end_early_after_pickling(shop, recwarn):
    name = "GOAL(top,small)"
    model = gradplan.Model(*shop).with_series({name: [1]}).with_non_fluents({name: 2})
    gradplan.plan(pickle.loads(pickle.dumps(model)), epochs=1, device="reference")
    assert not [each for each in recwarn if "ends at step" in str(each.message)]


def test_a_model_pickles_with_its_changes_and_without_its_files(shop, tmp_path):
    (tmp_path / "goal.csv").write_text("note;GOAL(top,small)\na;2,5\nb;3\n")
    model = gradplan.Model(*shop).with_non_fluents({"GOAL(bottom,large)": 1}).with_initial_state({"day": 3})
    with pytest.warns(gradplan.PlanningWarning, match="'note'") as caught:
        model = model.with_series(tmp_path / "goal.csv")
    assert caught[0].filename == __file__
    (tmp_path / "domain.rddl").unlink()
    copy = pickle.loads(pickle.dumps(model))
    assert (copy.non_fluent("GOAL(bottom,large)"), copy.non_fluent("GOAL(top,small)")) == (1, 2.5)
    assert copy.initial_state["day"] == 3
    assert model.states.flatten({})[-1] == 3
