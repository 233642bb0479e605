"""What planners report."""

from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral
from typing import Any

from gradplan import _core
from gradplan.errors import UsageError
from gradplan.layout import Arrays, Flat
from gradplan.model import Model
from gradplan.reports import framed, is_in_notebook


def episode_count(episodes: object) -> int:
    if not isinstance(episodes, Integral) or not 0 <= int(episodes) < 2**31:
        raise UsageError(f"'episodes' is a whole number from 0 to 2**31 - 1, and not {episodes!r}")
    return int(episodes)


@dataclass(frozen=True)
class Progress:
    """How far one budget has got. `spent` is its share that has passed."""

    step: int
    epochs: int
    seconds: float
    best_return: float
    spent: float

    @classmethod
    def _of(cls, core: Any) -> "Progress":
        return cls(core.step, core.epochs, core.seconds, core.best_return, core.spent)


@dataclass(frozen=True)
class Statistics:
    """How a planner worked, and why it stopped: `converged`, `stalled`, `budget` or `interrupted`."""

    status: str
    method: str
    residual: float | None
    device: str
    precision: str
    plans: int
    samples: int
    epochs: int
    compile_seconds: float
    optimize_seconds: float

    def _summary(self) -> str:
        return f"{self.status}, by {self.method} on the {self.device}"

    @classmethod
    def _of(cls, core: Any) -> "Statistics":
        return cls(
            core.status.name,
            core.method,
            core.residual,
            core.device.name,
            core.precision.name,
            core.plans,
            core.samples,
            core.epochs,
            core.compile_seconds,
            core.optimize_seconds,
        )


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """Arrays whose first axis is the step. Each state is the one before its action."""

    states: Arrays
    actions: Arrays
    rewards: Flat
    final_state: Arrays

    def __repr__(self) -> str:
        return f"<Trajectory: {len(self.rewards)} steps of {', '.join([*self.states, *self.actions])}>"

    @classmethod
    def _of(cls, core: Any, model: Model) -> "Trajectory":
        rewards, final_state = core.rewards(), core.final_state()
        return cls(
            model.states.unflatten(core.states().reshape(len(rewards), model.states.size)),
            model.actions.unflatten(core.actions().reshape(len(rewards), model.actions.size)),
            rewards,
            model.states.unflatten(final_state) if len(final_state) else {},
        )


@dataclass(frozen=True, eq=False)
class ExpectedPlan:
    """What a decision expects to follow, and the constraints that this breaks."""

    step: int
    trajectory: Trajectory
    broken: list[str]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The discounted return in the exact model. `trajectory` is the first episode, unless that is huge."""

    mean: float
    stderr: float
    episodes: int
    precondition_violations: int
    invariant_violations: int
    broken: list[str] = field(repr=False)
    trajectory: Trajectory | None = field(repr=False)
    # A page of HTML, in a notebook or on request.
    report: str | None = field(repr=False)

    def _repr_html_(self) -> str | None:
        return framed(self.report)

    @classmethod
    def _played(
        cls, play: Callable[[Any], Any], model: Model, episodes: int, report: bool | None, notes: Any
    ) -> "Evaluation":
        """`play` gets the options, and may complete the page's notes."""
        reports = is_in_notebook() if report is None else report
        options = (
            _core.recording_for_page(model._core, notes.horizon) if reports else _core.EvaluationOptions()
        )
        options.episodes = episode_count(episodes)
        core = play(options)
        return cls._of(core, model, _core.run_page(model._core, core, notes) if reports else None)

    @classmethod
    def _of(cls, core: Any, model: Model, report: str | None = None) -> "Evaluation":
        trajectory = next((Trajectory._of(each, model) for each in core.trajectories), None)
        return cls(
            core.mean,
            core.standard_error,
            core.episodes,
            core.precondition_violations,
            core.invariant_violations,
            core.broken(),
            trajectory,
            report,
        )
