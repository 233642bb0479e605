"""A line of progress on stderr."""

import sys
import time

from gradplan.reports import is_in_notebook
from gradplan.results import Progress

_SECONDS_BETWEEN = 0.25


class ProgressLine:
    """It appears only once a call has lasted a while, so quick decisions stay silent."""

    def __init__(self) -> None:
        self._due: float | None = None
        self._width = 0

    @classmethod
    def wanted(cls, progress: bool | None) -> "ProgressLine | None":
        is_watched = (sys.stderr is not None and sys.stderr.isatty()) or is_in_notebook()
        return cls() if progress or (progress is None and is_watched) else None

    def __call__(self, progress: Progress) -> None:
        if self._is_due():
            text = f"step {progress.step}: {progress.spent:4.0%}, {progress.epochs:,} epochs"
            self._draw(f"{text}, best return {progress.best_return:.6g}")

    def count(self, done: int, wanted: int) -> None:
        if self._is_due():
            self._draw(f"{done:,} of {wanted:,} problems")

    def _is_due(self) -> bool:
        now = time.monotonic()
        is_due = self._due is not None and now >= self._due
        if is_due or self._due is None:
            self._due = now + _SECONDS_BETWEEN
        return is_due

    def _draw(self, text: str) -> None:
        print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
        self._width = len(text)

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
        self._due, self._width = None, 0
