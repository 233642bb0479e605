"""Keyword options, which are those of the command line."""

import difflib
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypedDict

import numpy as np

from gradplan import _core
from gradplan.errors import UsageError
from gradplan.results import Progress

if TYPE_CHECKING:
    from gradplan.planner import Policy


class ExecutionOptions(TypedDict, total=False):
    device: Literal["auto", "cpu", "gpu", "reference"]
    precision: Literal["auto", "f32", "f64"]
    threads: int
    seed: int
    gpus: Sequence[int]


class Options(ExecutionOptions, total=False):
    mode: Literal["offline", "online", "hindsight"]
    policy: Literal["plan", "network", "value"]
    time: float | None
    epochs: int | None
    horizon: int
    planning_horizon: int
    receding: bool
    warm_start: bool
    plans: int
    samples: int
    batch_size: int
    optimizer: str | None
    learning_rate: float | None
    objective: str
    relax: bool
    ignore_invariants: bool
    confidence: float
    hidden: Sequence[int]
    activation: Literal["tanh", "relu", "elu"]
    window: int
    series_window: int
    tf32: bool
    bundle: str | os.PathLike[str]
    start: "Policy | None"
    progress: bool | Callable[[Progress], object] | None


_CHOICES = {
    "device": _core.DeviceKind,
    "precision": _core.Precision,
    "mode": _core.Mode,
    "policy": _core.PolicyKind,
    "activation": _core.Activation,
    "optimizer": _core.Optimizer,
}


def _choose(option: str, choices: Any, name: object) -> Any:
    if (choice := choices.__members__.get(str(name).lower())) is None:
        raise UsageError(f"{option} must be one of {', '.join(choices.__members__)}, and not {name!r}")
    return choice


def _convert(option: str, value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if option == "objective":
        kind, _, parameter = value.partition(":")
        return _core.Objective(_choose(option, _core.ObjectiveKind, kind), float(parameter or 0))
    return _choose(option, _CHOICES[option], value) if option in _CHOICES else value


def assign(options: Mapping[str, Any], known: frozenset[str], *parts: Any) -> None:
    """Gives each option to the first of `parts` that has a member of its name. None leaves the default."""
    for option, value in options.items():
        if option not in known:
            advice = "".join(
                f"; did you mean '{near}'?" for near in difflib.get_close_matches(option, known, 1)
            )
            raise TypeError(f"there is no option '{option}'{advice}")
        part = next((part for part in parts if hasattr(part, option)), None)
        if part is not None and value is not None:
            try:
                setattr(part, option, _convert(option, value))
            except UsageError:
                raise
            except (TypeError, AttributeError, ValueError):
                raise TypeError(f"the option '{option}' cannot be {value!r}") from None


def budget(time: float | None, epochs: int | None) -> Any:
    made = _core.Budget()
    assign({"time": time, "epochs": epochs}, Options.__optional_keys__, made)
    return made


def execution(options: ExecutionOptions) -> Any:
    made = _core.Execution()
    assign({"precision": "auto", **options}, ExecutionOptions.__optional_keys__, made)
    return made


def plan_options(options: Options) -> Any:
    made = _core.PlanOptions()
    made.execution.precision = _core.Precision.auto
    made.mode = _core.Mode.online if options.get("receding") else _core.Mode.offline
    assign(options, Options.__optional_keys__, made, made.execution, made.budget, made.network)
    if (start := options.get("start")) is not None:
        if not isinstance(getattr(start, "_core", None), _core.Policy):
            raise TypeError(f"the option 'start' is a Policy, as from Policy.load, and not {start!r}")
        start._core.give_to(made)
    return made
