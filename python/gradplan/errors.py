"""Exceptions and warnings."""

import inspect
import os
import re
import warnings


class Error(Exception):
    """What gradplan raises. A message about a file quotes its line, with a caret."""

    def __init__(self, message: str) -> None:
        super().__init__(message)
        place = re.match(r"(.+?):(\d+):(\d+): ", message)
        self.file: str | None = place[1] if place else None
        self.line: int | None = int(place[2]) if place else None
        self.column: int | None = int(place[3]) if place else None


class UsageError(Error, ValueError):
    """Options or arguments that make no sense."""


class InputError(Error, ValueError):
    """RDDL, a file, a state or an action that is wrong."""


class InfeasibleError(Error):
    """No legal action was found."""


class ResourceError(Error):
    """A device, memory or a stated limit."""


class PlanningWarning(UserWarning):
    """A poor result, a doubtful model, or a device that was not used."""


# In the order of the C++ Error::Kind.
KINDS = (Error, UsageError, InputError, InfeasibleError, ResourceError)


def warn(message: str) -> None:
    """Warns at the user's line, however deep in the package it is called."""
    folder = os.path.dirname(__file__)
    frame, level = inspect.currentframe(), 1
    while frame and os.path.dirname(frame.f_code.co_filename) == folder:
        frame, level = frame.f_back, level + 1
    warnings.warn(message.removeprefix("warning: "), PlanningWarning, stacklevel=level)
