"""The names that people and programs give to columns, the likeliest first.

Case, spaces and punctuation do not count. `*id` is any name whose last word is id, `*count*` any
that holds the word count, and `?` none at all, or a stand-in such as V1.
"""

import re
from collections.abc import Sequence

SURE_ID = "id nodeid node vertex"
ID = "id nodeid node *id vertex name sharedname key index label"
CODE = "*id *code *zip *zipcode *postcode"  # whole numbers that stand for things
NAME = "displayname name fullname title label screenname username"
CLASS = "label class cluster community group category modularityclass"
NODE_TYPE = "nodetype ntype type entitytype kind bipartite"
EDGE_TYPE = "edgetype etype relation relationtype relationship type interaction predicate"
SIGN = "sign polarity rating trust sentiment vote"
PLAIN_WEIGHT = """
    weight weights edgeweight gewicht poids peso wt w combinedscore strength value count score
    frequency freq similarity intensity n interactions cooccurrences correlation confidence
"""
WEIGHT = f"{PLAIN_WEIGHT} *weight* *count* *score* *strength*"
TIME_WORDS = {*"time timestamp ts t date datetime year month day epoch created unixtime".split()}  # noqa: SIM905
TIME = " ".join(f"*{word}*" for word in sorted(TIME_WORDS))

_PLAIN_PAIRS = """
    source/target from/to src/dst src/dest src/tgt src/trg src/target source/destination
    source/dest origin/destination origin/dest sender/receiver sender/recipient
""".split()  # noqa: SIM905
# These mark the ends only alone or beside a word for a node: start_node, but not start_price.
_OTHER_PAIRS = """
    head/tail citing/cited follower/followee follower/followed parent/child ego/alter caller/callee
    subject/object regulator/target tf/target bait/prey quelle/ziel von/nach source/cible
    origen/destino origem/destino start/end left/right row/col row/column u/v v/w i/j s/t
""".split()  # noqa: SIM905
_NUMBERED_PAIRS = ["1/2", "a/b", "0/1", "one/two", "x/y"]
_BOUNDS = {"from", "to", "start", "end"}  # of an edge, or of a period or other range
_NODE = {
    *("id", "ids", "node", "nodes", "nodeid", "vertex", "name", "user", "userid", "protein"),
    *("gene", "interactor", "author", "actor", "person", "character", "paper", "page", "item"),
    *("account", "member", "knoten", "numeric"),
}
_ROW_COUNTER = re.compile(r"(?i)|unnamed: ?0(\.\d)?|\.\.\.1|level_0|#")
_PLACEHOLDER = re.compile(r"(?i)|(v|x|c|_c|col|column|field|var)?[ _.]?\d+")


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def named_like(usual: str, names: Sequence[str]) -> list[int]:
    """The columns that have one of the `usual` names, the likeliest first."""
    ranks, found = {name: rank for rank, name in enumerate(usual.split())}, []
    for at, name in enumerate(names):
        parts = words(name)
        forms = ["".join(parts), "*", *(f"*{part}*" for part in parts)]
        forms += [f"*{part}" for part in parts[-1:]] + ["?"] * bool(_PLACEHOLDER.fullmatch(name))
        found += [(ranks[form], at) for form in forms if form in ranks]
    return list(dict.fromkeys(at for _, at in sorted(found)))


def is_named(name: str, usual: str) -> bool:
    return bool(named_like(usual, [name]))


def is_row_counter(name: str) -> bool:
    """What pandas and R call the row numbers that they write in front of a table."""
    return bool(_ROW_COUNTER.fullmatch(name))


def is_bound(name: str) -> bool:
    return bool(_BOUNDS.intersection(words(name))) and not _NODE.intersection(words(name))


def side_name(name: str) -> str:
    """`user` for userId."""
    return " ".join(word for word in words(name) if word not in ("id", "ids"))


def named_pairs(names: Sequence[str], numbered: bool = True) -> list[tuple[int, int]]:
    """Columns named alike but for source and target, 1 and 2, and so on. The likeliest first."""
    split = [words(name) for name in names[:200]]
    places = {tuple(name): column for column, name in reversed(list(enumerate(split)))}
    found = []
    for rank, pair in enumerate(_PLAIN_PAIRS + _OTHER_PAIRS + _NUMBERED_PAIRS):
        first, second = pair.split("/")
        for column, name in enumerate(split):
            other = places.get(tuple(second if word == first else word for word in name))
            if first not in name or other is None:
                continue
            rest = set(name) - {first}
            is_sure = pair in _PLAIN_PAIRS or rest & _NODE or (pair in _OTHER_PAIRS and not rest)
            leads = max(column, other) <= 1 + is_row_counter(names[0])
            if not rest & TIME_WORDS and (is_sure or (numbered and leads)):
                # BioGRID has several pairs, and only the symbols are never missing.
                is_qualified = bool(rest - _NODE) and "symbol" not in rest
                # Among words that have other meanings too, the leftmost pair wins.
                is_plain = pair in _PLAIN_PAIRS and first not in _BOUNDS
                found.append((is_qualified, rank if is_plain else len(_PLAIN_PAIRS), column, other))
    return [each[2:] for each in sorted(found)]


def names_both_ends(cells: Sequence[str]) -> bool:
    """Names such as source and target, which no edge would have as its nodes."""
    keys = {cell.lower() for cell in cells}
    return any(keys.issuperset(pair.split("/")) for pair in _PLAIN_PAIRS)


def count_names(cells: Sequence[str], later: Sequence[Sequence[str]] = ()) -> int:
    """How many of these cells are well-known column names, unlike the values in `later` rows."""
    cells = [cell for cell in cells[:200] if not cell.endswith(":")]
    ends = next(iter(named_pairs(cells, numbered=False)), ())
    known = {cells[at] for at in (*ends, *named_like(f"{ID} {PLAIN_WEIGHT} {CLASS}", cells))}
    if known and not names_both_ends(cells) and cells[0].lower() != "id":
        others = (row[:200] for row in later if list(row[:200]) != cells)
        values = {re.sub(r"\d+", "0", cell) for row in others for cell in row}
        known = {cell for cell in known if re.sub(r"\d+", "0", cell) not in values}
    return sum(len(cell) > 1 for cell in known)
