import pytest

import nodesure
from nodesure.cli import display
from nodesure.methods import duration
from tests.graphs import planted_graph


def test_the_time_left_counts_down_and_owns_up_to_a_delay(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(display.time, "monotonic", lambda: now)
    with display.progress_display() as progress:
        progress.expect(200)
        for now in (16, 170, 230):
            progress.advance(f"At {now}", 0, 1)
    assert capsys.readouterr().err.strip().splitlines() == [
        "This should take about 3 min.",
        "At 16, about 3 min left in all",
        "At 170, about 30 s left in all",
        "At 230, longer than expected",
    ]


def test_only_a_long_job_says_its_time_and_before_the_work(monkeypatch):
    class Heard(list, nodesure.Progress):
        def expect(self, seconds):
            self.append(seconds)

        def advance(self, stage, done, total):
            self.append(stage)

    graph = planted_graph(60)[0]
    nodesure.fit(graph, device="cpu", progress=(short := Heard()))
    assert all(isinstance(each, str) for each in short)
    monkeypatch.setattr(duration, "PER_EDGE", 100)
    monkeypatch.setattr(duration.timeit, "repeat", lambda *_, **__: [duration.PROBE_SECONDS * 3])
    monkeypatch.setattr(duration, "SERIAL_SHARE", 1)
    nodesure.fit(graph, device="cpu", progress=(long := Heard()))
    before, seconds = next((long[:at], x) for at, x in enumerate(long) if not isinstance(x, str))
    assert set(before) == {"Features"}
    assert seconds == pytest.approx(300 * graph.n_edges, rel=0.01)
