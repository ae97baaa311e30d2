"""Line counts, searches that are run in parts, seeds and the report, on both engines."""

import json
import random
from datetime import date
from pathlib import Path

import pytest

import medphrase
from medphrase.engines.clauses import Checked
from medphrase.query.compile import parts
from medphrase.query.request import Request
from medphrase.search.strategies import lines

# What the fixture's citations have, by PMID.
HITS = {
    "deafness[ti]": set(range(1, 28)),
    "cochlear[ti]": set(range(1, 16)),
    "syndrome[ti]": {*range(16, 23), *range(43, 47)},
    "heart[ti]": set(range(28, 43)),
    "hear*[ti]": {*range(28, 43), 47, 48},
    "smoke[ti]": {47, 48},
    "child[mh]": set(range(1, 49, 2)),
    "review[pt]": set(range(4, 49, 4)),
    "2015[dp]": set(range(5, 49, 5)),
}
OPERATIONS = {"OR": set.union, "AND": set.intersection, "NOT": set.difference}
EARS = """1 (deafness or waardenburg).ti.
2 cochlear implant*.tw.
3 syndrome.ti.
4 2 or 3
5 1 and 4
6 review.pt.
7 5 not 6
8 limit 7 to yr="2016-2019"
"""


def unknown_words(count, tag="ti"):
    return " OR ".join(f"absent{number}[{tag}]" for number in range(count))


def random_strategy(choose, padding):
    """Its text, and each line's hits."""
    rows, hits = [], []
    for number in range(1, 13):
        operands = [(f"({text} OR {padding})" if padding else text, found) for text, found in HITS.items()]
        operands += [(f"#{earlier}", hits[earlier - 1]) for earlier in range(max(number - 3, 1), number)] * 2
        texts, sets = zip(*choose.sample(operands, 2), strict=True)
        operator = choose.choice(["OR", "OR", "AND", "NOT"])
        rows.append(f"#{number} {f' {operator} '.join(texts)}")
        hits.append(OPERATIONS[operator](*sets))
    return "\n".join(rows), hits


@pytest.fixture(params=["small", "large"])
def size(request, monkeypatch):
    """A request holds 12 searches. In a large library, only rare terms are read."""
    monkeypatch.setattr(parts, "MAX_CLAUSES", 12)
    if request.param == "large":
        monkeypatch.setattr(parts, "FEW_CITATIONS", 5)
        monkeypatch.setattr(lines, "FEW_CITATIONS", 5)


@pytest.mark.parametrize("seed", range(3))
def test_lines_have_the_same_hits_however_they_are_run(library, size, seed):
    text, hits = random_strategy(random.Random(seed), unknown_words(seed * 2))
    result = library.search(strategy=text, limit=50, seeds=range(1, 49))
    assert [line.total for line in result.lines] == list(map(len, hits))
    assert [set(map(int, line.seeds_found)) for line in result.lines] == hits
    assert {int(hit.pmid) for hit in result.hits} == hits[-1]
    assert {int(each.pmid) for each in result.lost_seeds} == set(range(1, 49)) - hits[-1]


def test_a_search_of_many_requests_is_browsed_like_any_other(library):
    large = f"#1 {unknown_words(260, 'all')} OR deafness[ti]\n#2 review[pt]\n#3 #1 NOT #2"
    small = "deafness[ti] NOT review[pt]"
    result = library.search(strategy=large)
    assert [line.total for line in result.lines] == [27, 12, 21]
    assert result.hits[0].highlights and library.search(result.translation, limit=0).total == 21
    assert library.facets(strategy=large).mesh == library.facets(small).mesh
    assert "".join(library.export(strategy=large, format="ris")) == "".join(library.export(small, format="ris"))
    theme = library.themes(strategy=large).themes[0]
    assert {hit.pmid for hit in library.search(strategy=large, theme=theme.id).hits} == set(theme.pmids)


def test_operators_nest_deeper_than_a_server_allows(library, monkeypatch):
    monkeypatch.setattr(parts, "FEW_CITATIONS", 5)
    steps = (f"#{n} #{n - 1} {'OR heart[ti]' if n % 2 else 'NOT review[pt]'}" for n in range(2, 51))
    found = library.search(strategy="\n".join(["#1 deafness[ti]", *steps]), limit=0)
    assert found.total == len((HITS["deafness[ti]"] | HITS["heart[ti]"]) - HITS["review[pt]"])


