"""Writing a tree in Ovid's syntax. What came from that syntax is written without loss."""

import re
from collections.abc import Callable
from datetime import date
from itertools import groupby

from medphrase.engines.proximity import Proximity
from medphrase.query.ast import Node, Operation, OvidHeading, OvidWords, Term, combine, referenced_line
from medphrase.query.compile.dates import date_clause
from medphrase.query.compile.words import words_of
from medphrase.query.ovid import fields
from medphrase.query.ovid.terms import LAST_YEAR, as_text, with_possessives, written
from medphrase.query.pubmed import codes, filters, tags
from medphrase.query.pubmed.parser import parse
from medphrase_scoring.text.folding import plain_name

Lose = Callable[[str], None]

_TEXT_CODES = {"ti": "ti", "ab": "ab", "tiab": "ti,ab,kf,ot", "tw": "mp", "ot": "kf", "ad": "in", "all": "af"}
_CODES = {tag: code for code, tag in reversed((fields.WHOLE_NAMES | fields.VALUES | fields.DATES).items())}
_SUBHEADING_CODES = {name: code for code, name in codes.SUBHEADINGS.items()}
_LANGUAGES = {code: name for name, code in reversed(codes.LANGUAGES.items())}
_STATUSES = {subset: status for status, subset in fields.STATUSES.items()}
_SUBSET_LIMITS = {"hasabstract": "abstracts", "fha": "abstracts", "systematic": "systematic reviews"}
_CHECK_TAGS = ("humans", "female", "male")


def write(tree: Node, lose: Lose = lambda _: None) -> str:
    """`lose` is told of each way in which the text means something else than the tree."""
    if whole := _as_limit(tree, lose) or _as_range(tree):
        return whole
    text, suffix = _written(tree, lose)
    return text[1:-1] if isinstance(tree, Operation) and not suffix else _with_fields(text, suffix)


def _as_range(tree: Node) -> str | None:
    """`or/1-4,7`, if the tree joins more than three earlier lines."""
    if isinstance(tree, Term) or tree.operator == "NOT" or len(tree.operands) <= 3:
        return None
    numbers = [number for each in tree.operands if (number := referenced_line(each))]
    if len(numbers) < len(tree.operands):
        return None
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda each: each[1] - each[0])]
    return f"{tree.operator.lower()}/{','.join(f'{run[0]}-{run[-1]}' if run[1:] else str(run[0]) for run in runs)}"


def _as_limit(tree: Node, lose: Lose) -> str | None:
    """`limit 3 to ...`, if the tree is an earlier line and what Ovid usually writes as limits."""
    if not (isinstance(tree, Operation) and tree.operator == "AND" and (line := referenced_line(tree.operands[0]))):
        return None
    losses: list[str] = []
    found = [_limit(each, losses.append) if isinstance(each, Term) else "" for each in tree.operands[1:]]
    if not all(found):
        return None
    for loss in losses:
        lose(loss)
    return f"limit {line} to {found[0] if len(found) == 1 else '(' + ' and '.join(found) + ')'}"


def _limit(term: Term, lose: Lose) -> str:
    name = plain_name(term.text)
    if term.kind in tags.DATE_TAGS:
        first, last = _dates(term, lose)
        return (
            f'yr="{first} - {last}"'.replace(f" {LAST_YEAR}", "Current")
            if term.tag == "dp"
            else (f"{_CODES[term.kind]}={first}-{last}")
        )
    if term.tag in ("la", "sb") and name in codes.LANGUAGES:
        return "english language" if name == "english" else name
    if term.tag in ("sb", "mh:noexp") and name in _CHECK_TAGS:
        return name
    return _SUBSET_LIMITS.get(name, "") if term.tag == "sb" or (term.is_bare and name == "hasabstract") else ""


def _with_fields(text: str, suffix: str) -> str:
    return f"{text}.{suffix}." if suffix else text


def _written(node: Node, lose: Lose) -> tuple[str, str]:
    """A node's text as one operand, and the fields that must follow it. Neighbours share theirs."""
    if isinstance(node, Term):
        return _term(node, lose)
    parts, operator = [_written(each, lose) for each in node.operands], f" {node.operator.lower()} "
    if len({suffix for _, suffix in parts}) == 1:
        return f"({operator.join(text for text, _ in parts)})", parts[0][1]
    shown = []
    for suffix, group in groupby(parts, lambda part: part[1]):
        texts = [text for text, _ in group]
        is_shared = suffix and len(texts) > 1 and node.operator != "NOT"
        shown += (
            [f"({operator.join(texts)}).{suffix}."] if is_shared else [_with_fields(each, suffix) for each in texts]
        )
    return f"({operator.join(shown)})", ""


def _term(term: Term, lose: Lose) -> tuple[str, str]:
    if isinstance(term, OvidWords):
        return term.text, ",".join(term.fields)
    if line := referenced_line(term):
        return str(line), ""
    if term.is_bare and term.text == "*":
        return fields.EVERYTHING, "dz"
    if filters.is_filter(term):
        link = tags.LINK_FILTERS.get(term.text.lower())
        return (
            (as_text(re.sub("(?<=.)(?=[A-Z])", " ", link).lower()), "cm")
            if link
            else _subset(Term(term.text, "sb"), filters.filter_name(term.text), lose)
        )
    if not term.tag or term.kind in tags.TEXT_TAGS:
        return _words(term, lose)
    if term.kind in tags.DATE_TAGS:
        first, last = _dates(term, lose)
        return (f'"{first}"', _CODES[term.kind]) if first == last else (f"{first}:{last}.({_CODES[term.kind]}).", "")
    if term.tag == "sb":
        return _subset(term, filters.filter_name(term.text), lose)
    if term.kind in ("mh", "majr", "pt"):
        return _heading(term, lose)
    if term.kind == "au":
        return _author(term, lose), "au"
    if term.tag == "la":
        return _LANGUAGES.get(plain_name(term.text), _plain(term)), "lg"
    if term.tag == "nm":
        lose("`.nm.` also finds a substance's name within a longer one.")
        return _plain(term), "nm"
    if term.tag == "rn" and fields.REGISTRY_NUMBER.fullmatch(term.text):
        return as_text(term.text), "rn"
    if term.tag == "pmid":
        pmids = [f'"{each}"' for each in re.findall("[0-9]+", term.text)]
        return f"({' or '.join(pmids)})" if pmids[1:] else "".join(pmids), "ui"
    if term.tag == "aid":
        return f'"{term.text}"', "do"
    return (_plain(term), _CODES[term.tag]) if term.tag in _CODES else _kept(term, lose)


