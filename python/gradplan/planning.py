"""Planning in one call."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Unpack

from gradplan import _core
from gradplan.errors import KINDS, Error, UsageError, warn
from gradplan.model import File, Model, model_of
from gradplan.options import Options, plan_options
from gradplan.planner import Planner, Policy
from gradplan.progress import ProgressLine
from gradplan.results import Evaluation, Statistics, episode_count


@dataclass(frozen=True, eq=False, repr=False)
class Result(Evaluation):
    """An evaluation, with how it was planned. An online planner leaves no `policy`."""

    statistics: Statistics
    policy: Policy | None

    def __repr__(self) -> str:
        spread = f" ± {self.stderr:.2g} over {self.episodes} episodes" if self.episodes > 1 else ""
        broken = self.precondition_violations + self.invariant_violations
        faults = f"; {broken} steps broke a constraint" if broken else ""
        return f"<Result: return {self.mean:.6g}{spread}; {self.statistics._summary()}{faults}>"


def plan(
    *problem: Model | File | int, episodes: int = 0, report: bool | None = None, **options: Unpack[Options]
) -> Result:
    """Plans and scores a model, or what `Model` would load. Offline, Ctrl-C gives the best so far."""
    episodes, progress = episode_count(episodes), options.get("progress")
    if report and not callable(progress) and not ProgressLine.wanted(progress):
        options["progress"] = lambda _: None  # A planner that is not listened to has no learning curve.
    planner = Planner(model_of(problem), **options)
    policy = None
    if planner._is_offline:
        try:
            planner.improve()
        except KeyboardInterrupt:
            warn("planning was interrupted, so this is the best result so far")
        policy = planner.policy()
    try:
        evaluation = planner.evaluate(episodes, report=report)
    except KeyboardInterrupt:
        if policy is None:
            raise
        warn("scoring was interrupted, so the return is that of one episode")
        evaluation = planner.evaluate(1, report=report)
    return Result(**vars(evaluation), statistics=planner.statistics, policy=policy)


def plan_many(
    problems: Iterable[Model | File | Sequence[File | int]],
    *,
    episodes: int = 0,
    workers: int = 0,
    **options: Unpack[Options],
) -> list[Result | Error]:
    """As `plan` for each problem, side by side. One that fails has its error in its place, with a warning.

    After Ctrl-C, those under way have their best so far, and those that have not begun have an error.
    """
    episodes, progress = episode_count(episodes), options.get("progress")
    if isinstance(problems, str | Model) or callable(progress):
        raise UsageError("plan_many takes a list of problems, and its progress is a bool")
    made, line = plan_options(options), ProgressLine.wanted(progress)
    results: list[Result | Error] = []
    loaded: list[tuple[int, Model]] = []
    for problem in problems:
        try:
            loaded.append(
                (
                    len(results),
                    model_of([problem] if isinstance(problem, Model | str | os.PathLike) else problem),
                )
            )
            results.append(Error("planning was interrupted before this problem's turn"))
        except Error as error:
            results.append(error)
    solved: list[Any] = []
    failed: list[Any] = []

    def show() -> None:
        if line:
            line.count(len(solved) + len(failed), len(loaded))

    try:
        _core.plan_many([model._core for _, model in loaded], made, episodes, workers, solved, failed, show)
    except KeyboardInterrupt:
        warn("planning was interrupted, so these are the best results so far")
    finally:
        if line:
            line.clear()
    for index, kind, message in failed:
        results[loaded[index][0]] = KINDS[kind](message)
    for index, evaluation, statistics, policy in solved:
        place, model = loaded[index]
        results[place] = Result(
            **vars(Evaluation._of(evaluation, model)),
            statistics=Statistics._of(statistics),
            policy=policy and Policy(policy, model),
        )
    if errors := [result for result in results if isinstance(result, Error)]:
        warn(f"{len(errors)} of {len(results)} problems have an error for a result, first: {errors[0]}")
    return results
