"""Gymnasium environments on the compiled simulator."""

from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from gradplan import _core
from gradplan.errors import UsageError
from gradplan.layout import Arrays, Flat, Layout, Values
from gradplan.model import Model
from gradplan.options import ExecutionOptions
from gradplan.rollouts import BatchSimulator

# Whole numbers with no bound get these, which Gymnasium can sample between.
_INTS = np.iinfo(np.int32)


def _space(layout: Layout, bounds: Flat) -> gymnasium.Space[Any]:
    """`bounds` has a lower and an upper one for each position."""
    boxes: dict[str, gymnasium.Space[Any]] = {}
    for name, fluent in layout.fluents.items():
        lower, upper = (side.reshape(fluent.shape) for side in bounds[fluent.place].T)
        if fluent.values or fluent.dtype is np.bool_:
            lower, upper = (
                np.zeros(fluent.shape),
                np.full(fluent.shape, len(fluent.values) - 1 if fluent.values else 1),
            )
        elif fluent.dtype is np.int64:
            lower, upper = np.ceil(np.maximum(lower, _INTS.min)), np.floor(np.minimum(upper, _INTS.max))
        lower, upper = (np.asarray(side).astype(fluent.dtype) for side in (lower, upper))
        boxes[name] = gymnasium.spaces.Box(lower, upper, fluent.shape, fluent.dtype)
    return gymnasium.spaces.Dict(boxes)


class _Episodes:
    """Several episodes, which take their steps together."""

    def __init__(self, model: Model, count: int, options: ExecutionOptions) -> None:
        self._model = model
        if count < 1:
            raise UsageError("there must be at least one environment")
        # In f32 a state could round to outside its space.
        options.setdefault("precision", "f64")
        self._simulator = BatchSimulator(model, **options)
        self._is_hidden = model.observations.size > 0
        self._seen = model.observations if self._is_hidden else model.states
        unbounded = np.tile([-np.inf, np.inf], (self._seen.size, 1))
        bounds = unbounded if self._is_hidden else _core.state_bounds(model._core).reshape(-1, 2)
        self.observation_space = _space(self._seen, bounds)
        self.action_space = _space(model.actions, model.action_bounds)
        self._initial = model.states.flatten({})
        self._states = np.tile(self._initial, (count, 1))
        self._observations = np.zeros((count, model.observations.size))
        self._steps = np.zeros(count, dtype=np.int32)
        self.have_ended = np.zeros(count, dtype=bool)

    def reset(self, rows: NDArray[np.bool_] | slice = slice(None)) -> None:
        self._states[rows], self._observations[rows] = self._initial, 0
        self._steps[rows], self.have_ended[rows] = 0, False

    def observe(self) -> Arrays:
        return self._seen.unflatten((self._observations if self._is_hidden else self._states).copy())

    def step(
        self, actions: Flat, random: np.random.Generator
    ) -> tuple[Arrays, Flat, NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
        """An episode that has ended begins again instead. The last array says which actions were illegal."""
        ended = self.have_ended.copy()
        # A slice copies nothing.
        rows = ~ended if ended.any() else slice(None)
        rewards = np.zeros(len(ended))
        terminated, truncated, illegal = np.zeros((3, len(ended)), dtype=bool)
        if not ended.all():
            steps, noise = self._steps[rows], int(random.integers(2**32))
            run = self._simulator.run(
                actions[rows, None], self._states[rows], first_steps=steps, noise=noise, trajectories=True
            )
            assert run.states is not None and run.observations is not None
            self._states[rows], self._observations[rows] = run.states[:, 0], run.observations[:, 0]
            self._steps[rows] += 1
            rewards[rows], terminated[rows], illegal[rows] = run.returns, run.terminated, run.illegal > 0
            truncated[rows] = (run.broken > 0) | (self._steps[rows] == self._model.horizon)
        self.have_ended = terminated | truncated
        self.reset(ended)
        return self.observe(), rewards, terminated, truncated, illegal


class VectorEnv(gymnasium.vector.VectorEnv[Arrays, Values, NDArray[Any]]):
    """Environments that step in one kernel. One that has ended is reset by the next step."""

    metadata = {"autoreset_mode": gymnasium.vector.AutoresetMode.NEXT_STEP}

    def __init__(self, model: Model, num_envs: int, **options: Unpack[ExecutionOptions]) -> None:
        self.model, self.num_envs = model, num_envs
        self._episodes = _Episodes(model, num_envs, options)
        self.single_observation_space = self._episodes.observation_space
        self.single_action_space = self._episodes.action_space
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        super().reset(seed=options.get("seed"))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes.reset((options or {}).get("reset_mask", slice(None)))
        return self._episodes.observe(), {}

    def step(
        self, actions: Values
    ) -> tuple[Arrays, NDArray[Any], NDArray[Any], NDArray[Any], dict[str, Any]]:
        flat = self.model.actions.flatten(actions, (self.num_envs,))
        seen, rewards, terminated, truncated, illegal = self._episodes.step(flat, self.np_random)
        return seen, rewards, terminated, truncated, {"illegal": illegal, "_illegal": np.ones_like(illegal)}


class Env(gymnasium.Env[Arrays, Values]):
    """One such environment."""

    def __init__(self, model: Model, **options: Unpack[ExecutionOptions]) -> None:
        self.model = model
        self._episodes = _Episodes(model, 1, options)
        self.observation_space = self._episodes.observation_space
        self.action_space = self._episodes.action_space
        super().reset(seed=options.get("seed"))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        self._episodes.reset()
        return {name: values[0, ...] for name, values in self._episodes.observe().items()}, {}

    def step(self, action: Values) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        if self._episodes.have_ended[0]:
            raise gymnasium.error.ResetNeeded("the episode has ended")
        flat = self.model.actions.flatten(action)[None]
        seen, reward, terminated, truncated, illegal = self._episodes.step(flat, self.np_random)
        own = {name: values[0, ...] for name, values in seen.items()}
        return own, float(reward[0]), bool(terminated[0]), bool(truncated[0]), {"illegal": bool(illegal[0])}
