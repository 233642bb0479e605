"""Between dicts of arrays, one for each fluent, and flat vectors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gradplan.errors import InputError

Flat: TypeAlias = NDArray[np.float64]
Arrays: TypeAlias = dict[str, NDArray[Any]]
Values: TypeAlias = Mapping[str, ArrayLike] | ArrayLike

_DTYPES: dict[str, type] = {"bool": np.bool_, "int": np.int64, "real": np.float64, "object": np.int64}


@dataclass(frozen=True)
class Fluent:
    """A fluent's place in a flat vector. `axes` has each parameter's objects, and `values` an enum's."""

    name: str
    place: slice
    shape: tuple[int, ...]
    dtype: type
    axes: tuple[tuple[str, ...], ...]
    values: tuple[str, ...]


def to_numbers(name: str, value: ArrayLike, values: Sequence[str]) -> NDArray[Any]:
    """Names of enum values and objects become their indices."""
    array = np.asarray(value)
    if array.dtype == object:
        array = np.array(array.tolist())
    if array.dtype.kind in "biuf":
        return array
    indices = {each.removeprefix("@"): index for index, each in enumerate(values)}
    try:
        return np.array([indices[str(each).removeprefix("@")] for each in array.flat]).reshape(array.shape)
    except KeyError as unknown:
        wanted = f"one of {', '.join(values)}" if values else "a number"
        raise InputError(f"'{name}' takes {wanted}, and not {unknown}") from None


class Layout:
    """The state, action or observation of a model. Enums and objects are held as their indices."""

    def __init__(self, model: Any, vector: Any, default: Flat) -> None:
        self._model, self._vector, self._default = model, vector, default
        self.size: int = len(default)
        self.names: list[str] = [model.name(vector, index) for index in range(self.size)]
        self.fluents: dict[str, Fluent] = {}
        arguments: dict[str, list[list[str]]] = {}
        for ground in self.names:
            name, _, objects = ground.partition("(")
            arguments.setdefault(name, []).append(objects[:-1].split(",") if objects else [])
        first = 0
        for name, rows in arguments.items():
            axes = tuple(tuple(dict.fromkeys(column)) for column in zip(*rows, strict=True))
            dtype, values = _DTYPES[model.kind(vector, first).name], tuple(model.value_names(vector, first))
            self.fluents[name] = Fluent(
                name, slice(first, first + len(rows)), tuple(map(len, axes)), dtype, axes, values
            )
            first += len(rows)
        self._grounds: dict[str, Fluent] = {}

    def __repr__(self) -> str:
        return f"Layout({', '.join(f'{each.name}: {each.shape}' for each in self.fluents.values())})"

    def index(self, name: str) -> int:
        """The position of a ground name such as `flow(a,b)`, or of pyRDDLGym's `flow___a__b`."""
        return int(self._model.index(self._vector, name))

    def _fluent(self, name: str) -> Fluent:
        if name in self.fluents:
            return self.fluents[name]
        if name not in self._grounds:
            index = self.index(name)
            whole = self.fluents[self.names[index].partition("(")[0]]
            self._grounds[name] = Fluent(name, slice(index, index + 1), (), whole.dtype, (), whole.values)
        return self._grounds[name]

    def flatten(self, values: Values, batch: tuple[int, ...] = (), missing: float | None = None) -> Flat:
        """An array of shape `(*batch, size)`. What a dict lacks is `missing`, or else initial or default."""
        if not isinstance(values, Mapping):
            array = np.ascontiguousarray(values, dtype=np.float64)
            if array.shape != (*batch, self.size):
                raise InputError(f"a flat array needs the shape {(*batch, self.size)}, and has {array.shape}")
            return array
        flat = np.empty((*batch, self.size))
        flat[...] = self._default if missing is None else missing
        for name, value in values.items():
            fluent = self._fluent(name)
            array = to_numbers(name, value, fluent.values)
            shape = batch + fluent.shape
            if array.shape == shape:
                flat[..., fluent.place] = array.reshape(*batch, math.prod(fluent.shape))
            elif array.size == 1 or array.shape == fluent.shape:
                flat[..., fluent.place] = array.ravel()
            else:
                raise InputError(f"'{name}' needs the shape {shape}, and has {array.shape}")
        return flat

    def unflatten(self, flat: Flat, typed: bool = True) -> Arrays:
        """A dict from an array whose last axis is flat. Turn `typed` off for slopes and relaxed values."""
        batch = flat.shape[:-1]
        if flat.shape[-1] != self.size:
            raise InputError(f"a flat array needs a last axis of {self.size}, and has the shape {flat.shape}")
        return {
            name: flat[..., each.place]
            .reshape(batch + each.shape)
            .astype(each.dtype if typed else np.float64, copy=False)
            for name, each in self.fluents.items()
        }
