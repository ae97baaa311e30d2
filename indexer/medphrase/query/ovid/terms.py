"""One term of Ovid's syntax, as a term of the tree: words with wildcards, a heading, a date or another value."""

import calendar
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from medphrase.engines.proximity import Proximity, Span, fits, is_wild, server_terms, word_start, words_in
from medphrase.errors import QueryError
from medphrase.query.ast import Node, OvidHeading, OvidWords, Term, combine
from medphrase.query.compile.words import MAX_NEAR_WORDS, MAX_STARS, MAX_WILD_LENGTH, MAX_WORD_LENGTH
from medphrase.query.ovid import fields
from medphrase.query.ovid.tokens import DASH
from medphrase.query.pubmed import codes, tags
from medphrase_scoring.text.folding import fold, plain_name

Warn = Callable[[str], None]

LAST_YEAR = 3000  # stands for `Current`
MAX_WILDCARDS = 12  # in a word, where `$5` counts five
MAX_CHOICES = 20_000  # see `server_terms`

_COLON = re.compile(r"(?<=[^\W_]):(?![^\W_]|\s+[0-9])")  # which also truncates
_TRUNCATION = re.compile(rf"[$*]([0-9]{{1,2}})(?![^\W_])|\$|{_COLON.pattern}")
_WORD = re.compile(r"(?:[^\W_]|[*?#])+")
_SAFE = re.compile(r"[\w*?#$'’-]+(?: [\w*?#$'’-]+)*")
_SYNTAX = re.compile(r"(?:^| )(?:and|or|not|adj[0-9]*|use|exp|limit|near|next)(?: |$)|^[\W0-9]+$", re.IGNORECASE)
_HEADING = re.compile(
    r"(?P<before>\*?\s?(?:exp(?:lode|\.)?\s+|exp(?=[*\"]))?\*?\s?)(?P<name>\"[^\"]*\"\s?|.+?)/(?P<after>[^/\"]*?)\.?",
    re.IGNORECASE,
)
_NAMED_THINGS = (
    *("disease", "diseases", "syndrome", "syndromes", "disorder", "dementia", "type", "palsy", "lymphoma", "lymphomas"),
    *("sarcoma", "tumor", "tumour", "esophagus", "oesophagus", "thyroiditis", "contracture", "phenomenon", "chorea"),
    *("encephalopathy", "aphasia", "ataxia", "granulomatosis", "arteritis", "gangrene", "neuroma", "health"),
)
_TYPE_NOTE = re.compile(r"\s*[\[(]publication type[\])]", re.IGNORECASE)


def words(text: str, position: int) -> tuple[str, ...]:
    """A phrase's search words, with the wildcards of `proximity.word_pattern`."""
    plain = _TRUNCATION.sub(lambda mark: "?" * int(mark[1]) if mark[1] else "*", fold(text).lower())
    found = tuple(re.sub(r"[*?]*\*[*?]*", "*", word) for word in _WORD.findall(plain))
    if not found:
        raise QueryError("there is no word to search for here. Remove this term.", position)
    for word in found:
        if len(word) > MAX_WORD_LENGTH:
            raise QueryError(f"a word may have up to {MAX_WORD_LENGTH} characters. Shorten it.", position)
        if is_wild(word):
            _check_wildcards(word, position)
    return found


def _check_wildcards(word: str, position: int) -> None:
    wildcards = len(re.findall("[*?#]", word))
    if wildcards == len(word) and word.strip("#"):
        raise QueryError("a wildcard is part of its word, as in child$ or tumo?r. Move it, or remove it.", position)
    if word.startswith("*") and len(word) - wildcards < 3:
        raise QueryError("a word that starts with a wildcard needs three letters. Add some.", position)
    after_star = len(re.findall("[*?#]", word.partition("*")[2]))
    if len(word.encode()) > MAX_WILD_LENGTH or wildcards > MAX_WILDCARDS or after_star >= MAX_STARS:
        limits = f"{MAX_WILD_LENGTH} characters and {MAX_WILDCARDS} wildcards, with {MAX_STARS - 1} after a `*`"
        raise QueryError(f"a word with wildcards may have up to {limits}. Shorten it.", position)


def with_possessives(span: Span) -> tuple[Span, ...]:
    """The ways to match a span. `crohn$ disease` must find `Crohn's disease`, whose `s` is a word in the index."""
    if not isinstance(span, Proximity):
        places = [at for at in range(1, len(span)) if span[at - 1].endswith("*") and _is_named(span[at])]
        return span, *((*span[:at], "s", *span[at:]) for at in places[:1])
    first, second = (tuple(way for each in side for way in with_possessives(each)) for side in span.operands)
    if not span.gap and any(isinstance(each, tuple) and _is_named(each[0]) for each in second):
        first += tuple((*each, "s") for each in first if isinstance(each, tuple) and each[-1].endswith("*"))
    return (replace(span, operands=(first, second)),)


