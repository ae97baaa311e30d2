"""How Ovid's syntax is read and written. `translate` shows the reading, and needs no library."""

import csv
import io
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medphrase import QueryError, UsageError, translate
from medphrase.query.dialects import OVID, dialect_of

LINES = "1. a.ti.\n2. b.ti.\n3. c.ti.\n4. "


def read(line):
    """The fourth line of a strategy, as it is written back."""
    found = translate(strategy=LINES + line, to="ovid", dialect="ovid")
    return found.translation.removeprefix(LINES), " ".join(found.warnings)


@pytest.mark.parametrize(
    ("line", "reading"),
    [
        ("heart attack", "heart attack.mp."),
        ("(A Or b). TI, ab", "(A or b).ti,ab."),
        ("a.ti.ab. or(b ).tw.or c.kf", "a.ti,ab. or b.tw. or c.kf."),
        ("MRI* .mp. [mp=title, abstract] or x.mp. [a note]", "(MRI* or x).mp."),
        ("“and”.tw. or S. aureus.tw. or drug vs. no drug.tw.", '("and" or "S. aureus" or "drug vs. no drug").tw.'),
        ("([11C]PIB or PET/CT or mg/dl or and/or).tw.", '("[11C]PIB" or "PET/CT" or "mg/dl" or "and/or").tw.'),
        ("a and b or c", "((a and b) or c).mp."),
        ("a and not b", "(a not b).mp."),
        ("(exp Asthma/ or a.ti. or b).ab.", "exp Asthma/ or a.ti. or b.ab."),
        ("a adj b adj c.tw.", "a b c.tw."),
        ("(a or b$2 c) ADJ3 d: adj2 e*1.tw.", "(((a or b$2 c) adj3 d*) adj2 e?).tw."),
        ("(a or b adj3 c).tw.", "(a or (b adj3 c)).tw."),
        ("a.ti. adj2 b.ti.", "(a adj2 b).ti."),
        ('(type adj ("1" or 22)).tw.', '(type adj ("1" or "22")).tw.'),
        ("Exp *Lung Diseases, Obstructive/DT,th [Drug Therapy, Therapy]", None),
        ("exp Brain/de [TI=x]", "exp Brain/de"),
        ("*Asthma/drug therapy", "*Asthma/dt"),
        ('exp "Wounds and Injuries"/ and Humans/', 'exp "Wounds and Injuries"/ and Humans/'),
        ("exp Wounds and Injuries/ and Humans/", 'exp "Wounds and Injuries"/ and Humans/'),
        ("Outcome Assessment (Health Care)/or Asthma/ EXP", '"Outcome Assessment (Health Care)"/ or exp Asthma/'),
        ('exp "clinical trial [publication type]"/ or Letter/', "exp clinical trial/ or Letter.pt."),
        ("(animals not humans).sh.", "animals/ not humans/"),
        ("a.ti,sh,pt.", "a.ti. or a/ or a.pt."),
        ("(dt or surgery).fs.", "(drug therapy or surgery).fs."),
        ("(1 or 2).ui.", '("1" or "2").ui.'),
        ("comment on.cm. or medline.st.", "comment on.cm. or medline.st."),
        ("or/1–2, 3 [all]", "1 or 2 or 3"),
        ("AND 1-3", "1 and 2 and 3"),
        ("(or/1-2) and #3 not humans/", "((1 or 2) and 3) not humans/"),
        ("1 or 2 or 3 or 1", "or/1-3,1"),
        ('limit 3 to "core clinical journals (aim)"', "3 and aim.sb."),
        ("sensitiv:.mp. or england.cp.", "sensitiv*.mp. or england.cp."),
        ("remove duplicates from 3", "3"),
        ("3 use ppez", "3"),
        ("Asthma/ use medall,emez", "Asthma/"),
        ("wheez*.tw. use ppez // a note", "wheez*.tw."),
        ("50-78-2 (Aspirin).rn.", "Aspirin.rn."),
        ("1-3/or", "1 or 2 or 3"),
        ("explode Asthma/ or 0 (Antibodies).rn.", "exp Asthma/ or Antibodies.rn."),
        ("3 and 2010:2020.(sa_year).", 'limit 3 to yr="2010 - 2020"'),
        ('limit 3 to (English language and human and yr="2000 -Current")', None),
        ('limit 3 to "all aged (65 and over)"', '3 and (exp aged/ or exp "aged, 80 and over"/)'),
        ("limit 3 to (child <6 to 12 years> or adult (19 to 44 years))", "3 and (Child/ or Adult/)"),
        ('limit 3 to (meta analysis or "review") [Limit not valid in X]', "3 and (meta analysis or review).pt."),
        ("limit 3 to last 2 years", f'limit 3 to yr="{date.today().year - 2} -Current"'),
    ],
)
def test_readings(line, reading):
    longer = {
        "E": "exp *Lung Diseases, Obstructive/dt or exp *Lung Diseases, Obstructive/th",
        "l": 'limit 3 to (english language and humans and yr="2000 -Current")',
    }
    assert read(line) == (reading or longer[line[0]], "")


