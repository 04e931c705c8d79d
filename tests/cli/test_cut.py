import pytest
from typer.testing import CliRunner

import nodesure
from nodesure.cli.app import app
from tests.results import assert_same_tables, six_groups


@pytest.fixture(autouse=True)
def _beside_a_result(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    six_groups().save("run")


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False)


@pytest.mark.parametrize(("option", "value"), [("level", 1), ("clusters", 4), ("clusters", 9)])
def test_it_writes_what_python_gives_and_apply_keeps_that_grain(option, value):
    expected, outcome = (
        six_groups().cut(**{option: value}),
        run(f"cut run --{option} {value} --out cut"),
    )
    assert outcome.exit_code == 0 and f"{len(expected.clusters)} clusters" in outcome.output
    assert run("apply cut run/graph.npz --out applied").exit_code == 0
    for folder in ("cut", "applied"):
        assert_same_tables(nodesure.load(folder), expected)
    assert_same_tables(nodesure.load("run"), six_groups())


@pytest.mark.parametrize("options", ["", "--level 1 --clusters 2", "--level 9", "--clusters 0"])
def test_a_bad_grain_writes_nothing(options, tmp_path):
    with pytest.raises(nodesure.InputError, match=r"--level|--clusters"):
        run(f"cut run {options} --out cut")
    assert not (tmp_path / "cut").exists()


def test_it_replaces_its_source_only_by_force():
    with pytest.raises(nodesure.InputError, match="--force"):
        run("cut run --clusters 2 --out run")
    assert run("cut run --clusters 2 --out run --force").exit_code == 0
    assert len(nodesure.load("run").clusters) == 2
