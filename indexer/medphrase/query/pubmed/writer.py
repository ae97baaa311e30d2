"""Writing a tree in PubMed's syntax. Only the terms of Ovid's own need rewriting."""

import re
from collections.abc import Callable, Sequence
from itertools import product

from medphrase.engines.proximity import Proximity, Span, is_wild, words_in
from medphrase.query.ast import Node, OvidHeading, OvidWords, Term, combine, map_terms
from medphrase.query.ovid import fields
from medphrase.query.ovid.terms import with_possessives
from medphrase.query.pubmed import codes, tags

Lose = Callable[[str], None]

_MAX_PAIRS = 100  # that one proximity is written out as
_MIN_STEM = 4
_PLAIN = re.compile(r"[\w*'’ -]+")
_NEEDS_NO_QUOTES = re.compile(r"(?!(?i:and|or|not|adj[0-9]*|near|next)$)[^\W\d_][\w*]*")


def write(tree: Node, lose: Lose = lambda _: None) -> str:
    """`lose` is told of each way in which the text means something else than the tree."""
    return str(map_terms(tree, lambda term: _rewritten(term, lose)))


def _rewritten(node: Term, lose: Lose) -> Node:
    if isinstance(node, OvidHeading) and len(codes.with_narrower(subheading := node.text.rpartition("/")[2])) > 1:
        lose(f"With narrower headings, PubMed also searches the subheadings under `{subheading}`.")
    if not isinstance(node, OvidWords):
        return node
    text, (span, *possessive) = node.text.strip('"').replace("$", "*"), with_possessives(node.span)
    is_as_typed = isinstance(span, tuple) and _PLAIN.fullmatch(text) and not re.search(r"\*[0-9]|(?<!\w)\*", text)
    found = []
    for tag in _tags(node, lose):
        rewritten = _span(span, tag, lose)
        found += [_term(text, tag) if is_as_typed else rewritten, *(_span(each, tag, lose) for each in possessive)]
    return combine("OR", found)


def _tags(term: OvidWords, lose: Lose) -> list[str]:
    if whole := fields.WHOLE_NAMES.get(term.fields[0]):
        if "*" in " ".join(words_in(term.span)).rstrip("*"):
            lose("In a name, PubMed's `*` can also stand for further words.")
        return [whole]
    searched = fields.indexed(term.fields)
    names = [code for code in term.fields if code in fields.NAME_WORDS]
    has_journals = "jw" in names or "nw" in names
    if "names" in searched:
        return ["all"]
    if has_journals or (names and "indexing" not in searched):
        tag = "all" if has_journals else "tw"
        lose(f"PubMed can't search the words of `.{','.join(names)}.` alone. [{tag}] was used, which finds more.")
    elif "title_abstract" in searched:
        tag = "tw" if "indexing" in searched else "tiab"
    elif "vernacular_title" in searched:
        tag = "tiab"
        lose("`.ot.`, the original title, became [tiab], which finds more.")
    elif "title" in searched and "abstract" in searched:
        tag = "tiab"
        keywords = "" if "keywords" in searched else "keywords, "
        lose(f"[tiab] also searches {keywords}original titles and translated abstracts.")
    else:
        return [tag for tag in ("ti", "ab", "ot", "ad") if tags.TEXT_TAGS[tag][0] in searched]
    return [tag, "ad"] if "in" in term.fields else [tag]


def _span(span: Span, tag: str, lose: Lose) -> Node:
    if not isinstance(span, Proximity):
        text = " ".join(_word(word, lose) for word in span).strip()
        if 0 < text.find("*") < _MIN_STEM:
            lose(f"PubMed itself wants {_MIN_STEM} characters before `*`. Write out the forms of `{text}` for it.")
        return _term(text, tag)
    first, second = span.operands
    is_flat = not any(isinstance(each, Proximity) for each in (*first, *second))
    if is_flat and len(first) * len(second) <= _MAX_PAIRS:
        pairs = [[*words_in(one), *words_in(other)] for one, other in product(first, second)]
        if span.is_ordered:
            return combine("OR", [_span(tuple(words), tag, lose) for words in pairs])
        if tag in tags.PROXIMITY_TAGS and all(map(_suits_proximity, pairs)):
            if not span.is_pair_of_words:
                lose("PubMed's proximity takes the words of a phrase in any order, which finds more.")
            return combine("OR", [Term(" ".join(words), f"{tag}:~{span.gap}", True) for words in pairs])
    lose(
        "PubMed's proximity takes only a few plain words, in titles, abstracts or affiliations. "
        "So adj became AND, which finds more."
    )
    return combine("AND", [combine("OR", [_span(each, tag, lose) for each in side]) for side in span.operands])


def _suits_proximity(words: Sequence[str]) -> bool:
    return len(set(words)) == len(words) and not any(map(is_wild, words))


def _word(word: str, lose: Lose) -> str:
    if is_wild(word[0]):
        lose("PubMed has no wildcard at the start of a word, so it was left out. Add the forms that you need.")
        word = word.lstrip("*?#")
    if "?" in word or "#" in word:
        lose("PubMed's only wildcard is `*`, which stands for any number of characters. It replaces `?`, `#` and `$2`.")
        word = re.sub(r"[*?#]+", "*", word)
        word = re.sub(r"(?<=\*)(.*?\*.*?\*).+", r"\1", word)  # it takes three
    return word


def _term(text: str, tag: str) -> Term:
    return Term(text, tag, is_quoted=not _NEEDS_NO_QUOTES.fullmatch(text))
