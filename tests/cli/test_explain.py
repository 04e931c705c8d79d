import pytest
from typer.testing import CliRunner

from nodesure import InputError
from nodesure.cli.app import app
from tests.results import plain_result


def test_it_prints_the_story_without_terminal_codes(tmp_path):
    result = plain_result().classify({"7": "[red]\x1b[2J"})
    result.save(tmp_path / "run")
    printed = CliRunner().invoke(app, ["explain", str(tmp_path / "run"), "7", "--similar", "3"])
    assert printed.stdout == f"{result.explain('7', similar=3)}\n".replace("\x1b", "\\x1b")
    assert "Given label    [red]" in printed.stdout


def test_an_unknown_id_is_bad_input(tmp_path):
    plain_result().save(tmp_path / "run")
    with pytest.raises(InputError, match="no node 'x'"):
        CliRunner().invoke(app, ["explain", str(tmp_path / "run"), "x"], catch_exceptions=False)
