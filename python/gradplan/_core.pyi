# The compiled module is private; the package's classes give its types.
from typing import Any

def __getattr__(name: str) -> Any: ...