def test_a_large_library_reads_only_rare_terms_and_within_a_bound(folder, monkeypatch):
    for name, value in {"MAX_CLAUSES": 4, "FEW_CITATIONS": 0, "MAX_READ": 2}.items():
        monkeypatch.setattr(parts, name, value)
    library, common = medphrase.open(folder, server="none"), "deafness[ti] OR heart[ti]"
    *kept, read = library._plan(Request(f"smoke[ti] OR {common} OR {unknown_words(9)}")).clause.clauses
    assert (len(kept), type(read), read.pmids) == (2, Checked, ("47", "48"))
    with pytest.raises(medphrase.QueryError, match="too large for one request"):
        library.search(f"{common} OR smoke[ti] OR syndrome[ti] OR cochlear[ti]")


def test_a_line_does_not_run_the_earlier_ones_again(folder, monkeypatch):
    from medphrase.engines.embedded import queries

    searched, words = [], queries._words
    monkeypatch.setattr(queries, "_words", lambda *arguments: searched.append(arguments) or words(*arguments))
    text = "\n".join(["#1 deaf*[ti]", *(f"#{n} #{n - 1} OR word{n}*[ti]" for n in range(2, 500)), "#500 #499 OR smoke"])
    library = medphrase.open(folder, server="none")
    assert [line.total for line in library.search(strategy=text).lines] == [27] * 499 + [29]
    assert 500 < len(searched) < 5 * 500
    assert library.search(strategy=text, seeds=[30], report=True).lost_seeds[0].line == 500
    monkeypatch.setattr(lines, "MAX_READ", 0)
    with pytest.raises(medphrase.UsageError, match=r"Counting lines 1 to 500 .* Combine the lines once"):
        library.search(strategy=text)


def test_lines_that_double_a_costly_term_are_refused(folder):
    words = " ".join(f"word{number}*" for number in range(25))
    text = "\n".join([f"1. {words}.ti,ab,kf,in.", *(f"{n + 1}. {n} or {n}" for n in range(1, 14))])
    with pytest.raises(medphrase.QueryError, match=r"line 10 .* 50,000 searches"):
        medphrase.open(folder, server="none").search(strategy=text)


def test_each_missed_seed_is_traced_to_the_lines_that_lose_it(library):
    result = library.search(strategy=EARS, seeds=[1, 4, 5, 23, 43, 28, 20, 999, "10.1000/none"])
    assert [line.seeds_found for line in result.lines[3:5]] == [("1", "4", "5", "43", "20"), ("1", "4", "5", "20")]
    assert (result.seeds.found, result.seeds.not_in_library) == (("1",), ("999", "10.1000/none"))
    lost = {each.pmid: each for each in result.lost_seeds}
    assert {pmid: each.lines for pmid, each in lost.items()} == {
        "4": (7,),
        "5": (8,),
        "23": (4,),
        "43": (1,),
        "28": (1, 4, 7),
        "20": (7, 8),
    }
    assert (lost["23"].line, lost["23"].reasons) == (4, ("Line 4 does not find it, and line 5 requires that line.",))
    assert lost["4"].reasons == ("The NOT in line 7 removes it, because line 6 finds it.",)
    assert lost["5"].reasons[0].startswith("The limit in line 8 removes it") and "2016" in lost["5"].reasons[0]


@pytest.mark.parametrize(
    ("scope", "line", "reason"),
    [
        (
            {"query": "deafness AND (smoke[ti] OR heart[ti])"},
            None,
            "`smoke[ti] OR heart[ti]`, which the query requires",
        ),
        ({"query": "deafness NOT child[mh]"}, None, "because it matches `child[mh]`"),
        ({"strategy": "#1 smoke\n#2 heart\n#3 #1 OR #2"}, 3, "No term of line 3 finds it."),
        ({"strategy": "#1 deafness", "filters": ["years:1990"]}, None, "filters or theme leave it out"),
        ({"strategy": "1 smoke\n2 heart\n3 deafness\n4 #3 AND (#1 OR #2)"}, 1, "None of lines 1, 2 finds it"),
        ({"strategy": "1 smoke\n2 deafness\n3 #1 AND #2\n4 #2 NOT #2\n5 #3 OR #4"}, 1, "Mending one of them"),
        # Of two searches that an OR joins, the one that nearly finds it is to blame.
        ({"strategy": "1 smoke\n2 heart\n3 deafness\n4 #1 AND #2\n5 #3 AND #2\n6 #4 OR #5"}, 2, "line 5 requires"),
    ],
)
def test_where_else_a_seed_is_lost(folder, scope, line, reason):
    (lost,) = medphrase.open(folder, server="none").search(seeds=[1], **scope).lost_seeds
    assert (lost.line, lost.title) == (line, "Cochlear implants for deafness.")
    assert reason in lost.reasons[0]


