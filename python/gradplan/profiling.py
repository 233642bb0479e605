"""Timing a job on the CPU and the GPU."""

import json
from dataclasses import dataclass
from typing import Any, Unpack

from gradplan import _core
from gradplan.model import File, Model, model_of
from gradplan.options import Options, plan_options
from gradplan.reports import framed


@dataclass(frozen=True, eq=False, repr=False)
class Profile:
    """`data` is the document of `gradplan profile --json`, `text` its tables, and `report` its page."""

    data: dict[str, Any]
    text: str
    report: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str | None:
        return framed(self.report)


def profile(
    *problem: Model | File | int,
    quick: bool = False,
    sweep: bool = True,
    emit: bool = False,
    sample_time: float = 0.3,
    **options: Unpack[Options],
) -> Profile:
    """Times the kernels of the job that these options describe, on each device that there is."""
    wanted = _core.ProfileOptions(plan_options(options), sample_time, quick, sweep, emit)
    document, text, page = _core.profile(model_of(problem)._core, wanted)
    return Profile(json.loads(document), text, page)
