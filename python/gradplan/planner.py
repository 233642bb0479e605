"""Planners, and the policies that they find."""

import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from gradplan import _core
from gradplan.errors import InputError, UsageError
from gradplan.layout import Arrays, Flat, Layout, Values
from gradplan.model import File, Model, core_of
from gradplan.options import Options, budget, plan_options
from gradplan.progress import ProgressLine
from gradplan.results import Evaluation, ExpectedPlan, Progress, Statistics, Trajectory

_LONGEST_CURVE = 2000


class _Actor:
    def __init__(self, core: Any, model: Model) -> None:
        self._core = core
        self._take(model)

    def _take(self, model: Model) -> None:
        self._model, self._actions = model, model.actions
        self._series = {each.index for each in model._core.series()}
        self._input = model.observations if self._core.input() == _core.Vector.observation else model.states

    @property
    def model(self) -> Model:
        """As it is now, with its forecasts."""
        return self._model._with(self._core.model())

    @property
    def input(self) -> Layout:
        """What `act` reads: on a POMDP, the observation for a network or online, and otherwise the state."""
        return self._input

    def _decide(self, step: int, flat: Flat) -> Any:
        return self._core.act(step, flat)

    @overload
    def act(self, step: int, state: Mapping[str, ArrayLike]) -> Arrays: ...
    @overload
    def act(self, step: int, state: ArrayLike) -> Flat: ...
    def act(self, step: int, state: Values) -> Arrays | Flat:
        """A legal action: a dict for a dict, and otherwise flat. Step 0 begins an episode."""
        action: Flat = self._decide(step, self._input.flatten(state))
        return self._actions.unflatten(action) if isinstance(state, Mapping) else action

    def expected_plan(self) -> ExpectedPlan:
        """What the latest `act` expects."""
        plan = self._core.expected_plan()
        return ExpectedPlan(plan.step, Trajectory._of(plan.trajectory, self._model), plan.broken())

    def update(self, model: Model) -> None:
        """Goes on with a model that has other non-fluents."""
        self._core.update(core_of(model))
        self._take(model)

    def forecast(self, step: int, series: Mapping[str, ArrayLike]) -> None:
        """Gives some of the model's series new values, from this step on."""
        forecasts = self._model._indexed(series)
        # So that a wrong one leaves all as they were.
        for name, (index, values) in zip(series, forecasts, strict=True):
            if index not in self._series:
                raise UsageError(f"'{name}' is not among the model's series")
            if not values.size or not np.isfinite(values).all():
                raise InputError(f"the series '{name}' needs one or more finite values")
        for index, values in forecasts:
            self._core.forecast(step, index, values)


def _restore_policy(model: Model, text: bytes) -> "Policy":
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "policy")
        file.write_bytes(text)
        return Policy.load(model, file)


class Policy(_Actor):
    """A finished plan, network or value function. It needs no compiler, and pickles with its model."""

    @classmethod
    def load(cls, model: Model, file: File) -> "Policy":
        return cls(_core.Policy.load(core_of(model), file), model)

    def save(self, file: File) -> None:
        self._core.save(file)

    def __reduce__(self) -> tuple[Any, ...]:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "policy")
            self.save(file)
            return _restore_policy, (self.model, file.read_bytes())

    def __repr__(self) -> str:
        return f"<Policy: a {self.kind} for {self.horizon} steps of {self._model.instance}>"

    @property
    def kind(self) -> str:
        return str(self._core.kind().name)

    @property
    def horizon(self) -> int:
        return int(self._core.horizon())

    def evaluate(self, episodes: int = 0, seed: int = 0, *, report: bool | None = None) -> Evaluation:
        """Plays episodes in the exact model: by default one, or several if it has noise."""
        notes = _core.RunNotes()
        notes.subtitle, notes.horizon = f"a {self.kind}", self.horizon
        return Evaluation._played(
            lambda options: self._core.evaluate(options, seed), self.model, episodes, report, notes
        )


class Planner(_Actor):
    """Finds a plan or a policy, or decides at every step. Ctrl-C ends a call, and keeps the best so far."""

    def __init__(self, model: Model, **options: Unpack[Options]) -> None:
        made = plan_options(options)
        self._budget, self._is_offline = made.budget, made.mode == _core.Mode.offline
        progress = options.get("progress")
        self._line = None if callable(progress) else ProgressLine.wanted(progress)
        self._show = progress if callable(progress) else self._line
        self._horizon = made.horizon
        # For the report's learning curve, thinned out as it grows.
        self._curve: list[Any] | None = [] if self._is_offline and self._show is not None else None
        # The garbage collector cannot see what C++ holds, so that must not lead back here.
        planner = weakref.proxy(self)
        listener = None if self._show is None else lambda core: planner._hear(core)
        super().__init__(_core.Planner.make(core_of(model), made, listener), model)

    def __repr__(self) -> str:
        return f"<Planner of {self._model.instance}>"

    def _hear(self, core: Any) -> None:
        if self._curve is not None:
            if len(self._curve) >= _LONGEST_CURVE:
                del self._curve[1::2]
            self._curve.append(core)
        if self._show is not None:
            self._show(Progress._of(core))

    def _shown(self, call: Any, *arguments: object) -> Any:
        try:
            return call(*arguments)
        finally:
            if self._line:
                self._line.clear()

    def _decide(self, step: int, flat: Flat) -> Any:
        return self._shown(self._core.act, step, flat)

    def improve(self, *, time: float | None = None, epochs: int | None = None) -> Progress:
        """Spends a budget on the plan or policy; with none, that of the options."""
        if self._curve:
            self._curve.clear()
        given = self._budget if time is None and epochs is None else budget(time, epochs)
        return Progress._of(self._shown(self._core.improve, given))

    def evaluate(self, episodes: int = 0, *, report: bool | None = None) -> Evaluation:
        """Plays episodes in the exact model, on noise that planning never sees."""
        notes = _core.RunNotes()
        notes.horizon = self._horizon

        def play(options: Any) -> Any:
            core = self._shown(self._core.evaluate, options)
            notes.statistics = self._core.statistics()
            notes.subtitle = Statistics._of(notes.statistics)._summary()
            if self._curve:
                notes.set_curve(self._curve)
            return core

        return Evaluation._played(play, self.model, episodes, report, notes)

    def policy(self) -> Policy:
        """The best offline plan, network or value function so far."""
        return Policy(self._core.policy(), self._model)

    @property
    def statistics(self) -> Statistics:
        return Statistics._of(self._core.statistics())

    def cancel(self) -> None:
        """From another thread, ends the planning that is under way, or else the next."""
        self._core.cancel()