def _kept(term: Term, lose: Lose) -> tuple[str, str]:
    lose(f"Ovid has no field for `{str(term)[:80]}`, which was left as it is. Rewrite it before you run it in Ovid.")
    return f'"{term.text}"[{term.tag}]' if term.is_quoted or as_text(term.text) != term.text else str(term), ""


def _plain(term: Term) -> str:
    """A term's text, without the punctuation that would be wildcards in Ovid."""
    has_marks = re.search(r"[?#$:]|\*[0-9]", term.text)
    return as_text(" ".join(words_of(term)) if has_marks or term.is_bare else term.text)


def _words(term: Term, lose: Lose) -> tuple[str, str]:
    if term.is_bare and " " in term.text:
        return _written(combine("AND", [Term(word) for word in words_of(term)]), lose)
    if not term.tag:
        lose("Words without a tag became `.mp.`, which finds no other word forms, and no authors or journals.")
    if re.search(r"\*[0-9]+\b", term.text):
        lose("In Ovid, a number after `*` limits the number of letters. Write such a word out.")
    if with_possessives(words_of(term))[1:]:
        lose(f"In Ovid, `{term.text[:80]}` also finds the name with `'s`.")
    if not term.option:
        return _plain(term), _TEXT_CODES[term.tag or "tw"]
    first, *others = words_of(term)
    if others[1:]:
        lose("Proximity among three or more words became adj between the first and each other one, which finds more.")
    gap = min(int(term.option[1:]) + len(others) - 1, fields.MAX_DISTANCE - 1)
    pairs = [written(Proximity((((first,),), ((other,),)), gap)) for other in others]
    return f"({' and '.join(pairs)})" if others[1:] else "".join(pairs), _TEXT_CODES[term.kind]


def _heading(term: Term, lose: Lose) -> tuple[str, str]:
    code = "pt" if term.kind == "pt" else "sh"
    if "*" in term.text:
        if term.kind == "majr":
            lose("A major heading with a wildcard became any heading that starts so.")
        return _plain(term), code
    if term.tag == "pt:noexp":
        return _plain(term), code
    if term.kind == "pt" and plain_name(term.text) not in fields.PUBLICATION_TYPES:
        lose(f"`{term.text[:80]}` is not a publication type that medphrase knows, so its narrower types are left out.")
        return _plain(term), code
    name, _, after = term.text.rpartition("/")
    subheading = codes.subheading(plain_name(after)) if name else None
    explodes = not term.option and not isinstance(term, OvidHeading)
    subheadings = [] if not subheading else codes.with_narrower(subheading) if explodes else [subheading]
    name = re.sub("[?#$]", " ", name.strip() if subheading else term.text)
    if term.kind != "pt" and plain_name(name) in fields.PUBLICATION_TYPES:
        lose(f"In Ovid, `{name}/` is the publication type.")
    before = ("" if term.option else "exp ") + ("*" if term.kind == "majr" else "")
    could_be_pubmeds = subheading and not before  # as `Asthma/dt` could
    if could_be_pubmeds or as_text(name.replace(",", "")) != name.replace(",", ""):
        name = f'"{name}"'
    return f"{before}{name}/{', '.join(_SUBHEADING_CODES[each] for each in dict.fromkeys(subheadings))}", ""


def _author(term: Term, lose: Lose) -> str:
    *family, last = term.text.split()
    has_initials = bool(family) and len(last) <= 2 and last.isalpha()
    if not term.is_quoted and family and "*" not in term.text:
        lose("An author's name became its start, as Ovid needs. Check names that have more than initials.")
    return as_text(f"{term.text}*") if has_initials and not term.is_quoted else _plain(term)


def _subset(term: Term, name: str, lose: Lose) -> tuple[str, str]:
    if search := filters.search_for(name):
        return _written(parse(search)[0], lose)
    if name.startswith("jsubset") and name.removeprefix("jsubset") in codes.JOURNAL_SUBSETS:
        return name.removeprefix("jsubset"), "sb"
    return (as_text(_STATUSES[name]), "st") if name in _STATUSES else _kept(term, lose)


def _dates(term: Term, lose: Lose) -> tuple[int, int]:
    """The ends of a range, as years for the date of publication, and else as YYYYMMDD."""
    days = date_clause(Term(term.text, "edat", position=term.position))
    if days.high > date.today().year * 10_000 + 1231 and term.text.lower().startswith("last"):
        lose(f"`{term.text}` became a fixed range, as of today.")
    if term.tag != "dp":
        return days.low, min(days.high, LAST_YEAR * 10_000 + 1231)
    if (days.low % 10_000, days.high % 10_000) != (101, 1231):
        lose("Ovid limits the date of publication by whole years, so the range was widened to them.")
    return days.low // 10_000, min(days.high // 10_000, LAST_YEAR)