@pytest.mark.parametrize(
    ("line", "reading", "warning"),
    [
        ("a or b and c", "((a or b) and c).mp.", "left to right"),
        ("a or b.ti.", "a.mp. or b.ti.", ".mp. was used for `a`"),
        ("(a or b) cancer.tw.", "((a or b) adj cancer).tw.", "read as adjacent"),
        ("((a and b) adj2 c).tw.", "(((a or b) adj2 c) and a and b).tw.", "at least one of them is near"),
        ("(type adj 2).tw.", "type 2.tw.", "not as a line"),
        ("(a adj2 b).ti,sh.", "(a adj2 b).ti.", "not searched for there"),
        ("(techniq*or block).tw.", "techniq*or block.tw.", "space may be missing"),
        ("$occlus$.tw.", "$occlus$.tw.", "any start"),
        ("25(OH)D.tw.", "25 oh d.tw.", "read as adjacent"),
        ("a [wide]", "a.mp.", "taken for a comment"),
        ("Head and Neck Neoplasms/", "Head.mp. and Neck Neoplasms/", ".mp. was used for `Head`"),
        ("a.kw.", "a.kw.", "longer keyword"),
        ("(201* or 20121*).ed.", "20100101:20191231.(ed). or 20121001:20121231.(ed).", "use `dt`"),
        ("Limit 3 to ED = 19460101-20160631", "limit 3 to ed=19460101-20160630", "use `dt`"),
        ('limit 3 to "diagnosis (maximizes specificity)"', "3 and specificity.tw.", "may differ"),
    ],
)
def test_a_doubtful_reading_is_pointed_out(line, reading, warning):
    found, warnings = read(line)
    assert found == reading and warning in warnings


