"""Batches of rollouts, exact or relaxed, with gradients."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gradplan import _core
from gradplan.errors import InputError, UsageError
from gradplan.layout import Flat, Layout, Values
from gradplan.model import Model, core_of
from gradplan.options import ExecutionOptions, execution


@dataclass(frozen=True)
class Relaxation:
    """How discrete parts are smoothed. Bools become probabilities, and ints reals."""

    # Of the sigmoids that replace comparisons of reals.
    sharpness: float = 3
    # From 0 to 1: how much of the exact value of a comparison, and of a discrete draw, is taken.
    hardness: float = 0
    sampling: float = 0


@dataclass(frozen=True, eq=False, repr=False)
class Rollouts:
    """Arrays whose axes are the rollout, the step and the flat position. What was not asked for is None."""

    returns: Flat
    # The steps taken, whether a termination was met, and the steps that were illegal or broke an invariant.
    steps: NDArray[np.int32]
    terminated: NDArray[np.bool_]
    illegal: NDArray[np.int32]
    broken: NDArray[np.int32]
    rewards: Flat | None
    # After each step.
    states: Flat | None
    observations: Flat | None
    # Of each return, or of what the seeds stand for.
    action_gradients: Flat | None
    start_gradients: Flat | None
    # By each of the batch's `non_fluents`: at each step, and as one constant for the whole rollout.
    series_gradients: Flat | None
    non_fluent_gradients: Flat | None

    def __repr__(self) -> str:
        return f"<Rollouts: {len(self.returns)}, with a mean return of {self.returns.mean():.6g}>"


def _spread(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Flat:
    try:
        return np.ascontiguousarray(np.broadcast_to(np.asarray(values, dtype=np.float64), shape))
    except ValueError:
        raise InputError(f"'{name}' needs numbers that broadcast to the shape {shape}") from None


def _first_steps(steps: ArrayLike, count: int) -> NDArray[np.int32]:
    given = _spread("first_steps", steps, (count,))
    if not np.all((given == np.floor(given)) & (np.abs(given) < 2**31)):
        raise InputError("'first_steps' needs whole numbers")
    return given.astype(np.int32)


def _relaxation(relax: object) -> object:
    if not isinstance(relax, bool | np.bool_ | Relaxation):
        raise UsageError(f"'relax' is a bool or a Relaxation, and not {relax!r}")
    if not relax:
        return None
    chosen = relax if isinstance(relax, Relaxation) else Relaxation()
    return _core.Relaxation(chosen.sharpness, chosen.hardness, chosen.sampling)


def _seeds(layout: Layout, seeds: Values | None, batch: tuple[int, ...]) -> Flat | None:
    return None if seeds is None else layout.flatten(seeds, batch, missing=0)


class BatchSimulator:
    """The compiled simulator. It takes actions as they are, and counts those that are illegal."""

    def __init__(self, model: Model, **options: Unpack[ExecutionOptions]) -> None:
        self.model = model
        self._core = _core.BatchSimulator.make(core_of(model), execution(options))

    def _batch_of(self, actions: Values) -> tuple[int, ...]:
        shapes = [np.shape(actions)] if not isinstance(actions, Mapping) else self._batched_shapes(actions)
        if not shapes or len(shapes[0]) < 2:
            raise InputError("the first two axes of the actions are the rollout and the step")
        return shapes[0][:2]

    def _batched_shapes(self, actions: Mapping[str, ArrayLike]) -> list[tuple[int, ...]]:
        """The other entries serve the whole batch."""
        layout = self.model.actions
        return [
            np.shape(each)
            for name, each in actions.items()
            if np.ndim(each) >= len(layout._fluent(name).shape) + 2
        ]

    def run(
        self,
        actions: Values,
        starts: Values | None = None,
        *,
        first_steps: ArrayLike | None = None,
        noise: int = 0,
        common_noise: bool = False,
        trajectories: bool = False,
        gradients: bool = False,
        relax: bool | Relaxation = False,
        non_fluents: Sequence[str] | Mapping[str, ArrayLike] = (),
        reward_seeds: ArrayLike | None = None,
        state_seeds: Values | None = None,
        observation_seeds: Values | None = None,
    ) -> Rollouts:
        """Rolls out each sequence of actions. The same `noise` gives the same draws.

        `non_fluents` are ground names that get gradients. A dict also gives each a number, or an array over
        steps, or over rollouts and steps. Seeds are the derivatives of your own function by the rewards,
        states or observations, and make the gradients that function's. Those past a termination are not read.
        """
        batch = count, horizon = self._batch_of(actions)
        model = self.model
        if isinstance(non_fluents, str):
            raise UsageError("'non_fluents' is a list of names, or a dict")
        if not 0 <= noise < 2**32:
            raise UsageError("'noise' must be from 0 to 2**32 - 1")
        values = None
        if isinstance(non_fluents, Mapping) and non_fluents:
            values = np.stack([_spread(name, each, batch) for name, each in non_fluents.items()], axis=-1)
        # Even seeds for a vector of no size stand for a function of the caller's.
        if reward_seeds is None and (state_seeds is not None or observation_seeds is not None):
            reward_seeds = 0
        returns, steps, terminated, *rest = self._core.run(
            _core.RolloutBatch(
                count,
                horizon,
                noise,
                bool(common_noise),
                bool(trajectories),
                bool(gradients),
                _relaxation(relax),
            ),
            model.actions.flatten(actions, batch),
            None if starts is None else model.states.flatten(starts, (count,)),
            None if first_steps is None else _first_steps(first_steps, count),
            [model._core.index(_core.Vector.non_fluent, name) for name in non_fluents],
            values,
            None if reward_seeds is None else _spread("reward_seeds", reward_seeds, batch),
            _seeds(model.states, state_seeds, batch),
            _seeds(model.observations, observation_seeds, batch),
        )
        return Rollouts(returns, steps, terminated.view(bool), *rest)
