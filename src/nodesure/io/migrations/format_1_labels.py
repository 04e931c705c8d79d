"""Format 1's classifier as format 2's."""

from collections.abc import Callable

from nodesure.io.migrations.saved import Saved

RULES: dict[str, Callable[[Saved], Saved]] = {}
