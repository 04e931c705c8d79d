"""Text columns as categories or as bags of words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import pandas as pd
import scipy.sparse as sp

from nodesure.arrays import Floats, Matrix, Texts
from nodesure.graph import Graph
from nodesure.preprocessing.columns.numbers import inverse_frequency, unit_tfidf
from nodesure.preprocessing.columns.stop_words import STOP_WORDS
from nodesure.preprocessing.columns.values import text_of

MOST_TERMS = 20_000
# Chinese and Japanese have no spaces between words, so each character counts as one.
_WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W_\u3040-\u30ff\u4e00-\u9fff]{2,}")


def _category(value: str) -> str:
    """One spelling for values that differ only in case, spacing or Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", value).casefold().split()).rstrip(".")


def _words(value: str) -> list[str]:
    return _WORD.findall(_category(value))


def _tally(codes: np.ndarray, terms: Iterable[list[str]], known: tuple[str, ...]) -> sp.csr_array:
    """Per node, how often its value holds each known term. Code -1, a blank, gets an empty row."""
    place = {term: column for column, term in enumerate(known)}
    found = [[place[term] for term in held if term in place] for held in terms] + [[]]
    columns = np.array([column for row in found for column in row], dtype=np.int32)
    starts = np.cumsum([0, *map(len, found)]).astype(np.int32)
    ones = np.ones(len(columns), dtype=np.float32)
    counts = sp.csr_array((ones, columns, starts), shape=(len(found), len(known)))
    counts.sum_duplicates()
    return counts[codes]


@dataclass(frozen=True, eq=False)
class Categories:
    """One column of repeating values, one-hot."""

    columns: tuple[str, ...]
    terms: tuple[str, ...]  # the categories, each in its commonest spelling

    def transform(self, graph: Graph) -> Matrix:
        codes, values = pd.factorize(text_of(graph, self.columns[0]))
        known = tuple(map(_category, self.terms))
        return _tally(codes, ([_category(value)] for value in values), known)

    def unseen(self, graph: Graph) -> list[str]:
        known = set(map(_category, self.terms))
        values = pd.factorize(text_of(graph, self.columns[0]))[1]
        return sorted(value for value in values if _category(value) not in known)

    def describe(self, column: int) -> str:
        return f"{len(self.terms):,} categories"


@dataclass(frozen=True, eq=False)
class Words:
    """One column of free text, as tf-idf over the words that several nodes share."""

    columns: tuple[str, ...]
    terms: tuple[str, ...]
    idf: Floats

    def transform(self, graph: Graph) -> Matrix:
        codes, values = pd.factorize(text_of(graph, self.columns[0]))
        return unit_tfidf(_tally(codes, map(_words, values), self.terms), self.idf)

    def describe(self, column: int) -> str:
        return f"free text, {len(self.terms):,} words"


def fit_text(graph: Graph, rows: npt.NDArray[np.intp], name: str) -> Categories | Words | str:
    """The block for one text column, or why it is left out."""
    column: Texts = text_of(graph, name)[rows]
    spellings = pd.Series(column, dtype=object).value_counts().sort_index()
    sizes: Counter[str] = Counter()
    commonest: dict[str, str] = {}
    for value, size in spellings.sort_values(ascending=False, kind="stable").items():
        sizes[_category(value)] += size
        commonest.setdefault(_category(value), value)
    n_known = sizes.total()
    if not sizes or (len(sizes) == 1 and n_known > 0.9 * len(column)):
        return "constant"
    mean_words = np.mean([len(_words(value)) for value in sizes])
    is_phrases = mean_words >= 2.5 and len(sizes) > max(20, n_known / 10)
    repeats = len(sizes) <= n_known / 2 or (len(sizes) < n_known and len(sizes) <= 20)
    if (repeats and not is_phrases) or (len(sizes) < 0.9 * n_known and mean_words < 1.5):
        kept = sorted(category for category, _ in sizes.most_common(MOST_TERMS))
        return Categories((name,), tuple(commonest[category] for category in kept))
    if mean_words < 1.5 or np.mean(column == graph.ids[rows]) > 0.9:
        return "id-like"
    return _fit_words(name, column, sizes)


def _fit_words(name: str, column: Texts, sizes: Counter[str]) -> Words | str:
    holders: Counter[str] = Counter()
    for value, size in sizes.items():
        holders.update(dict.fromkeys(_words(value), size))
    n_known = sizes.total()
    telling = {
        word: size
        for word, size in holders.items()
        if size <= 0.95 * n_known and word not in STOP_WORDS
    }
    shared = [word for word, size in telling.items() if size > 1]
    # Names, addresses and serial numbers: most of their words occur once.
    if len(shared) < 2 or sum(telling[word] for word in shared) < 0.5 * sum(telling.values()):
        return "id-like"
    terms = tuple(sorted(sorted(shared, key=lambda word: (-holders[word], word))[:MOST_TERMS]))
    codes, values = pd.factorize(column)
    return Words((name,), terms, inverse_frequency(_tally(codes, map(_words, values), terms)))