@pytest.mark.parametrize(
    ("marked", "reason"),
    [
        ("a or ▸(b.ti.", "never closed"),
        ("a.ti. ▸b.ti.", "operator is missing"),
        ("Asthma/ ▸Cough/", "operator is missing"),
        ("1 or ▸2 3", "missing between these numbers"),
        ("1 or 2 ▸(population)", "operator is missing"),
        ("▸Combine 1 and 2", "not supported"),
        ("(a or b)▸[tiab]", "tag of PubMed's"),
        ("'gout'▸/exp", "Embase's"),
        ('▸MH "Gout+"', "CINAHL's"),
        ('"a▸ adj3 b".tw.', "Remove the quotes"),
        ("▸exp Asthma.sh.", "goes with a heading"),
        ("▸201207*.em.", "weeks"),
        ("▸1or 2", "missing between these numbers"),
        ("1 or ▸4", "no earlier line 4"),
        ("or/1-▸77", "no earlier line 77"),
        ("or/▸3-1", "ends before"),
        ("(1 or 2)▸.ti.", "earlier line"),
        ("1 ▸adj3 2", "not lines"),
        ("a or ▸", "term is missing"),
        ("a.ti,▸dq.", "not a supported field"),
        ("a▸.tiab.", "not well formed"),
        ("(a or b) ▸ti,ab.", "not well formed"),
        ("a▸:ti,ab", "Cochrane"),
        ("a.ab. ▸/freq=2", "freq"),
        ("(a or b) ▸near/3 c.tw.", "not one of Ovid's"),
        ("(a ▸NEAR b).tw.", "not one of Ovid's"),
        ("((a or b) ▸N3 (c or d)).tw.", "not one of Ovid's"),
        ("(a adj ▸3 b).tw.", "without a space"),
        ("(a ▸adj52 b).tw.", "from 1 to 51"),
        ("((a ▸not b) adj2 c).tw.", "within adj"),
        ("▸Asthma/ adj2 c", "not headings"),
        ("a.ti. ▸adj2 b.ab.", "same fields"),
        ("▸heart * attack.tw.", "part of its word"),
        ("▸Asthm$/", "no wildcard"),
        ("Asthma/dt, ▸zz", "not a subheading"),
        ("Asthma/ or a▸[tiab]", "tag of PubMed's"),
        ("asthma ▸{Including Related Terms}", "Basic Search"),
        ("exp Asthma/ use ▸emez", "not a part of MEDLINE"),
        ("random*▸ in TI", "SilverPlatter"),
        ("▸1 + 2", "missing between these numbers"),
        ("3 use ▸emez", "not a part of MEDLINE"),
        ("▸from 3 keep 1-10", "not supported"),
        ("▸limit to humans", "not supported"),
        ("limit 3 to (humans and ▸full text)", "`full text` is not supported"),
        ("limit 3 to ▸yr=20x0", "not a date"),
    ],
)
def test_a_mistake_is_refused_at_its_place(marked, reason):
    with pytest.raises(QueryError, match=reason) as refusal:
        read(marked.replace("▸", ""))
    assert (refusal.value.line, refusal.value.position) == (
        4,
        len(marked.partition("▸")[0].rstrip(" " * marked.endswith("▸"))),
    )


STRATEGY = ["exp Asthma/to", "(3 d or wheez$).ti,ab.", "use of force.tw.", "1 or 2", "or/3-4", "limit 5 to yr=2010"]


@pytest.mark.parametrize(
    "layout",
    [
        "{1}\n",
        "  {1}  \r\n\r\n",
        "{0} {1}\n",
        "{0}. {1}\n",
        "{0}. {1} ",
        "{0}.{1}\n",
        "#{0} {1}\n",
        "{0})\xa0{1}\n",
        "{0}     {1} (1234)\n",
        "{0} {1} 1,234\n",
        "{0}\t{1}\t1234\tAdvanced\n",
        "{0}\n{1}\n3\n",
        "{1} (12)\n",
        "{0} {1} (12) ",
        "#{0} {1} ",
        "{0}{1}\n",
        "({0}) {1}\n",
        "{0} - {1}\n",
        "Line {0}: {1}\n",
        "• {1}\n",
        "{0},{1}\n",
        "{0}; {1}; 1,234\n",
        "{0}\t1234\t{1}\n",
        "| {0} | {1} | 1234 |\n",
    ],
)
@pytest.mark.parametrize(
    "header", ["", "Database: Ovid MEDLINE(R) ALL <1946 to May 1, 2020>\nSearch Strategy:\n----\n"]
)
def test_layouts(layout, header):
    text = "\ufeff" + header + "".join(layout.format(*each) for each in enumerate(STRATEGY, 1))
    lines, warnings = OVID.read_lines(text)
    assert (lines, len(warnings)) == (dict(enumerate(STRATEGY, 1)), 2 if header else 0)
    assert dialect_of(text) is OVID


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_a_history_that_a_spreadsheet_saved(delimiter, quoting):
    lines, file = dict(enumerate([*STRATEGY, '"a and b".ti,ab.'], 1)), io.StringIO()
    rows = [("Results", "#", "Searches"), *((12, *each) for each in lines.items())]
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert dialect_of(file.getvalue()) is OVID and OVID.read_lines(file.getvalue()) == (lines, [])


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("header", [[], [("#", "Searches", "Results")], [("", "Search terms", "Hits")]])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, None])
def test_a_table_of_numbers_searches_and_counts(delimiter, header, quoting):
    lines, file = dict(enumerate([*STRATEGY, '"a and b"/dt, th', '("a, b" or c).ti,ab,kf'], 1)), io.StringIO()
    rows = [*header, *((str(number), query, "1234") for number, query in lines.items())]
    if quoting is None:
        file.writelines(f"{delimiter.join(row)}\n" for row in rows)
    else:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert dialect_of(file.getvalue()) is OVID and OVID.read_lines(file.getvalue()) == (lines, [])


