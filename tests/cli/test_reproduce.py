import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from nodesure.cli.reproduce import reproduce


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(reproduce)
    return lambda line: CliRunner().invoke(app, [*line.split(), "--out", str(tmp_path)])


def test_the_table_is_printed_and_saved_with_its_changed_settings(run, tmp_path):
    result = run("vgecle --dataset digits --method spectral --method vade --runs 1 --epochs 1")
    assert result.exit_code == 0 and "2 of 2 runs to do" in result.stderr
    assert result.stdout.strip() == (tmp_path / "vgecle.md").read_text("utf-8").strip()
    assert "ran vade with epochs = 1" in result.stdout
    assert np.load(tmp_path / "runs" / "table2_digits_spectral_0.npz")["acc"] > 60


def test_a_dry_run_counts_the_papers_runs_and_writes_nothing(run, tmp_path):
    result = run("vgecle --dataset digits --dry-run")
    assert "70 of 70 runs to do: about" in result.stderr
    assert not result.stdout and not any(tmp_path.iterdir())


@pytest.mark.parametrize("line", ["grace", "vgcl --runs 0"])
def test_bad_usage_exits_with_2(run, line):
    assert run(line).exit_code == 2
