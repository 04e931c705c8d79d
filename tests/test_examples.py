"""The public functions document their parameters, and their examples run."""

import doctest
import inspect
import re

import matplotlib.pyplot as plt
import pytest

from nodesure import api, result
from nodesure.result import Result

PUBLIC = [api.fit, api.audit, api.load]
PUBLIC += [
    each for name, each in vars(Result).items() if inspect.isfunction(each) and name[0] != "_"
]


def run(owner, variables):
    example = doctest.DocTestParser().get_doctest(owner.__doc__, variables, owner.__name__, None, 0)
    outcome = doctest.DocTestRunner().run(example, clear_globs=False)
    assert outcome.attempted and not outcome.failed
    return example.globs


@pytest.fixture(scope="module")
def variables():
    return run(Result, vars(api) | vars(result))


@pytest.mark.parametrize("function", PUBLIC, ids=lambda function: function.__name__)
def test_parameters_and_example(function, variables, tmp_path, monkeypatch):
    documented = re.findall(r"\w+", " ".join(re.findall(r"(?m)^ *(.+?) : ", function.__doc__)))
    assert set(documented) == set(inspect.signature(function).parameters) - {"self"}
    monkeypatch.chdir(tmp_path)
    run(function, variables)
    plt.close("all")