def test_a_comma_that_may_belong_to_the_count_is_refused():
    with pytest.raises(UsageError, match="with tabs"):
        OVID.read_lines("#,Searches,Results\n1,a.ti.,5\n2,b.ti.,6\n3,or/1,2,11")


def test_what_is_left_out_of_a_table_is_named():
    text = "Embase 1974-\nWho\t1\t[adults]\t0\n\t2\t(a or\nb).ti.\t7\n\t3\tc.ti.\tnew\t9\n\t4\t2 or 3\t12"
    lines, warnings = OVID.read_lines(text)
    assert lines == {2: "(a or b).ti.", 3: "c.ti.", 4: "2 or 3"}
    assert [each.split("`")[1] for each in warnings] == ["Embase 1974-", "[adults]", "Who", "new"]
    assert "not MeSH's" in warnings[0]


@pytest.mark.parametrize("text", ["1,3-butadiene.tw.\n2,4-D.tw.\n1 or 2", "S1 unit.tw.\nS2 unit.tw.\n1 or 2"])
def test_terms_that_start_like_numbers_of_lines(text):
    assert list(OVID.read_lines(text)[0].values()) == text.splitlines()


def test_an_unquoted_heading_is_told_by_the_vocabulary():
    def known(candidates):
        return [each for each in candidates if each.text == "Salt and Pepper"]

    texts = "*Salt and Pepper/ae or a/", "(Salt and Pepper).sh.", "Salt and Sugar/", "Salt and Pepper.ti."
    assert [OVID.write(OVID.parse(text, None, known)[0]) for text in texts] == [
        '*"Salt and Pepper"/ae or a/',
        '"Salt and Pepper"/',
        "Salt.mp. and Sugar/",
        "Salt.mp. and Pepper.ti.",
    ]


def test_one_column_that_a_spreadsheet_saved():
    lines, _ = OVID.read_lines('"(""a b"" or c).ti,ab."\n"Aorta, Abdominal/"\n"d or e"\n')
    assert lines == {1: '("a b" or c).ti,ab.', 2: "Aorta, Abdominal/", 3: '"d or e"'}


def test_a_pasted_table_keeps_its_quotes():
    lines, _ = OVID.read_lines('#\tSearches\tResults\n1\t"a and b"/\t5\n2\t"c or d"\t6\n')
    assert lines == {1: '"a and b"/', 2: '"c or d"'}


def test_wrapped_rows_and_headings_between_lines():
    text = "1 (a or\nb).tw.\n2 heart\nattack.mp. [mp=title,\nabstract]\nOutcomes\n3 1 or\n2\n4 c.ti.\nor d.ti.\n"
    lines, warnings = OVID.read_lines(text)
    assert lines == {1: "(a or b).tw.", 2: "heart attack.mp. [mp=title, abstract]", 3: "1 or 2", 4: "c.ti. or d.ti."}
    assert warnings == ["`Outcomes` is not a line of the search, and was left out."]
    assert list(OVID.read_lines("3 dus.tw.\n4 dus.tw.\n1 or 2")[0].values()) == ["3 dus.tw.", "4 dus.tw.", "1 or 2"]
    for text, reason in (
        ("1. a.ti.\nb.ti.\n2. c.ti.", "without the next number"),
        ("1. a/\n2. b/\n2. c/", "this number too"),
    ):
        with pytest.raises(UsageError, match=reason):
            OVID.read_lines(text)


