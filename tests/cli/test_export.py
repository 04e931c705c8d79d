import networkx as nx
from typer.testing import CliRunner

from nodesure.cli.app import app
from tests.results import plain_result


def test_a_file_is_replaced_only_by_force(tmp_path):
    plain_result().save(tmp_path / "run")
    file = tmp_path / "out.graphml"
    file.write_text("mine")
    command = ["export", str(tmp_path / "run"), "--out", str(file)]
    assert "--force" in str(CliRunner().invoke(app, command).exception)
    assert file.read_text() == "mine"
    assert CliRunner().invoke(app, [*command, "--force"]).exit_code == 0
    assert len(nx.read_graphml(file)) == 150
