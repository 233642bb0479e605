"""Pages, and how a notebook shows them."""

import html
import sys


def is_in_notebook() -> bool:
    return "ipykernel" in sys.modules


def framed(page: str | None) -> str | None:
    """In a frame of its own, so that its styles and the notebook's stay apart."""
    style = "width: 100%; height: 720px; border: 0"
    return page and f'<div><iframe sandbox style="{style}" srcdoc="{html.escape(page)}"></iframe></div>'
