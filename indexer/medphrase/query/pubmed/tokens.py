"""Cutting a query into tokens, whatever a word processor has done to it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from medphrase.errors import QueryError
from medphrase.query.pubmed.tags import DATE_TAGS, FILTERS, short_form
from medphrase_scoring.text.words import INVISIBLE

QUOTES = '"“”„‟″«»＂'
OPERATORS = ("AND", "OR", "NOT")
UNDECODED = re.compile("[\ud800-\udfff]")  # what Python makes of an argument's bytes that are not UTF-8

_PLAIN = str.maketrans("（）［］＊∗＃" + QUOTES, "()[]**#" + '"' * len(QUOTES))
_VISIBLE = str.maketrans("", "", "".join(INVISIBLE))
_NO_DATA = "this filter is not supported. Remove it"
_DAY = r"[0-9]{4}(?:[/-][0-9]{1,2}(?![0-9])){0,2}"
_TAG = r"\[(?P<tag>[^\[\]]*)\]"
# PubMed also writes a range as two terms: `"2000"[dp] : "2010"[dp]`.
_TIME = r"(?:[ ][0-9]{2}:[0-9]{2})?"
_DATES = re.compile(
    rf"""(?: "?(?P<first>{_DAY}){_TIME}"? (?:\s*\[(?P<first_tag>[^\[\]]*)\])? \s*(?:[:\-‐-―−]|(?i:to))\s* )?
    "?(?P<last>{_DAY}|(?i:present|current)){_TIME}"? (?=\s*{_TAG})""",
    re.VERBOSE,
)
_TAG_IN_OTHER_BRACKETS = re.compile(
    r'(?<=[\w"*])( ?)[({](tiab|majr|mesh(?: terms| major topic)?(?::noexp)?|'
    r"title/abstract|text word|publication type)[)}]",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    rf"""(?P<open>\() | (?P<close>\)) | {_TAG} | ""(?P<twice>[^"\s][^"]*)"" | "(?P<quoted>[^"]*)"
    | \#\s?(?P<line>[0-9]{{1,9}})(?=[\s()"]|\.?$|AND|OR|NOT)
    | (?P<word> (?:AND|OR|NOT)(?=\#) | 10\.[0-9]{{4,9}}/(?:[^\s()\[\]"]|\([^\s()]*\))+ | [^\s()\[\]"]+ )
    | (?P<stray>\S)""",
    re.VERBOSE,
)
_ANY_OPERATOR = re.compile(r"(?:^|[\s)])(?:AND|OR|NOT)(?:[\s(]|$)")
_AROUND_OPERATOR = re.compile(r"[\s)]+(?:AND|OR|NOT)[\s(].*|.*[\s)](?:AND|OR|NOT)[\s(]+", re.DOTALL)
_OVID_WILDCARD = re.compile(r"(?<=[^\W\d])(?:[?#]{1,2}(?=[^\W\d])|\$[0-9]?(?!\w))")
_BEFORE_TAG = re.compile(r'[^()"\[\]A-Z]{0,80}\[')
_UP_TO_TAG = re.compile(r'"(?P<text>[^"()\[\]]{0,200})(?=\[)')
# Other systems' syntax, which would otherwise be searched for as words. `other_systems` names whole languages.
_FOREIGN = {
    r"[-!][^\W\d].*": "to leave a word out, write NOT before it",
    r".*\|.*": "write OR",
    r".*\w[?#]\w.*|.*\w\$[0-9]*": "PubMed's only wildcard is `*`. Use that",
    r"(?i:adj[0-9]*|(?:near|next|w|pre)/[0-9]+)": 'write proximity as "a b"[tiab:~3]',
    r".*\.(?:ti|ab|tw|mp|kw|kf|sh|pt|fs)(?:,[a-z]{2})*\.?|:(?:ti|ab|kw)\b.*": "write a tag such as [ti]",
    r"(?i:title|abstract|author|ti|ab|mh):\w.*": "write a tag such as [ti]",
    r"[^\W\d]+/(?i:exp|mj)?": "write a heading as Asthma[mh]",
    r"#[0-9].*|(?i:or|and)/#?[0-9].*": "name each line, as in #1 OR #2",
    r"(?i:has(?:fulltext|nonenglishabstract|associateddata|references|citations)|lo(?:attr|prov)\w+|loall)": _NO_DATA,
    r"(?i:owner(?:nlm|nasa|pip|kie|hsr|hmd|sis|notnlm)|(?:pubstatus|indexingmethod_|jsubset)\w*)": _NO_DATA,
}


@dataclass(frozen=True)
class Token:
    kind: str  # open, close, tag, quoted, line, word, dates, operator or end
    text: str
    position: int


def tokens(query: str, warn: Callable[[str], None]) -> Iterator[Token]:
    query, place = _with_square_brackets(query.translate(_PLAIN), warn), 0
    while match := _TOKEN.search(query, place):
        kind, start, place = match.lastgroup or "", match.start(), match.end()
        text = match[kind]
        if (dates := _DATES.match(query, start)) and _are_dates(dates):
            last = "3000" if dates["last"].isalpha() else dates["last"]
            kind, text, place = "dates", ":".join(filter(None, (dates["first"], last))), dates.end()
        elif kind == "stray" or (kind == "quoted" and _is_out_of_step(text)):
            text, place = _without_partner(query, start)
            warn(f"A quotation mark has no partner in `{query[max(start - 20, 0) : start + 30]}`, and was left out.")
            kind = "quoted" if text else "word"
        elif kind == "quoted" and _ANY_OPERATOR.search(text.strip()[1:-1]):
            warn(f'`"{text[:80]}"` was searched as one phrase, with its operator as a word.')
        text = " ".join(text.translate(_VISIBLE).split())
        if kind in ("word", "quoted") and _OVID_WILDCARD.search(text) and _BEFORE_TAG.match(query, place):
            written, text = text, _OVID_WILDCARD.sub("*", text)
            warn(f"PubMed's only wildcard is `*`, so `{written[:80]}` was searched as `{text[:80]}`.")
        if kind == "word" and (advice := foreign_syntax_advice(text)):
            raise QueryError(f"`{text[:40]}`: {advice}, or quote it as text.", start)
        if kind == "word" and text.lower() == "and/or":
            warn(f"`{text}` was read as OR.")
            text = "OR"
        if text or kind != "word":
            yield Token(
                "operator" if kind == "word" and text in OPERATORS else kind.replace("twice", "quoted"), text, start
            )
    yield Token("end", "", len(query))


def _with_square_brackets(query: str, warn: Callable[[str], None]) -> str:
    """The query with `asthma[tiab]` for `asthma(tiab)`, which journals' typesetters make of it."""

    def corrected(tag: re.Match[str]) -> str:
        if query.count('"', 0, tag.start()) % 2:
            return tag[0]
        warn(f"`{tag[0].strip()}` was read as the tag [{tag[2]}].")
        return f"{tag[1]}[{tag[2]}]"

    return _TAG_IN_OTHER_BRACKETS.sub(corrected, query)


def _is_out_of_step(quoted: str) -> bool:
    """Whether two quotation marks hold what lies between phrases, so that one before or between them is missing."""
    tags = (short_form(tag) for tag in re.findall(_TAG, quoted))
    return any(tags) or bool(_AROUND_OPERATOR.fullmatch(quoted))


def _without_partner(query: str, start: int) -> tuple[str, int]:
    """The phrase that a lone quotation mark opens, if any, and its end. Only beside a tag is the meaning certain."""
    found = _UP_TO_TAG.match(query, start)
    if found and not _ANY_OPERATOR.search(found["text"]):
        return found["text"].strip(), found.end()
    if query[start - 1 : start + 1] == ']"' and not query[start + 1 : start + 2].isalnum():
        return "", start + 1
    raise QueryError(f"this {query[start]} has no partner. Add one, or remove it.", start)


def foreign_syntax_advice(word: str) -> str | None:
    """Advice on what to write in place of a word, if it is another system's syntax."""
    if word.lower() in FILTERS:
        return None
    return next((advice for pattern, advice in _FOREIGN.items() if re.fullmatch(pattern, word[:100])), None)


def _are_dates(match: re.Match[str]) -> bool:
    tag = short_form(match["tag"])
    is_whole = bool(match["first"]) or not match["last"].isalpha()
    return is_whole and tag in DATE_TAGS and short_form(match["first_tag"] or match["tag"]) == tag