def test_the_command_shows_seeds_and_writes_the_report(run, folder):
    Path("ears.txt").write_text(EARS)
    Path("seeds.ris").write_text(
        "TY  - JOUR\nAN  - 1\nDB  - PubMed\nER  - \nTY  - JOUR\nAN  - 4\nDB  - PubMed\nER  - \n"
    )
    command = "search", "--library", folder, "--server", "none", "--strategy", "ears.txt", "--seeds", "seeds.ris"
    assert json.loads(run(*command, "--json").stdout)["lines"][6]["seeds_found"] == ["1"]
    shown = run(*command, "--report", "report.txt").stdout
    assert shown.splitlines()[7].split() == ["#7", "17", "1", "5", "not", "6"]
    assert "It finds 1 of the 2 seeds" in shown and "The NOT in line 7 removes it" in shown
    report = Path("report.txt").read_text(encoding="utf-8")
    assert run(*command, "--report", "-").stdout == report
    today = date.today()
    for expected in (
        f"Date of the search: {today.day} {today:%B %Y}.",
        "a partial local copy",
        "Ovid's syntax. The search was not run on PubMed or Ovid",
        "Records in the copy: 48, from ears.xml.",
        "15 January 2020",
        "no MeSH file was loaded",
        "\n2\tcochlear implant*.tw.\t15\n",
        "Line 7 excludes line 6",
        'Line 8 is a limit: limit 7 to yr="2016-2019"',
        "retrieved 1 of the 2 known relevant records",
    ):
        assert expected in report


@pytest.mark.parametrize(
    ("scope", "limits"),
    [
        ({"query": "deafness AND english[la] AND humans[mh]"}, "is limited to english[la], and is limited to humans"),
        ({"query": 'deafness AND "Aged, 80 and over"[mh]'}, 'is limited to "Aged, 80 and over"[mh]'),
        ({"strategy": "#1 deafness\n#2 2015[dp]\n#3 #1 AND #2"}, "Line 3 is limited to line 2"),
        ({"strategy": "#1 smoke NOT review[pt]\n#2 deafness OR child[mh]"}, "found no limit"),
        ({"strategy": "1 smoke\n2 animals[mh] NOT humans[mh]\n3 #1 NOT #2"}, "restrictions\nLine 3 excludes line 2 ("),
        ({"query": "deafness", "without_filters": ["mesh:Child"]}, "these filters: mesh:Child."),
    ],
)
def test_the_report_names_the_limits_that_the_search_has(folder, scope, limits):
    report = medphrase.open(folder, server="none").search(report=True, **scope).report
    assert limits in report.partition("\nLimits and ")[2]


@pytest.mark.parametrize(
    "text",
    [
        "1. a\n2. b OR ^2020/13[dp]\n3. #1",
        "\ufeffOur search\r\n\r\n#1\t2020/13[ti]\t12\r\n#2\tSearch   b  OR // why\r\n   ^2020/13[dp]\t1,200\r\n",
        "#3 #1 AND ^#7\n#2 b AND #1\n#1 a",
        "// (a OR b\nx[ti] OR (a OR b)\n\n^(a OR b\n",
        "1 a\n2 b\n3 1 or ^7",
        "1 a\n2 b\n3 or/1-^3",
        "1 a\n2 b\n3 or/1-^4\n4 1 or 2 or 3 or 4",
        "#1 " + "a[ti] OR // as in b[xx], which a reviewer asked for\n" * 12 + "b^[xx]\n#2 b[xx]",
        "| # | Query | Hits |\n|---|---|---|\n| 1 | a[ti] | 5 |\n| 2 | a[ti] OR a^[xx] | 5 |",
        'Search number,Query,Sort By,Filters,Search Details,Results\n2,"""a b""[ti] OR c^[xx]",,,,1\n1,c,,,,1',
        "#1 a[ti]\nAND\nb[ti] OR\nc^[xx]\n#2 c",
        "1. a[ti]\n\n^c[ti]\n2. b",
        "1. a\n2. b\n^1. c",
        "1. a[ti]\n2. b[ti] OR^",
        "Database: Ovid MEDLINE(R)\n1     exp Asthma/ (120)\n2     (a or b).tw. or\n   b.^zz. (7)\n3     1 or 2 (9)",
        "1. exp Asthma/ 2. wheez$.tw. 3. 1 or ^4 4. 1 or 3",
        "exp Asthma/\nwheez$.tw.\n1 or 2\ncough.tw.\n3 or ^9",
        "1\nexp Asthma/\n120\n2\nwheez$.tw.^)\n7",
        "1 exp Asthma/\n2 wheez$.tw.\n3 limit 2 to ^moles",
    ],
)
def test_a_mistake_is_found_in_the_text_as_it_was_pasted(folder, text):
    before, _, after = text.partition("^")
    with pytest.raises(medphrase.QueryError) as refusal:
        medphrase.open(folder, server="none").search(strategy=before + after)
    assert refusal.value.offset == len(before)
    rows = before.lstrip("\ufeff").split("\n")
    assert f"row {len(rows)}, column {len(rows[-1]) + 1} of the text" in str(refusal.value)