def _is_named(word: str) -> bool:
    """Whether a word is one of those that often follow a name with `'s`."""
    return len(word_start(word)) > 2 and any(fits(each, word) for each in _NAMED_THINGS)


def written(span: Span) -> str:
    """A span in Ovid's syntax, ready for its fields."""
    if not isinstance(span, Proximity):
        return as_text(" ".join(re.sub(r"\?{2,}$", lambda marks: f"${len(marks[0])}", word) for word in span))
    operands = (f"({' or '.join(map(written, each))})" if each[1:] else written(each[0]) for each in span.operands)
    return f"({(' adj ' if span.is_ordered else f' adj{span.gap + 1} ').join(operands)})"


def as_text(text: str) -> str:
    """The text, in quotes if some of it would be read as syntax."""
    return text if _SAFE.fullmatch(text) and not _SYNTAX.search(text) else f'"{text}"'


def phrase_term(text: str, field_codes: Sequence[str], position: int, warn: Warn) -> Node:
    """A word or a phrase in some fields."""
    text = " ".join(text.replace('"', " ").split())
    is_number = "rn" in field_codes and fields.REGISTRY_NUMBER.fullmatch(text)
    of_words = tuple(code for code in field_codes if code in fields.WORD_CODES)
    found: list[Node] = [Term(text, "rn", True, position)] if is_number else []
    if of_words:
        found.append(_words_term(as_text(_COLON.sub("*", text)), words(text, position), of_words, position, warn))
    found += [_value_term(text, code, position, warn) for code in field_codes if code not in of_words]
    return combine("OR", found)


def proximity_term(span: Span, field_codes: Sequence[str], position: int, warn: Warn) -> Node:
    if not isinstance(span, Proximity):
        return phrase_term(written(span), field_codes, position, warn)
    if sum(1 for _ in words_in(span)) > MAX_NEAR_WORDS or server_terms(span) > MAX_CHOICES:
        raise QueryError(f"this proximity has over {MAX_NEAR_WORDS} words, or nests too deep. Split it.", position)
    of_words = tuple(code for code in field_codes if code in fields.WORD_CODES)
    if not of_words:
        raise QueryError(f".{field_codes[0]}. holds whole values, so adj does not work there. Use .hw.", position)
    for code in field_codes:
        if code not in of_words:
            warn(f"`.{code}.` holds whole values, so terms with adj were not searched for there.")
        elif code in fields.NAME_WORDS:
            others = "authors and journals" if code in ("jw", "nw") else "headings, substances and publication types"
            warn(f"With adj, `.{code}.` searches the names of {others} alike.")
    return _words_term(written(span), span, of_words, position, warn)


def _words_term(text: str, span: Span, field_codes: tuple[str, ...], position: int, warn: Warn) -> OvidWords:
    searched = set(field_codes)
    if "kw" in searched and searched.isdisjoint(("kf", "mp", "af")):
        warn("`.kw.` was searched as `.kf.`: it also finds words within a longer keyword.")
    if searched.isdisjoint(("kf", "kw", "mp", "af")) and "title_abstract" in fields.indexed(field_codes):
        warn("Beside the title and the abstract, `.ot.` also searches keywords and translated abstracts.")
    if leading := next((word for word in words_in(span) if word.startswith("*")), None):
        warn(f"`{leading}` was searched with any start. Ovid's own wildcards can't start a word.")
    return OvidWords(text, fields.nearest_tag(field_codes), position=position, fields=field_codes, span=span)


def _value_term(text: str, code: str, position: int, warn: Warn) -> Term:
    if code in fields.DATES:
        return date_term(text, code, position, warn)
    found, name = words(text, position), plain_name(text)
    has_wildcard = any(map(is_wild, found)) and code != "do"
    if code in fields.WHOLE_NAMES and has_wildcard:
        return OvidWords(as_text(text), fields.WHOLE_NAMES[code], position=position, fields=(code,), span=found)
    if code in ("au", "fa") and not re.search("[?#]", "".join(found)):
        return Term(_TRUNCATION.sub("*", text), "au", True, position)
    if has_wildcard:
        raise QueryError(f".{code}. does not take this wildcard. Write the values out, with `or`.", position)
    if code in ("fs", "xs"):
        return Term(codes.subheading(name) or text, fields.WHOLE_NAMES[code], True, position)
    if code == "sh" and name in fields.PUBLICATION_TYPES:
        return Term(text, "pt:noexp", True, position)
    if tag := (fields.WHOLE_NAMES | fields.VALUES).get(code):
        return Term(text, tag, tag != "pmid", position)
    if code == "dz" and name == fields.EVERYTHING:
        return Term("*", position=position)
    if code == "st" and name in fields.STATUSES:
        return Term(fields.STATUSES[name], "sb", position=position)
    if code == "st" and name == "in data review":
        warn("`in data review` was searched as `in process`, which here covers both.")
        return Term("inprocess", "sb", position=position)
    if code == "sb" and name in codes.JOURNAL_SUBSETS:
        return Term(f"jsubset{name}", position=position)
    if code == "cm" and (link := f"has{name.replace(' ', '')}") in tags.LINK_FILTERS:
        return Term(link, position=position)
    example = {"dz": fields.EVERYTHING, "st": "medline", "sb": "aim", "cm": "comment on"}[code]
    raise QueryError(f"`{text[:40]}` is not supported in .{code}. Write a value such as {example}.{code}.", position)


