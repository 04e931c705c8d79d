import numpy as np
import pytest
from matplotlib import pyplot

from nodesure import InputError
from tests.results import labelled_result, plain_result


@pytest.fixture(autouse=True)
def _drawn_and_closed():
    yield
    for number in pyplot.get_fignums():
        pyplot.figure(number).canvas.draw()  # a name that is taken for a formula fails here
    pyplot.close("all")


@pytest.mark.parametrize("column", ["cluster", "status", "label", "given_label", "runner_up"])
def test_a_colour_per_category(column):
    result = labelled_result()
    colours = result.plot(column).collections[0].get_facecolors()
    assert len(colours) == len(result.nodes)
    assert len(np.unique(colours, axis=0)) == result.nodes[column].nunique(dropna=False)


def test_numbers_are_drawn_on_the_given_axes():
    axes = pyplot.subplots()[1]
    assert plain_result().plot("confidence", ax=axes) is axes
    assert np.array_equal(axes.collections[0].get_array(), plain_result().nodes["confidence"])


def test_the_bars_hold_all_nodes():
    assert sum(bar.get_width() for bar in labelled_result().plot_clusters().patches) == 240


def test_curves_show_the_summary():
    labels = labelled_result().summary["labels"]
    for name in ("retention", "reliability"):
        line = labelled_result().plot_curve(name).lines[0]
        assert list(line.get_ydata()) == labels[name]["accuracy"]
    assert plain_result().plot_curve("eigenvalues").get_xlabel() == "Rank"


def test_refusals():
    with pytest.raises(InputError, match="need labels"):
        plain_result().plot_curve("retention")
    with pytest.raises(InputError, match="no column 'label'"):
        plain_result().plot("label")
