"""The names that people and programs give to columns."""

import re
from collections.abc import Sequence


def _list(text: str) -> list[str]:
    return text.split()


# Most usual first: where several fit, the earliest wins.
_PLAIN_PAIRS = _list("""
    source/target from/to src/dst src/dest src/tgt src/trg src/target source/destination
    source/dest origin/destination origin/dest sender/receiver sender/recipient
""")
# These mark the ends only alone or beside a word for a node: start_node, but not start_price.
_OTHER_PAIRS = _list("""
    head/tail citing/cited follower/followee follower/followed parent/child ego/alter caller/callee
    subject/object regulator/target tf/target bait/prey quelle/ziel von/nach source/cible
    origen/destino origem/destino start/end left/right row/col row/column u/v v/w i/j s/t
""")
_NUMBERED_PAIRS = _list("1/2 a/b 0/1 one/two x/y")
_BOUNDS = frozenset(_list("from to start end"))  # of an edge, or of a period or other range
_NODE = frozenset(
    _list("""
    id ids node nodes nodeid vertex name user userid protein gene interactor author actor person
    character paper page item account member knoten numeric
    """)
)
_ID = _list("id nodeid node vertex name sharedname key index label")
_WEIGHT = _list("""
    weight weights edgeweight gewicht poids peso wt w combinedscore strength value count score
    frequency freq similarity intensity n interactions cooccurrences correlation confidence
""")
_TIME = frozenset(_list("time timestamp ts t date datetime year month day epoch created unixtime"))
_CLASS = ("label", "class", "cluster", "community", "group", "category", "modularityclass")
_NODE_TYPE = _list("nodetype ntype type entitytype kind bipartite")
_EDGE_TYPE = _list("edgetype etype relation relationtype relationship type interaction predicate")
_SIGN = _list("sign polarity rating trust sentiment vote")
_NAME = _list("displayname name fullname title label screenname username")
_ROW_COUNTER = re.compile(r"(?i)|unnamed: ?0(\.\d)?|\.\.\.1|level_0|#")
_PLACEHOLDER = re.compile(r"(?i)(v|x|c|_c|col|column|field|var)?[ _.]?\d+")


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+", name)]


def _key(name: str) -> str:
    return "".join(words(name))


def is_row_counter(name: str) -> bool:
    """What pandas and R call the row numbers that they write in front of a table."""
    return bool(_ROW_COUNTER.fullmatch(name))


def is_placeholder(name: str) -> bool:
    return not name or bool(_PLACEHOLDER.fullmatch(name))


def id_rank(name: str) -> int | None:
    """Lower for a name that more surely means the node's id; None for other names."""
    if _key(name) in _ID:
        return 2 * _ID.index(_key(name))
    return 5 if words(name)[-1:] == ["id"] else None


def is_sure_id(name: str) -> bool:
    return _key(name) in ("id", "nodeid", "node", "vertex")


def weight_rank(name: str) -> int | None:
    if _key(name) in _WEIGHT:
        return _WEIGHT.index(_key(name))
    return len(_WEIGHT) if {"weight", "count", "score", "strength"} & set(words(name)) else None


def only_mentions_weight(name: str) -> bool:
    """Such as attachment_count, which may count the tie or something else about it."""
    return weight_rank(name) == len(_WEIGHT)


def is_time_name(name: str) -> bool:
    return bool(_TIME.intersection(words(name)))


def is_only_time_name(name: str) -> bool:
    """Unlike travel_time, which may be a duration."""
    return is_time_name(name) and set(words(name)) <= {*_TIME, "step", "stamp", "at"}


def named_like(role: str, names: Sequence[str]) -> list[int]:
    """The columns whose names propose this role, the likeliest first."""
    usual = {"types": _NODE_TYPE, "relations": _EDGE_TYPE, "names": _NAME, "signs": _SIGN}[role]
    keys = [_key(name) for name in names[:200]]
    return [keys.index(key) for key in usual if key in keys]


def side_name(name: str) -> str:
    """`user` for userId."""
    return " ".join(word for word in words(name) if word not in ("id", "ids"))


def is_code_name(name: str) -> bool:
    """Whole numbers under such a name stand for things, and are no quantity."""
    return bool({"id", "code", "zip", "zipcode", "postcode"}.intersection(words(name)[-1:]))


def is_class_name(name: str) -> bool:
    return _key(name) in _CLASS


def is_bound_name(name: str) -> bool:
    return bool(_BOUNDS.intersection(words(name))) and not _NODE.intersection(words(name))


def named_ends(names: Sequence[str], numbered: bool = True) -> tuple[int, int] | None:
    return next(iter(named_pairs(names, numbered)), None)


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
            if not rest & _TIME and (is_sure or (numbered and leads)):
                # BioGRID has several pairs, and only the symbols are never missing.
                is_qualified = bool(rest - _NODE) and "symbol" not in rest
                # Among words that have other meanings too, the leftmost pair wins.
                is_plain = pair in _PLAIN_PAIRS and first not in _BOUNDS
                found.append((is_qualified, rank if is_plain else len(_PLAIN_PAIRS), column, other))
    return [each[2:] for each in sorted(found)]


def header_score(cells: Sequence[str], later: Sequence[Sequence[str]] = ()) -> int:
    """How many of these cells are well-known column names, unlike the values in `later` rows."""
    cells = [cell for cell in cells[:200] if not cell.endswith(":")]
    ends = named_ends(cells, numbered=False) or ()
    known = {
        cell
        for at, cell in enumerate(cells)
        if at in ends or id_rank(cell) is not None or _key(cell) in (*_WEIGHT, *_CLASS)
    }
    if known and not names_both_ends(cells) and cells[0].lower() != "id":
        others = (row[:200] for row in later if list(row[:200]) != cells)
        values = {_without_digits(cell) for row in others for cell in row}
        known = {cell for cell in known if _without_digits(cell) not in values}
    return sum(len(cell) > 1 for cell in known)


def names_both_ends(cells: Sequence[str]) -> bool:
    """Names such as source and target, which no edge would have as its nodes."""
    keys = {cell.lower() for cell in cells}
    return any(keys.issuperset(pair.split("/")) for pair in _PLAIN_PAIRS)


def _without_digits(cell: str) -> str:
    return re.sub(r"\d+", "0", cell.strip())
