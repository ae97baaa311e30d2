import pytest
from hypothesis import given
from hypothesis import strategies as st

from medphrase import QueryError
from medphrase.query.plan import make_plan


@pytest.mark.parametrize(
    ("query", "translation"),
    [
        ("a OR b AND c", "(a OR b) AND c"),
        ("a AND b OR c NOT d NOT e", "((a AND b) OR c) NOT d NOT e"),
        ("a OR (b AND c)", "a OR (b AND c)"),
        ("a NOT (b NOT c)", "a NOT (b NOT c)"),
        ("a AND NOT b", "a NOT b"),
        ("heart attack OR cardiac arrest", "(heart AND attack) OR (cardiac AND arrest)"),
        ('a OR b "c d" (e)', '(a OR b) AND "c d" AND e'),
        ("hearing loss [Title/Abstract] deaf[TI]", '"hearing loss"[tiab] AND deaf[ti]'),
        ("“hearing\u00a0loss”\u00a0OR\u00a0deaf", '"hearing loss" OR deaf'),
        ('"AND" OR "a (b)"', '"AND" OR "a (b)"'),
        ("quality of life", "quality AND life"),
        ("123, 456\n789", '"123 456 789"[pmid]'),
        ("PMID: 123", "123[pmid]"),
        ("Does tau matter? Yes - at -80 C", "Does AND tau AND matter? AND Yes AND -80 AND C"),
        ("* NOT mice", "* NOT mice"),
    ],
)
def test_translation(query, translation):
    assert make_plan(query, list).translation == translation


def test_chosen_phrases_narrow_the_whole_query():
    plan = make_plan("a OR b", list, ["hair cells"], ['mast "cells"'])
    assert plan.translation == '((a OR b) AND "hair cells"[kp]) NOT "mast cells"[kp]'
    assert plan.rank_by == ("a", "b", "hair", "cells")


def test_a_word_that_is_left_out_is_named():
    assert make_plan("mice Or rats", list).warnings == ("`Or` was not searched for: write OR for the operator.",)


@pytest.mark.parametrize(
    ("query", "position", "reason"),
    [
        ("", 0, "term is missing"),
        ("a AND", 5, "term is missing"),
        ("NOT a", 0, "needs a term before"),
        ("a OR OR b", 5, "needs a term before"),
        ("a AND (b", 6, "never closed"),
        ("a) b", 1, "closes nothing"),
        ("a ()", 3, "term is missing"),
        ('a "b', 2, "no partner"),
        ("a[ti", 1, "no partner"),
        ("(a)[ti]", 3, "must follow a word"),
        ("a AND b[nonsense]", 7, "not a supported tag"),
        ('"a b"[tiab:~2]', 5, "not a supported tag"),
        ("a deaf*", 6, "not supported"),
        ("#1 AND a", 0, "not supported"),
        ("tau -mice", 4, "write NOT"),
        ("tau | mice", 4, "write OR"),
        ("a wom?n", 2, "wildcards"),
        ("tau adj3 mice", 4, "proximity"),
        ("tau NEAR/3 mice", 4, "proximity"),
        ("a tau.ti,ab.", 2, "write a tag"),
        ("title:tau", 0, "write a tag"),
        ("[18F]FDG", 0, "quote the name"),
        ('a AND "?"', 6, "no word"),
        ("a OR x1[pmid]", 5, "not a PMID"),
        ("a " + "x" * 251, 2, "up to 250"),
        ("a \udcff", 2, "not valid text"),
        pytest.param("(" * 5000, 100, "100 deep", id="brackets"),
        pytest.param("a" + " OR a AND a" * 10, 101, "18 deep", id="operators"),
        pytest.param("a[ti] " * 1000, 976 * 6, "limit of 976", id="terms"),
        pytest.param("a " * 40_000, 488 * 2, "limit of 976", id="words"),
        pytest.param("a" * 100_001, 100_000, "100,000 characters", id="length"),
    ],
)
def test_a_bad_query_is_refused_with_its_position(query, position, reason):
    with pytest.raises(QueryError, match=reason) as refusal:
        make_plan(query, list)
    assert refusal.value.position == position


@given(st.lists(st.sampled_from([*'ab1α*"()[]-', " ", " ", "AND ", "OR ", "NOT ", "[ti]", "[kp]"])).map("".join))
def test_any_text_is_refused_or_has_a_translation_that_means_the_same(query):
    try:
        plan = make_plan(query, list)
    except QueryError as refusal:
        assert 0 <= refusal.position <= len(query)
    else:
        assert make_plan(plan.translation, list).clause == plan.clause
