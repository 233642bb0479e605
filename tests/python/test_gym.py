import gradplan
import gymnasium.utils.env_checker
import numpy as np
import pyRDDLGym
import pytest


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("from_model", [False, True])
def test_the_agent_plays_the_optimum(shop, vectorized, from_model):
    env = pyRDDLGym.RDDLEnv(*shop, vectorized=vectorized, enforce_action_constraints=True)
    if from_model:
        env = pyRDDLGym.RDDLEnv(env.model, None, vectorized=vectorized, enforce_action_constraints=True)
    scores = gradplan.Agent(env, mode="online").evaluate(env, episodes=2)
    assert scores["min"] == pytest.approx(8, abs=0.01)


@pytest.mark.parametrize("vectorized", [False, True])
@pytest.mark.parametrize("mode", ["offline", "online"])
def test_the_agent_plays_a_pomdp(hidden_shop, vectorized, mode):
    env = pyRDDLGym.RDDLEnv(*hidden_shop, vectorized=vectorized, enforce_action_constraints=True)
    assert gradplan.Agent(env, mode=mode, epochs=1000).evaluate(env, episodes=2)["min"] > 7


@pytest.mark.filterwarnings("ignore:.*Box")
@pytest.mark.parametrize("problem", ["shop", "hidden_shop"])
def test_an_env_passes_gymnasiums_checker(problem, request):
    env = gradplan.Env(gradplan.Model(*request.getfixturevalue(problem)))
    gymnasium.utils.env_checker.check_env(env, skip_render_check=True)
    assert env.action_space["order"].high.tolist() == [[5, 5], [5, 8], [5, 5]]


def test_a_vector_env_agrees_with_pyrddlgym(shop):
    theirs = pyRDDLGym.RDDLEnv(*shop, vectorized=True)
    ours = gradplan.VectorEnv(gradplan.Model(*shop), 3, precision="f64")
    ours.reset(seed=0)
    theirs.reset()
    for _ in range(4):
        actions = ours.action_space.sample()
        states, rewards, _, truncated, _ = ours.step(actions)
        state, reward, _, is_truncated, _ = theirs.step({name: each[2] for name, each in actions.items()})
        assert states in ours.observation_space
        assert states["stock"][2] == pytest.approx(state["stock"])
        assert (rewards[2], truncated[2]) == (pytest.approx(reward), is_truncated)


def test_each_env_resets_on_the_step_after_its_end():
    model = gradplan.Model.parse("""
        domain walk {
            pvariables {
                PAY : {non-fluent, real, default = 0};
                x : {state-fluent, real, default = 0}; u : {action-fluent, real, default = 0};
            };
            cpfs { x' = x + u; };
            reward = PAY + 0 * Exponential(u - 0.25);
            termination { x >= 2; };
            action-preconditions { u <= 1; };
        }
        non-fluents none { domain = walk; }
        instance short { domain = walk; non-fluents = none; horizon = 3; discount = 1.0; }""")
    env = gradplan.VectorEnv(model.with_series({"PAY": [1, 2, 3]}), 2)
    env.reset()
    states, rewards, terminated, truncated, info = zip(
        *(env.step({"u": [2, 0.5]}) for _ in range(5)), strict=True
    )
    assert np.transpose([each["x"] for each in states]).tolist() == [[2, 0, 2, 0, 2], [0.5, 1, 1.5, 0, 0.5]]
    assert np.transpose(rewards).tolist() == [[1, 0, 1, 0, 1], [1, 2, 3, 0, 1]]
    assert np.transpose(terminated).tolist() == [[1, 0, 1, 0, 1], [0] * 5]
    assert np.transpose(truncated).tolist() == [[0] * 5, [0, 0, 1, 0, 0]]
    assert info[0]["illegal"].tolist() == [True, False]
    assert env.reset(options={"reset_mask": np.array([True, False])})[0]["x"].tolist() == [0, 0.5]


def test_a_seed_decides_the_noise():
    env = gradplan.VectorEnv(gradplan.Model("reservoirs"), 2)

    def water(seed):
        env.reset(seed=seed)
        return env.step({})[0]["water"].tolist()

    assert water(1) == water(1) != water(2)
    assert water(1)[0] != water(1)[1]
