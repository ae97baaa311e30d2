"""Mapping tagged terms to today's MeSH: an entry term to its heading, and a former name to the present one."""

from collections.abc import Callable
from dataclasses import replace

from rapidfuzz import process

from medphrase.query.ast import Node, Term, combine, quoted
from medphrase.query.compile.headings import Entry, Headings
from medphrase.query.pubmed import codes
from medphrase_scoring.text.folding import plain_name

MESH_TAGS = ("mh", "majr", "pt", "nm", "pa")


def mapped(term: Term, headings: Headings, warn: Callable[[str], None]) -> Node:
    """The tree that searches a term. A term that needs no mapping stays as it was written."""
    if "*" in term.text or not plain_name(term.text):
        return term
    if term.kind == "sh":
        return _with_successor(term, None, term.text, warn)
    if term.kind in ("mh", "majr"):
        text, subheading = headings.split(term.text)
        found = _headings(replace(term, text=text) if subheading else term, headings, warn)
        if not subheading:
            return combine("OR", found)
        found = [each for each in found if each.kind == term.kind] or [replace(term, text=text)]
        return combine("OR", [_qualified(each, subheading, warn) for each in found])
    if term.kind not in MESH_TAGS:
        return term
    entries = headings.entries([term.text])[term.text]
    if term.kind in ("pt", "pa") and headings.has_trees and not entries:
        _warn_unknown(term, headings, warn)
    elif term.kind == "pa" and headings.has_actions and not headings.members(term.text):
        warn(f"MeSH gives no drug the action `{term.text[:80]}`. [pa] takes a class, such as analgesics.")
    # Chemicals are listed both ways. For other concepts, such as COVID-19, the heading replaces the supplementary one.
    promoted = [each for each in entries if each.trees and not any(tree[0] in "DV" for tree in each.trees)]
    if term.kind == "nm" and promoted:
        warn(f"`{term.text[:80]}` is a heading in today's MeSH, and was searched as one too.")
        return combine("OR", [term, *_as_named(replace(term, tag="mh"), promoted, headings)])
    return combine("OR", _as_named(term, entries, headings))


def _headings(term: Term, headings: Headings, warn: Callable[[str], None]) -> list[Term]:
    entries = headings.entries([term.text])[term.text]
    if known := [each for each in entries if each.is_heading and not each.is_publication_type]:
        return _as_named(term, known, headings)
    # In 2008, NLM added `as Topic` to the headings that a publication type's name could be taken for.
    topics = headings.entries([topic := f"{term.text} as topic"])[topic]
    found = _as_named(term, topics, headings) if topics else []
    if types := [each for each in entries if each.is_publication_type]:
        as_type = _as_named(replace(term, tag="pt:noexp" if term.option else "pt"), types, headings)
        names = {plain_name(headings.name_of(each)) for each in types}
        if not topics or names & {plain_name(term.text), plain_name(f"{term.text}s")}:
            found = [*as_type, *(each for each in found if plain_name(each.text) == plain_name(topic))]
    if found:
        read = " and ".join(
            f"the {'publication type' if each.kind == 'pt' else 'heading'} `{each.text}`" for each in found
        )
        warn(f"`{term.text[:80]}` is not a heading in today's MeSH, and was searched as {read}.")
    elif entries:
        found = _as_named(replace(term, tag="nm"), entries, headings)
        warn(f"`{term.text[:80]}` is a supplementary concept, not a heading, and was searched as one too.")
        return [term, *found]
    elif headings.has_trees:
        _warn_unknown(term, headings, warn)
    return found or [term]


def _warn_unknown(term: Term, headings: Headings, warn: Callable[[str], None]) -> None:
    nearest = headings.nearest(term.text, term.kind)
    advice = f"The nearest is `{nearest}`" if nearest else "Check its spelling"
    warn(f"`{term.text[:80]}` is not in the library's MeSH, so only that exact name was searched. {advice}.")


def _as_named(term: Term, entries: list[Entry], headings: Headings) -> list[Term]:
    """The term under the name of each record that it stands for."""
    names = dict.fromkeys(map(headings.name_of, entries))
    return [term if plain_name(name) == plain_name(term.text) else _named(term, name) for name in names] or [term]


def _named(term: Term, name: str) -> Term:
    return replace(term, text=quoted(name, "").text, is_quoted=True, word_positions=())


def _qualified(heading: Term, subheading: str, warn: Callable[[str], None]) -> Node:
    return _with_successor(replace(heading, text=f"{heading.text}/{subheading}"), heading, subheading, warn)


def _with_successor(term: Term, heading: Term | None, written: str, warn: Callable[[str], None]) -> Node:
    """A term with a subheading, or else what NLM now indexes in its place. Older files still have the subheading."""

    def under_heading(subheading: str) -> Term:
        return _named(term, f"{heading.text}/{subheading}" if heading else subheading)

    if not (name := codes.subheading(plain_name(written))):
        nearest, *_ = process.extractOne(plain_name(written)[:100], sorted(codes.SUBHEADINGS.values()))
        warn(f"`{written[:80]}` is not a subheading that medphrase knows. The nearest is `{nearest}`.")
        return term
    own = term if name == plain_name(written) else under_heading(name)
    if successor := codes.MERGED_SUBHEADINGS.get(name):
        warn(f"NLM has merged the subheading `{name}` into `{successor}`, which was searched too.")
        return combine("OR", [own, under_heading(successor)])
    if successor := codes.SUBHEADINGS_NOW_HEADINGS.get(name):
        warn(f"NLM has replaced the subheading `{name}` by the heading `{successor}`, which was searched too.")
        alone = heading and Term(heading.text, heading.tag, True, term.position)
        added = Term(successor, "mh", True, term.position)
        return combine("OR", [own, combine("AND", [alone, added]) if alone else added])
    if name in codes.DROPPED_SUBHEADINGS:
        instead = f" Newer ones have `{heading.text[:80]}` without it." if heading else ""
        warn(f"NLM has dropped the subheading `{name}`, so only older files have it.{instead}")
    return own
