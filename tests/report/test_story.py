from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from nodesure import InputError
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
