"""One spelling for each class."""

import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from nodesure.arrays import Texts


def spelled_alike(classes: Texts) -> Texts:
    """Classes that differ only by case or spacing, all in their commonest spelling."""
    codes, written = pd.factorize(classes)
    tidy = [" ".join(name.split()) for name in written]
    keys = [unicodedata.normalize("NFC", name.casefold()).replace(" ", "") for name in tidy]
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for key, name, count in zip(keys, tidy, np.bincount(codes[codes >= 0]), strict=True):
        counts[key][name] += count
    # Ties go by the text, so that the order of the rows does not matter.
    usual = [max(counts[key].items(), key=lambda each: each[::-1])[0] or None for key in keys]
    return np.array([*usual, None], dtype=object).take(np.asarray(codes, np.int64))