@pytest.mark.parametrize(
    ("dialect", "texts"),
    [
        (
            "ovid",
            [
                "Asthma/",
                "exp Asthma/dt",
                "*Asthma/dt",
                "a.tw",
                '"a b".jn.',
                "a adj b",
                "child$",
                "wom#n",
                "Smith J.au.",
            ],
        ),
        ("ovid", ["1 a\n2 b\n3 or/1-2", "1 a\n2 limit 1 to humans", 'a.ti. and "b"[kp]', "Letter/ [Publication Type]"]),
        ("pubmed", ["asthma", "Asthma/drug therapy", "HIV/AIDS and/or TB", "why?", '"a.ti."', "health.gov.au", "$5"]),
        ("pubmed", ["10.1000/j.ab.", "https://doi.org/10.1000/a/", "a[ti] // as a.ti.", "1 a[ti]\n2 b[mh]\n3 or/1-2"]),
    ],
)
def test_the_dialect_is_told_from_the_text(dialect, texts):
    assert [text for text in texts if dialect_of(text).name != dialect] == []


@pytest.mark.parametrize(
    ("query", "translation", "loss"),
    [
        ("exp *Asthma/dt or Cough/", '"Asthma/drug therapy"[majr] OR "Cough"[mh:noexp]', ""),
        ("exp Asthma/th", '"Asthma/therapy"[mh]', "subheadings under"),
        ("(COVID-19 or wheez$).mp.", '"COVID-19"[tw] OR wheez*[tw]', ""),
        ("asthma.ti,ab.", "asthma[tiab]", "also searches keywords"),
        ("((a or b) adj3 c).ti.", '"a c"[ti:~2] OR "b c"[ti:~2]', ""),
        ("((lung or skin) adj canc$).ti.", '"lung canc*"[ti] OR "skin canc*"[ti]', ""),
        ("(lung adj3 canc$).ti.", "lung[ti] AND canc*[ti]", "adj became AND"),
        ("tumo?r.ti.", "tumo*r[ti]", "only wildcard"),
        ("ear$.ti.", "ear*[ti]", "4 characters"),
        ("crohn$ disease.ti.", '"crohn* disease"[ti] OR "crohn* s disease"[ti]', ""),
        (
            '"hip pain"[tiab:~2] AND Asthma/therapy[mh:noexp]',
            '(hip adj3 pain).ti,ab,kf,ot. and "Asthma"/th',
            "",
        ),
        ('"why not?"[ti] OR "12"[ti]', '("why not" or "12").ti.', ""),
        ("asthma", "asthma.mp.", "other word forms"),
        ("2020/03[dp]", '"2020".yr.', "whole years"),
        ("smith[1au]", "smith[1au]", "no field"),
    ],
)
def test_translations(query, translation, loss):
    found = translate(query)
    assert found.translation == translation
    assert loss in " ".join(found.warnings) if loss else not found.warnings


PIECES = [
    *'ab1*$?#:"()[]/.,-',
    " ",
    " ",
    " or ",
    " and ",
    " not ",
    " adj ",
    " adj2 ",
    "exp ",
    ".ti.",
    ".sh.",
    ".ed.",
    "dt",
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_text_is_refused_or_is_written_so_that_it_reads_the_same(query):
    try:
        tree, _ = OVID.parse(query, None)
    except QueryError as refusal:
        assert 0 <= refusal.position <= len(query)
    else:
        written = OVID.write(tree)
        assert OVID.write(OVID.parse(written, None)[0]) == written


@pytest.mark.parametrize("text", ["(" * 500, "a adj2 " * 50 + "b", "(a or b) " * 50, "a or b and " * 50 + "c"])
def test_deep_nesting_is_refused(text):
    with pytest.raises(QueryError, match="nest"):
        OVID.parse(text, None)


def test_a_long_term_or_an_endless_line_is_refused():
    with pytest.raises(QueryError, match="1,000 characters"):
        OVID.parse("a" * 90_000, None)
    with pytest.raises(QueryError, match="runs on"):
        OVID.read_lines("1. (a.ti.\n" + "or some other words\n" * 15_000)
