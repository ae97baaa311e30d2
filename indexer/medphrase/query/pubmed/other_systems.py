"""Detecting the query languages of other databases, which would otherwise be searched for as words."""

import re

from medphrase.errors import QueryError
from medphrase.query.pubmed.tokens import QUOTES

_START = r"(?:^|(?<=[(\n])|(?<=\b(?:AND|NOT|and|not) )|(?<=\b(?:OR|or) ))\s?"  # of a term
_UNTAGGED = r'(?![^()"\[\]\n]{0,80}?\[)'
_EMBASE_FIELD = "ti|ab|kw|de|it|au|af|ad|jt|ta|la|tn|dn|mn|rn|lnk|py|tt|ok"
_CINAHL_FIELD = "MH|MM|MJ|MW|TI|AB|TX|SU|DE|KW|PT|AU|SO|XB"
_STAGE = r"(?<!stage)(?<!status)(?<!clinical)(?<!pathologic)(?<!influenza)(?<!omega)(?<!dietary)(?<!T[0-4])"
_WORD_BEFORE = r"(?<=[^\W\d_])(?<!\bAND)(?<!\bNOT)(?<!\bOR)(?<!\b(?:and|not|the))(?<!\b(?:or|of|in))"
_NO_OPERATOR = r"(?!(?i:and|or|not)\b)"
_NAMES = r"(?!(?i:fatty|pufa|disease|sleep|neuraminidase|node|nodal|amplitude|component|fixation|M[01]))"

_HEADING, _FIELD, _NEAR = "a heading as Asthma[mh]", "a field as [tiab]", 'proximity as "a b"[tiab:~3]'

# Each system's marks, and how PubMed says the same. Quoted text is blanked out before they are looked for.
_SYSTEMS = {
    "the Cochrane Library's": {
        r"(?i:MeSH descriptor\s*[:\[]|explode all trees|this term only)": _HEADING,
        r"\[mh\s+[\^\"\w][^\]:]{0,200}\]": _HEADING,
        r"\{\s*(?i:or|and)\s+#?[0-9]": "each line, as in #1 OR #2",
        r"\(Word variations have been searched\)": "a wildcard, as in implant*",
    },
    "Embase's": {
        r"(?<=\S)/(?i:exp|mj|syn)\b|(?<=['’\"])/(?:de|br)\b": _HEADING,
        r"(?<=\w)/de(?=\s*(?:$|\)|(?i:and|or|not)\b))": _HEADING,
        r"\[[^\[\]]{1,40}\]/(?:lim|py|sd)\b": "a limit as english[la] or 2000:2010[dp]",
        rf"(?<=['’]):(?:{_EMBASE_FIELD})\b": _FIELD,
    },
    "CINAHL's (EBSCO)": {
        r"\b(?:MH|MM)\s*\"|\bMH\s+[A-Z][^\n()\[]{0,80}\+": _HEADING,
        rf"{_START}(?:{_CINAHL_FIELD})(?:\s*[\"(]|\s+\w+\*{_UNTAGGED})": _FIELD,
        rf"{_START}(?:TI|TX|MH|XB)\s+{_NO_OPERATOR}\w+{_UNTAGGED}": _FIELD,
        r"^\(?S[0-9]{1,3}(?:[ ()]+(?i:and|or|not)[ (]+S[0-9]{1,3})+\)?$": "a line as #1",
        r"^S[0-9]{1,3}(?=[.\t ].*\nS[0-9]{1,3}[.\t ])": "a line as #1",
        rf"(?<=[)\"*]) [NnWw][0-9]{{1,2}} ?(?=[(\"]|\b{_NO_OPERATOR}\w)": _NEAR,
        rf"{_WORD_BEFORE} [NnWw][0-9]{{1,2}} (?=[(\"]|\w+\*{_UNTAGGED})": _NEAR,
        rf"{_WORD_BEFORE}{_STAGE} [NW][0-9]{{1,2}} {_NO_OPERATOR}{_NAMES}(?=\w){_UNTAGGED}": _NEAR,
    },
    "Web of Science's": {
        r"\b(?i:TS|TI|AB|AK|KP|AU|SO|PY|DT|LA|WC|SU|ALL|OG|CU|DOP)\s*=": _FIELD,
        r"\b(?:TOPIC|TITLE):\s*[(\"]|(?<=\S )\((?:Topic|All Fields)\)|\b(?:Indexes|Timespan)\s*=": _FIELD,
    },
    "Scopus's": {
        r"\b(?:(?i:TITLE-ABS(?:-KEY)?(?:-AUTH)?)|TITLE|AUTHKEY|INDEXTERMS|LIMIT-TO)\s*\(": _FIELD,
        r"\bPUBYEAR\s*(?:[<>=]|AFT|BEF|IS)": "dates as 2000:2010[dp]",
        r"\b(?i:w|pre)/[0-9]+\b": _NEAR,
    },
    "ProQuest's": {r"\b(?:MAINSUBJECT(?:\.\w+)*|(?i:noft|ti,ab|ab,ti))\(": _FIELD},
    "Embase's or the Cochrane Library's": {rf"(?<=[^\s\[]) ?:(?:{_EMBASE_FIELD})\b(?![^\[\]]{{0,20}}\])": _FIELD},
    "Embase's, the Cochrane Library's or Web of Science's": {
        rf"\b(?i:near|next)/[0-9]+\b|(?<=[a-z)\"*] )(?:NEAR|NEXT)(?= [a-z(\"]){_UNTAGGED}": _NEAR,
        r"(?<=[)\"*] )(?:near|next)(?= [(\"])|(?<=[)*] )(?:near|next)(?= \w)": _NEAR,
    },
}
_MARKS = [
    (re.compile(mark, re.MULTILINE), name, advice) for name in _SYSTEMS for mark, advice in _SYSTEMS[name].items()
]
_JSON = re.compile(r'\s*\{\s*"\w+"\s*:\s*\{')
_QUOTED = re.compile(f"[{QUOTES}]([^{QUOTES}\n]*)[{QUOTES}]")


def refuse_other_systems(text: str) -> None:
    """Raise a `QueryError` that names the system, at the first of its marks. Ovid's syntax passes."""
    if _JSON.match(text):
        raise QueryError("this is JSON. Give a query in the server's language as --dsl, or in Python as a dict.")
    blanked = _QUOTED.sub(lambda quoted: f'"{"_" * len(quoted[1])}"', text)
    for mark, name, advice in _MARKS:
        if found := mark.search(blanked):
            written = text[found.start() : found.end()].lstrip()
            raise QueryError(
                f"`{written.strip()[:40]}` is {name} syntax, which medphrase does not run. Use the review's PubMed or "
                f"Ovid MEDLINE search, or write {advice}. To search for it as text, quote it.",
                found.end() - len(written),
            )