def is_heading(text: str) -> bool:
    """Whether a term without fields is a heading."""
    return bool(_HEADING.fullmatch(text) or re.match(r"exp\s", text, re.IGNORECASE))


def heading_term(text: str, position: int) -> Node:
    """`exp *Asthma/dt, th` and its simpler forms."""
    if not (match := _HEADING.fullmatch(text) or _HEADING.fullmatch(f"{text}/")):
        raise QueryError("this is not a heading. Write one as exp Asthma/ or Asthma/dt.", position)
    name, after = _TYPE_NOTE.sub("", match["name"].strip('" ')), match["after"].strip()
    explodes = "exp" in match["before"].lower() or after.lower() == "exp"
    if slash := re.search(r'/(?:[a-z]{2})? |"', name):
        raise QueryError(
            "an operator is missing here. Add `or` or `and`.", position + match.start("name") + slash.end()
        )
    if any(map(is_wild, words(name.replace(":", " "), position))):
        raise QueryError("a heading takes no wildcard. Write it out, or search its words with .hw.", position)
    option = "" if explodes else ":noexp"
    if plain_name(name) in fields.PUBLICATION_TYPES and after.lower() in ("", "exp"):
        return Term(name, f"pt{option}", True, position)
    tag = ("majr" if "*" in match["before"] else "mh") + option
    if after.lower() in ("", "exp"):
        return Term(name, tag, True, position)
    kind = OvidHeading if explodes else Term
    subheadings = _subheadings(match["after"], position + match.start("after"))
    return combine("OR", [kind(f"{name}/{each}", tag, True, position) for each in subheadings])


def _subheadings(text: str, position: int) -> Iterator[str]:
    for part in re.finditer(r"[^,\s][^,]*", text):
        if not (name := codes.subheading(plain_name(part[0]))):
            advice = "Correct it. If the / is part of a phrase, add a field such as .mp"
            raise QueryError(f"`{part[0][:40]}` is not a subheading. {advice}.", position + part.start())
        yield name


def date_term(text: str, code: str, position: int, warn: Warn) -> Term:
    """A date such as `20120315`, its start such as `2012*`, or a range such as `2000 -Current` or `2000:2010`."""
    ends = [each.strip() for each in re.split(rf"{DASH}|:(?=\s*[0-9])|\bto\b", text.replace('"', "").lower())]
    digits = [re.sub(r"[$*:?#]+$|[$*][0-9]$", "", end) for end in ends]
    size = 4 if code in ("yr", "dp", "em") else 8
    if code == "em":
        warn("`.em.` is the week in which Ovid loaded a citation. The year in which NLM completed it was searched.")
    if code == "ed":
        warn("`ed` is the date on which NLM completed a citation. Many newer ones have none. For an update, use `dt`.")
    if len(ends) == 2:
        digits = [digits[0] or "1000", str(LAST_YEAR) if digits[1] in ("", "current") else digits[1]]
    is_cut = len(ends) == 1 and digits != ends
    if len(ends) > 2 or not all(
        re.fullmatch(rf"[1-9][0-9]{{{1 if is_cut else 3},{size - 1}}}", each) for each in digits
    ):
        example = "2012, 201* or 2000-2010" if size == 4 else "20120315, 2012* or 20120101-20151231"
        example += ", since Ovid's weeks are not in NLM's files; for months and days, use dt" if code == "em" else ""
        raise QueryError(f"`{text[:40]}` is not a date for {code}. Write {example}.", position)
    first, last = _day(digits[0].ljust(8, "0")), _day(digits[-1].ljust(8, "9"))
    if first[1:] == (1, 1) and last[1:] == (12, 31):
        first, last = first[:1], last[:1]
    shown = dict.fromkeys("/".join(f"{part:02}" for part in day) for day in (first, last))
    return Term(":".join(shown), fields.DATES[code], position=position)


def _day(digits: str) -> tuple[int, ...]:
    """The nearest real day, since Ovid compares the digits only, and `20160631` is often written."""
    year, month = int(digits[:4]), min(max(int(digits[4:6]), 1), 12)
    day = 31 if int(digits[4:6]) > 12 else 1 if not int(digits[4:6]) else int(digits[6:])
    return year, month, min(max(day, 1), calendar.monthrange(year, month)[1])
