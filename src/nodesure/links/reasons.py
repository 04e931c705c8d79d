"""What speaks for a pair, in a few words. Pairs carry codes, and each is put in words once."""

import numpy as np
import pandas as pd

from nodesure.arrays import Floats, Groups
from nodesure.links.likeness import Likeness
from nodesure.wording import counted

# The low bits of a code. The others count the shortest paths.
IS_EDGE, IS_REVERSED, IS_SIMILAR, IS_LONG, ONE_PATH = 1, 2, 4, 8, 16
SAME_NODE, NEGATIVE, OTHER_TYPES = -1, -2, -3
_RULED_OUT = {
    SAME_NODE: "one node",
    NEGATIVE: "a negative edge",
    OTHER_TYPES: "no edge leads from the one's type to the other's",
}


def reason_codes(
    clues: dict[str, Floats], likeness: Likeness | None, places: Groups | slice = slice(None)
) -> Groups:
    short, long = (
        np.expm1(clues[f"{length} steps, count"][places]).round().astype(np.int64)
        for length in (2, 3)
    )
    codes = np.where(short > 0, short * ONE_PATH, long * ONE_PATH + IS_LONG)
    if likeness:
        codes += IS_SIMILAR * (clues["likeness"][places] > likeness.notable)
    if "reverse edge" in clues:
        codes += IS_REVERSED * (clues["reverse edge"][places] > 0)
    return codes


def in_words(codes: Groups) -> pd.Categorical:
    places, distinct = pd.factorize(codes)
    return pd.Categorical([_sentence(code) for code in distinct]).take(places)


def _sentence(code: int) -> str:
    if code < 0:
        return _RULED_OUT[code]
    if not (n_paths := code // ONE_PATH):
        paths = "no short path"
    elif code & IS_LONG:
        paths = f"{counted(n_paths, 'path')} of three steps"
    else:
        paths = f"{counted(n_paths, 'neighbour')} in common"
    parts = {"already an edge": code & IS_EDGE, "an edge the other way": code & IS_REVERSED}
    parts |= {paths: True, "similar features": code & IS_SIMILAR}
    return "; ".join(part for part, is_true in parts.items() if is_true)
