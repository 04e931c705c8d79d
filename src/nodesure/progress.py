"""How a long job tells its caller what it is doing. The library itself never prints."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from nodesure.graph import Graph

Item = TypeVar("Item")


class Progress:
    """Hears nothing. Subclass it to show a job's progress."""

    def read(self, graph: "Graph", columns: dict[str, str]) -> None:
        """The graph that the job is about to use, and how it takes each column."""

    def notice(self, message: str) -> None:
        """Something that the user should know now."""

    def expect(self, seconds: float) -> None:
        """A long job will take about this much more time, its saving included."""

    def advance(self, stage: str, done: int, total: int) -> None:
        """`done` of the stage's `total` steps have finished."""

    def track(self, stage: str, items: Iterable[Item], total: int) -> Iterator[Item]:
        """Yield `items`, reporting each as one step of the stage."""
        self.advance(stage, 0, total)
        for done, item in enumerate(items, start=1):
            yield item
            self.advance(stage, done, total)


SILENT = Progress()
