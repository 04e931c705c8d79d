import errno
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nodesure.errors import InputError, NodesureError
from nodesure.reading.assignments import read_assignments
from nodesure.reading.formats.graph_file import save_graph
from nodesure.reading.read import read_graph
from nodesure.storage.atomic import atomic_folder, check_output
from nodesure.storage.csv_output import write_csv
from tests.reading.views import assert_same_graph


def write_result(path, mark, force=False, fault=None):
    with atomic_folder(path, force) as folder:
        (folder / "summary.json").write_text(json.dumps({"versions": {"nodesure": "1"}}))
        (folder / "nodes.parquet").write_text(mark)
        if fault:
            raise fault


def names_in(folder):
    return sorted(entry.name for entry in folder.iterdir())


def test_new_and_empty_folders_are_filled(tmp_path):
    (tmp_path / "empty").mkdir()
    for path in (tmp_path / "empty", tmp_path / "deep/er"):
        write_result(path, "new")
        assert names_in(path) == ["nodes.parquet", "summary.json"]
    assert names_in(tmp_path) == ["deep", "empty"]


def test_force_replaces_a_result_and_keeps_the_users_files(tmp_path):
    run = tmp_path / "run"
    write_result(run, "old")
    (run / "spread.npy").touch()
    (run / "plots").mkdir()
    (run / "plots/mine.txt").write_text("mine")
    with pytest.raises(InputError, match="--force"):
        check_output(run)
    write_result(run, "new", force=True)
    assert names_in(run) == ["nodes.parquet", "plots", "summary.json"]
    assert (run / "nodes.parquet").read_text() + (run / "plots/mine.txt").read_text() == "newmine"


def test_what_is_not_a_result_is_never_replaced(tmp_path):
    (tmp_path / "summary.json").write_text('{"versions": {"other": 1}}')
    (tmp_path / "nodes.parquet").touch()
    file = tmp_path / "nodes.parquet"
    for path, message in {tmp_path: "never", file: "is a file", file / "x": "Cannot write"}.items():
        with pytest.raises(InputError, match=message):
            check_output(path, force=True)


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "Full"), NodesureError)],
)
def test_a_fault_leaves_the_old_result(fault, seen, tmp_path):
    write_result(tmp_path / "run", "old")
    with pytest.raises(seen):
        write_result(tmp_path / "run", "new", force=True, fault=fault)
    assert (names_in(tmp_path), (tmp_path / "run/nodes.parquet").read_text()) == (["run"], "old")


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_a_private_folder_and_its_files_stay_private(tmp_path):
    def modes():
        return [path.stat().st_mode & 0o777 for path in (run, *sorted(run.iterdir()))]

    (run := tmp_path / "run").mkdir(0o700)
    write_result(run, "old")
    assert modes() == [0o700, 0o600, 0o600]
    run.chmod(0o750)
    (run / "summary.json").chmod(0o640)
    write_result(run, "new", force=True)
    assert modes() == [0o750, 0o600, 0o640]


@pytest.mark.parametrize("failing", [{0}, {1}, {1, 2}, {0, 1, 2, 3, 4}, {1, 2, 3, 4, 5}])
def test_failing_renames_lose_neither_result(failing, tmp_path, monkeypatch):
    run, rename, calls = tmp_path / "run", Path.rename, iter(range(99))

    def refusing(source, target):
        if next(calls) in failing:
            raise PermissionError(errno.EACCES, "In use")
        rename(source, target)

    write_result(run, "old")
    (run / "mine.txt").touch()
    with monkeypatch.context() as patch, pytest.raises(NodesureError, match="In use") as refusal:
        patch.setattr(Path, "rename", refusing)
        write_result(run, "new", force=True)
    monkeypatch.setattr("psutil.pid_exists", lambda _: False)
    check_output(run, force=True)  # as the next command would
    assert (run / "nodes.parquet").read_text() == "old" and (run / "mine.txt").exists()
    (new,) = (file for file in tmp_path.rglob("nodes.parquet") if file.read_text() == "new")
    assert str(new.parent) in str(refusal.value)


KILLED_AFTER_RENAMES = """
import os, pathlib, sys
from nodesure.storage.atomic import atomic_folder
left, rename = int(sys.argv[2]), pathlib.Path.rename
def dying(source, target):
    global left
    if not left:
        os._exit(9)
    left -= 1
    rename(source, target)
pathlib.Path.rename = dying
with atomic_folder(sys.argv[1], force=True) as folder:
    (folder / "summary.json").write_text('{"versions": {"nodesure": "1"}}')
    (folder / "nodes.parquet").write_text("new")
"""


@pytest.mark.parametrize(("n_renames", "survivor"), [(0, "old"), (1, "old"), (2, "new")])
def test_the_next_run_clears_up_after_a_kill(n_renames, survivor, tmp_path):
    run = tmp_path / "run"
    write_result(run, "old")
    (run / "mine.txt").touch()
    command = [sys.executable, "-c", KILLED_AFTER_RENAMES, run, str(n_renames)]
    assert subprocess.run(command, check=False).returncode == 9
    check_output(run, force=True)
    assert (names_in(tmp_path), (run / "nodes.parquet").read_text()) == (["run"], survivor)
    assert (run / "mine.txt").exists()


def test_formulas_are_escaped_but_numbers_and_handles_are_not(tmp_path):
    risky, safe = (
        ["=1+1", "+A1", "-2+3", "@SUM(A1)", "'=x"],
        ["-5", "+1.5e3", "@ann_b", "'a", "a=b"],
    )
    frame = pd.DataFrame(
        {"id": risky + safe, "p": np.float32(-0.1), "next": pd.array([None] * 10, "Int64")}
    )
    assert write_csv(frame, tmp_path / "out.csv") == 5
    cells = [f"'{cell}" for cell in risky] + safe
    assert (tmp_path / "out.csv").read_text() == "id,p,next\n" + "".join(
        f"{c},-0.1,\n" for c in cells
    )


IDS = st.text("=+-@'\"a1 ,;#%é\n", min_size=1, max_size=5).filter(lambda id: id == id.strip())


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(ids=st.lists(IDS, min_size=2, max_size=8, unique=True))
def test_our_readers_undo_the_escapes(ids, tmp_path_factory):
    path = tmp_path_factory.mktemp("csv") / "nodes.csv"
    graph = read_graph(pd.DataFrame({"source": ids[0], "target": ids[1:]}))
    write_csv(pd.DataFrame({"id": graph.ids, "cluster": range(len(ids))}), path)
    assert read_assignments(path, graph).values.tolist() == [str(row) for row in range(len(ids))]


@pytest.mark.parametrize("width", [0, 2, 30])
def test_a_saved_graph_comes_back_whole(width, tmp_path):
    table = pd.DataFrame(np.eye(3, width), index=["007", "é", " z"]).assign(
        kind=["u", None, "v"], day=pd.to_datetime(["2024-01-01", None, "2024-03-01"]), y=[*"pqp"]
    )
    graph = read_graph([("007", "7", 2.5), ("7", "é", 1)], table, label_column="y")
    save_graph(graph, tmp_path / "graph.npz")
    loaded = read_graph(tmp_path)
    assert_same_graph(graph, loaded)
    assert loaded.columns == graph.columns
    assert loaded.labels.tolist() == [None, "p", "p", "q"]
    assert loaded.rowless.tolist() == [True, False, False, False]
