"""Batches of rollouts in the exact model, with gradients."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gradplan import _core
from gradplan.errors import InputError
from gradplan.layout import Flat, Values
from gradplan.model import Model
from gradplan.options import ExecutionOptions, execution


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
    # Of each return.
    action_gradients: Flat | None
    start_gradients: Flat | None

    def __repr__(self) -> str:
        return f"<Rollouts: {len(self.returns)}, with a mean return of {self.returns.mean():.6g}>"


class BatchSimulator:
    """The compiled simulator. It takes actions as they are, and counts those that are illegal."""

    def __init__(self, model: Model, **options: Unpack[ExecutionOptions]) -> None:
        self.model = model
        self._core = _core.BatchSimulator.make(model._core, execution(options))

    def _batch_of(self, actions: Values) -> tuple[int, ...]:
        shapes = [
            np.shape(each)[:2] for each in (actions.values() if isinstance(actions, Mapping) else [actions])
        ]
        if not shapes or len(shapes[0]) < 2:
            raise InputError("the first two axes of the actions are the rollout and the step")
        return shapes[0]

    def run(
        self,
        actions: Values,
        starts: Values | None = None,
        *,
        first_steps: ArrayLike = 0,
        noise: int = 0,
        common_noise: bool = False,
        trajectories: bool = False,
        gradients: bool = False,
    ) -> Rollouts:
        """Rolls out each sequence of actions. The same `noise` gives the same draws."""
        count, horizon = self._batch_of(actions)
        model = self.model
        arrays = self._core.run(
            _core.RolloutBatch(count, horizon, noise, common_noise, trajectories, gradients),
            model.actions.flatten(actions, (count, horizon)),
            np.empty(0) if starts is None else model.states.flatten(starts, (count,)),
            np.full(count, first_steps, dtype=np.int32),
        )

        def shaped(name: str, is_wanted: bool, *shape: int) -> Any:
            return arrays[name].reshape(count, *shape) if is_wanted else None

        return Rollouts(
            arrays["returns"],
            arrays["steps"],
            arrays["terminated"].astype(bool),
            arrays["illegal"],
            arrays["broken"],
            shaped("rewards", trajectories, horizon),
            shaped("states", trajectories, horizon, model.states.size),
            shaped("observations", trajectories, horizon, model.observations.size),
            shaped("action_gradients", gradients, horizon, model.actions.size),
            shaped("start_gradients", gradients, model.states.size),
        )
