from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from nodesure import InputError
from nodesure.report.story import similar_nodes, story_of
from tests.report.people import people
from tests.results import MARKUP, labelled_result, plain_result


def test_similar_nodes_are_the_nearest_by_cosine():
    result = plain_result()
    cosines = cosine_similarity(result.embeddings)[7]
    nearest = np.argsort(-cosines)[1:6]
    similar = result.similar(7, count=5)
    assert list(similar["id"]) == list(result.graph.ids[nearest])
    assert similar["similarity"].to_numpy() == pytest.approx(cosines[nearest], abs=1e-5)


def test_an_empty_embedding_resembles_nothing():
    embeddings = plain_result().embeddings.copy()
    embeddings[0] = 0
    result = replace(plain_result(), embeddings=embeddings)
    assert result.similar("0").empty
    assert "similar" not in str(result.explain("0"))
    assert len(result.similar("1", count=1_000)) == 148


def test_a_story_agrees_with_the_tables():
    result = labelled_result()
    story, row = result.explain("n001"), result.nodes.iloc[1]
    assert story.probabilities[row["cluster"]] == result.memberships[1, row["cluster"]]
    assert list(story.neighbours.index) == list(result.graph.adjacency[[1]].indices)
    assert str(story).startswith(f"Node n001 is in cluster {row['cluster']}, with confidence ")
    assert f"Given label    {MARKUP}1" in str(story)


def test_refusals():
    with pytest.raises(InputError, match="no node '07'"):
        plain_result().explain("07")
    with pytest.raises(InputError, match="at least one"):
        plain_result().similar("7", count=0)


def test_a_node_is_found_by_its_name_where_that_is_unambiguous():
    result = people()
    assert str(story_of(result, "ED", 3)).startswith("Node 1 (Ed) is in cluster ")
    assert story_of(result, "5", 3).node["id"] == "5"  # though it is the name of node 4
    with pytest.raises(InputError, match=r"2 nodes are named 'Zoë'\. Give the id of one: '2', '3'"):
        story_of(result, "Zoë", 3)
    with pytest.raises(InputError, match="Names that hold it: 'Alfred'"):
        story_of(result, "fred", 3)


def test_similar_nodes_keep_to_a_type():
    assert set(similar_nodes(people(), 1, 50)["type"]) == {"firm"}
    assert set(similar_nodes(people(), 1, 50, any_type=True)["type"]) == {"firm", "person"}


def test_a_story_tells_direction_sign_and_missing_links():
    story, arcs = story_of(people(), 0, 3), people().graph.arcs.toarray()
    expected = [arcs[0] > 0, arcs[:, 0] > 0, arcs[0] < 0, arcs[:, 0] < 0]
    assert list(story.edges) == ["Edges out", "Edges in", "Negative out", "Negative in"]
    for ends, is_end in zip(story.edges.values(), expected, strict=True):
        assert sorted(ends.index) == np.flatnonzero(is_end).tolist()
    degree = len(story.neighbours)
    for line in (
        "Type           person",
        "Negative out   1 (Ed)",
        "Negative in    none",
        f"Edge types     pays ({degree})",
        "Missing links  2 (Zoë): 40%, shared neighbours",
    ):
        assert f"  {line}\n" in str(story)


def test_a_story_does_not_back_a_suspect_label():
    text = str(story_of(people(), 0, 3))
    assert "the given one may be wrong: without it, good gets 93%" in text
    assert "bad, with confidence" not in text
    assert "none: it is unlike every labelled class" in str(story_of(people(), 2, 3))
    assert "its label set is empty" in str(story_of(people(), 4, 3))
