"""Planning in one call."""

from dataclasses import dataclass
from typing import Unpack

from gradplan.errors import UsageError, warn
from gradplan.model import File, Model
from gradplan.options import Options
from gradplan.planner import Planner, Policy
from gradplan.results import Evaluation, Statistics


@dataclass(frozen=True, eq=False, repr=False)
class Result(Evaluation):
    """An evaluation, with how it was planned. An online planner leaves no `policy`."""

    statistics: Statistics
    policy: Policy | None

    def __repr__(self) -> str:
        spread = f" ± {self.stderr:.2g} over {self.episodes} episodes" if self.episodes > 1 else ""
        broken = self.precondition_violations + self.invariant_violations
        how = f"{self.statistics.status}, by {self.statistics.method} on the {self.statistics.device}"
        faults = f"; {broken} steps broke a constraint" if broken else ""
        return f"<Result: return {self.mean:.6g}{spread}; {how}{faults}>"


def plan(*problem: Model | File | int, episodes: int = 0, **options: Unpack[Options]) -> Result:
    """Plans and scores a model, or what `Model` would load. Offline, Ctrl-C gives the best so far."""
    words = [each for each in problem if not isinstance(each, Model)]
    if len(words) < len(problem) and len(problem) > 1:
        raise UsageError("a model is a whole problem, so it comes alone")
    planner = Planner(problem[0] if problem and isinstance(problem[0], Model) else Model(*words), **options)
    policy = None
    if planner._is_offline:
        try:
            planner.improve()
        except KeyboardInterrupt:
            warn("planning was interrupted, so this is the best result so far")
        policy = planner.policy()
    evaluation = planner.evaluate(episodes)
    return Result(**vars(evaluation), statistics=planner.statistics, policy=policy)
