"""A checked RDDL problem."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from gradplan import _core
from gradplan.errors import InputError, UsageError
from gradplan.layout import Arrays, Flat, Layout, Values, to_numbers

File: TypeAlias = str | os.PathLike[str]
# Each file's name and text.
Sources: TypeAlias = tuple[tuple[bytes, bytes], ...]
_NON_FLUENT = _core.Vector.non_fluent


def _problem_folders() -> list[Path]:
    """The examples, and the problems that this Python can import, even if its environment is not active."""
    folders = [Path(__file__).with_name("rddl")]
    for package, part in (("rddlrepository", "archive"), ("rddlgym", "files")):
        if (spec := importlib.util.find_spec(package)) and spec.origin:
            folders.append(Path(spec.origin).with_name(part))
    return folders


def _parse(sources: Sources, instance: str) -> Any:
    return _core.Model.parse([_core.Source(*source) for source in sources], instance)


def _restore(
    sources: Sources, instance: str, non_fluents: dict[int, float], series: list[Any], state: ArrayLike
) -> "Model":
    core = _parse(sources, instance).with_non_fluents(
        [_core.NonFluentValue(*each) for each in non_fluents.items()]
    )
    core = core.with_series([_core.NonFluentSeries(*each) for each in series]).with_initial_state(state)
    return Model._of(core, sources, frozenset(non_fluents))


class Model:
    """A problem. It never changes, and it pickles with its text."""

    def __init__(self, *problem: File | int, instance: str = "") -> None:
        """From files, an example's name, or an id and a number, as in `Model("Reservoir_ippc2023", 1)`."""
        words = [os.fspath(word) if isinstance(word, os.PathLike) else str(word) for word in problem]
        files = _core.find_problem(words, _problem_folders())
        self._sources: Sources = tuple((os.fsencode(file), _core.Source.read(file).text) for file in files)
        self._core = _parse(self._sources, instance)
        # The non-fluents that may differ from the text.
        self._changed: frozenset[int] = frozenset()
        self._core.warn()

    @classmethod
    def parse(cls, *texts: str, instance: str = "") -> "Model":
        """From RDDL text."""
        sources = tuple((f"<text {number}>".encode(), text.encode()) for number, text in enumerate(texts, 1))
        model = cls._of(_parse(sources, instance), sources, frozenset())
        model._core.warn()
        return model

    @classmethod
    def _of(cls, core: Any, sources: Sources, changed: frozenset[int]) -> "Model":
        model = cls.__new__(cls)
        model._core, model._sources, model._changed = core, sources, changed
        return model

    def _with(self, core: Any) -> "Model":
        """Layouts that are made already are shared, since each takes a pass over all ground names."""
        model = self.__new__(type(self))
        vars(model).update(vars(self), _core=core)
        return model

    def __reduce__(self) -> tuple[Any, ...]:
        non_fluents = {index: self._core.non_fluent(index) for index in self._changed}
        series = [(each.index, each.values, each.first_step, each.is_endless) for each in self._core.series()]
        return _restore, (self._sources, self.instance, non_fluents, series, self._core.initial_state())

    def __repr__(self) -> str:
        sizes = f"{self.states.size} states, {self.actions.size} actions, horizon {self.horizon}"
        return f"<Model {self.instance} of {self.domain}: {sizes}>"

    @property
    def domain(self) -> str:
        return str(self._core.domain_name)

    @property
    def instance(self) -> str:
        return str(self._core.instance_name)

    @property
    def horizon(self) -> int | None:
        horizon: int | None = self._core.horizon
        return horizon

    @property
    def discount(self) -> float:
        return float(self._core.discount)

    @cached_property
    def states(self) -> Layout:
        return Layout(self._core, _core.Vector.state, self._core.initial_state())

    @cached_property
    def actions(self) -> Layout:
        return Layout(self._core, _core.Vector.action, self._core.default_action())

    @cached_property
    def observations(self) -> Layout:
        return Layout(
            self._core, _core.Vector.observation, np.zeros(self._core.size(_core.Vector.observation))
        )

    @property
    def initial_state(self) -> Arrays:
        return self.states.unflatten(self._core.initial_state())

    @property
    def default_action(self) -> Arrays:
        return self.actions.unflatten(self._core.default_action())

    @property
    def action_bounds(self) -> Flat:
        """For each flat position, the lower and the upper bound that hold in every state."""
        bounds: Flat = _core.action_bounds(self._core)
        return bounds.reshape(-1, 2)

    def non_fluent(self, name: str) -> float:
        """The value of a ground non-fluent."""
        return float(self._core.non_fluent(self._core.index(_NON_FLUENT, name)))

    def with_non_fluents(self, values: Mapping[str, float | str]) -> "Model":
        """With other values for these ground non-fluents."""
        changes = {}
        for name, value in values.items():
            index = self._core.index(_NON_FLUENT, name)
            changes[index] = float(to_numbers(name, value, self._core.value_names(_NON_FLUENT, index)))
        core = self._core.with_non_fluents([_core.NonFluentValue(*each) for each in changes.items()])
        model = self._with(core)
        model._changed = self._changed.union(changes)
        return model

    def with_initial_state(self, state: Values) -> "Model":
        model = self._with(self._core.with_initial_state(self.states.flatten(state)))
        del model.states  # It fills in the earlier initial state.
        return model

    def with_series(self, series: Mapping[str, ArrayLike] | File) -> "Model":
        """With real non-fluents that change with the step: values by ground name, or a CSV file."""
        if not isinstance(series, Mapping):
            return self._with(self._core.with_series(self._core.read_series(_core.Source.read(series))))
        given = [
            _core.NonFluentSeries(index, values.tolist(), 0, False) for index, values in self._indexed(series)
        ]
        return self._with(self._core.with_series(given))

    def _indexed(self, series: Mapping[str, ArrayLike]) -> Sequence[tuple[int, Any]]:
        arrays = {name: np.ascontiguousarray(values, dtype=np.float64) for name, values in series.items()}
        for name, array in arrays.items():
            if array.ndim != 1:
                raise InputError(
                    f"the series '{name}' needs one value for each step, and has the shape {array.shape}"
                )
        return [(self._core.index(_NON_FLUENT, name), array) for name, array in arrays.items()]


def core_of(model: Model) -> Any:
    if not isinstance(model, Model):
        raise TypeError(f"a gradplan.Model is needed, and not {model!r}")
    return model._core


def model_of(problem: Sequence[Model | File | int]) -> Model:
    """A model, or what `Model` would load."""
    words = [each for each in problem if not isinstance(each, Model)]
    if len(words) < len(problem) and len(problem) > 1:
        raise UsageError("a model is a whole problem, so it comes alone")
    return problem[0] if problem and isinstance(problem[0], Model) else Model(*words)
