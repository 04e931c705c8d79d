import re
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

import nodesure

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_reports_assets_and_the_mark_of_types(tmp_path, monkeypatch):
    backend = pytest.importorskip("hatchling.build")
    monkeypatch.chdir(ROOT)
    with zipfile.ZipFile(tmp_path / backend.build_wheel(str(tmp_path))) as wheel:
        held = set(wheel.namelist())
    assets = {file.name for file in (ROOT / "src/nodesure/report/assets").iterdir()}
    assert "page.html.j2" in assets
    assert {"nodesure/py.typed", *(f"nodesure/report/assets/{name}" for name in assets)} <= held


def test_a_missing_anndata_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "anndata", None)
    (tmp_path / "cells.h5ad").write_bytes(b"\x89HDF\r\n\x1a\n" + bytes(100))
    with pytest.raises(nodesure.InputError, match="pip install anndata"):
        nodesure.read_graph(tmp_path / "cells.h5ad")


def test_what_the_tests_install_has_a_lower_bound_and_no_upper_one():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    for requirement in (*project["dependencies"], *extras["test"], *extras["reproduce"]):
        assert re.fullmatch(r"[\w-]+>=[\d.]+", requirement)
