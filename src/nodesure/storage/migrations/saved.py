"""A dataclass as a file holds it, whether or not the class still exists."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Saved:
    kind: str  # the class's name
    fields: dict[str, Any]  # arrays, scalars, lists, dicts and other `Saved`
