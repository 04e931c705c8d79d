"""What was read, progress and notices."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich import progress as bars
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nodesure.progress import Progress
from nodesure.wording import counted, duration, listed, quoted

if TYPE_CHECKING:
    from nodesure.graph import Graph

LOG_EVERY = 15.0  # seconds between lines, where there is no terminal to draw a bar on


def plain(text: str, style: str = "") -> Text:
    """The user's text as neither markup nor terminal codes."""
    return Text("".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text), style)


def say(message: str, style: str = "") -> None:
    Console(stderr=True).print(plain(message, style), soft_wrap=True)


def kinds_of(graph: "Graph") -> dict[str, dict[str, int]]:
    """How many nodes or edges each type and batch has, the largest first."""
    counts = {
        "node_types": Counter(() if graph.types is None else graph.types.tolist()),
        "edge_types": Counter({k: m.nnz // 2 for k, m in (graph.relations or {}).items()}),
        "batches": Counter(() if graph.batches is None else graph.batches.tolist()),
    }
    return {key: dict(each.most_common()) for key, each in counts.items()}


def show_reading(graph: "Graph", columns: dict[str, str], console: Console) -> None:
    """`columns` says how each is read."""
    edges = counted(graph.n_edges, "weighted edge" if graph.weighted else "edge")
    features = counted(len(graph.columns), "feature column") if graph.columns else "no features"
    headline = (
        f"Read {graph.reading.source}: {counted(graph.n_nodes, 'node')}, {edges}, {features}."
    )
    console.print(plain(headline, "bold"), soft_wrap=True)
    facts = []
    if graph.arcs is not None:
        facts.append(f"Direction is kept, on {counted(graph.arcs.nnz, 'arc')} (see --undirected).")
    if graph.against is not None:
        negative = counted(graph.against.nnz // 2, "pair")
        facts.append(f"A negative weight speaks against sharing a cluster: {negative}.")
    for key, counts in kinds_of(graph).items():
        shown = [f"{quoted(name)} ({count:,})" for name, count in counts.items()]
        more = f" and {len(shown) - 8:,} more" if shown[8:] else ""
        facts += [f"{key.replace('_', ' ').capitalize()}: {', '.join(shown[:8])}{more}."] * bool(
            shown
        )
    for note in (*facts, *graph.reading.notes):
        console.print(plain(f"  {note}"), soft_wrap=True)
    alike = defaultdict(list)
    for name, reading in columns.items():
        alike[reading].append(name)
    table = Table("Columns", "Read as", box=None, padding=(0, 0, 0, 2))
    for reading, names in alike.items():
        table.add_row(plain(listed(names, 12 if len(names) <= 12 else 3)), plain(reading))
    if alike:
        console.print(table)


class _TimeLeft(bars.ProgressColumn):
    """By the steps of a stage that has some, else by what the whole job was expected to take."""

    due: float | None = None

    def render(self, task: bars.Task) -> Text:
        if task.total:
            left = task.time_remaining
            return Text(f"about {duration(left)} left in this stage" if left else "")
        if self.due is None:
            return Text("")
        left = self.due - time.monotonic()
        return Text(f"about {duration(left)} left in all" if left > 0 else "longer than expected")


class _Display(Progress):
    def __init__(self, console: Console) -> None:
        self._left = _TimeLeft()
        title = bars.TextColumn("{task.description}", markup=False)
        self.live = bars.Progress(
            *(title, bars.BarColumn(), bars.TaskProgressColumn(), self._left),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not console.is_terminal,
        )
        self._task = self.live.add_task("Starting", total=None)
        self._stage, self._logged_at = ("", 0), time.monotonic()

    def read(self, graph: "Graph", columns: dict[str, str]) -> None:
        show_reading(graph, columns, self.live.console)

    def notice(self, message: str) -> None:
        self.live.console.print(plain(message), soft_wrap=True)

    def expect(self, seconds: float) -> None:
        self._left.due = time.monotonic() + seconds
        self.notice(f"This should take about {duration(seconds)}.")

    def advance(self, stage: str, done: int, total: int) -> None:
        if (stage, total) != self._stage or not done:
            self._stage = (stage, total)
            self.live.remove_task(self._task)
            self._task = self.live.add_task(stage, total=total if total > 1 else None)
        self.live.update(self._task, completed=done)
        if not self.live.console.is_terminal and time.monotonic() - self._logged_at > LOG_EVERY:
            self._logged_at, left = time.monotonic(), self._left.render(self.live.tasks[0]).plain
            steps = f"{done} of {total}" if total > 1 else ""
            self.notice(", ".join(filter(None, (stage, steps, left))))


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar for the stage under way, with the time left."""
    display = _Display(Console(stderr=True))
    with display.live:
        yield display
