from nodesure.reproduce.tables import Claim, Series, cell, verdict

SCORES = {"high": [5, 7], "low": [1, 2], "between": [4, 5]}
RUNS = [
    {"method": method, "variant": "", "score": score}
    for method, scores in SCORES.items()
    for score in scores
]
HIGH, LOW, BETWEEN, ABSENT = (Series(method, "score") for method in (*SCORES, "absent"))


def test_a_cell_holds_mean_standard_error_and_count():
    assert cell(RUNS, HIGH, count=True) == "6.0 ± 1.0 (2)"
    assert (cell(RUNS[:1], HIGH), cell(RUNS, ABSENT)) == ("5.0", "")


def test_a_claim_is_judged_by_its_weakest_comparison():
    assert verdict(RUNS, Claim("", [(HIGH, LOW), (HIGH, BETWEEN)])) == "held (+1.50 ± 0.50)"
    assert verdict(RUNS, Claim("", [(BETWEEN, LOW), (BETWEEN, HIGH)])).startswith(
        "**failed** (-1.5"
    )
    assert verdict(RUNS, Claim("", [(HIGH, LOW), (HIGH, ABSENT)])) == "not run"


def test_a_weak_verdict_says_so():
    close = [*RUNS, *({"method": "close", "variant": "", "score": score} for score in (6, 5))]
    claim = Claim("", [(HIGH, Series("close", "score"))])
    assert verdict(close, claim) == "held (+0.50 ± 1.50, within noise)"
    assert verdict(close[:-1], claim) == "**failed** (-1.00, one run)"


def test_a_tie_holds_only_where_the_claim_allows_it():
    assert "failed" in verdict(RUNS, Claim("", [(LOW, LOW)]))
    assert "held" in verdict(RUNS, Claim("", [(LOW, LOW)], ties_hold=True))
