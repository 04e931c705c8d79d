"""Back, Forward and a reload, from a file, in Chromium and in Firefox."""

import shutil

import pytest

from nodesure.report.page import render_page
from tests.report.firefox import eventually, launched
from tests.results import labelled_result

SHOWN = """[
    ...["#search", "#colour", "#list"].map((name) => document.querySelector(name).value),
    ...["#story h3", "#case h3", "#legend", "#range"]
        .map((name) => document.querySelector(name)?.textContent ?? ""),
]"""


def walk_there_and_back(page):
    def shown():
        return page.evaluate(SHOWN)

    steps = [shown()]
    for action, *arguments in [
        (page.type, "#search", "n101"),
        (page.click, "#story .similar .chip"),
        (page.type, "#colour", "n"),
        (page.click, "#story .bar .chip"),
        (page.click, "#story [data-list]"),
        (page.click, "#next"),
    ]:
        action(*arguments)
        assert shown() not in steps
        steps.append(shown())
    assert steps[1][3] == "n101"
    page.click("#decision .choice")
    for move, expected in [(page.go_back, steps[-2::-1]), (page.go_forward, steps[1:])]:
        for step in expected:
            move()
            eventually(lambda step=step: shown() == step)
    page.reload()
    assert shown() == steps[-1]
    assert page.evaluate("document.querySelector('#decision .choice').ariaPressed") == "true"


def test_chromium(show):
    page = show(labelled_result())
    page.select_option("#colour", "cluster")
    walk_there_and_back(page)


def test_firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("firefox is not on PATH")
    file, saved = tmp_path / "report.html", tmp_path / "decisions.csv"
    file.write_bytes(render_page(labelled_result()))
    with launched(program, tmp_path) as page:
        page.goto(file.as_uri())
        walk_there_and_back(page)
        page.click("#download")
        eventually(lambda: saved.exists() and '"kept"' in saved.read_text())
        page.goto("about:blank")
        page.goto(f"{file.as_uri()}#node=n007")
        assert page.evaluate(SHOWN)[3] == "n007"
