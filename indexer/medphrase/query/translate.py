"""Translating a query or a strategy between PubMed's syntax and Ovid's, line for line."""

from collections import defaultdict

from medphrase.errors import UsageError
from medphrase.query.ast import Node, Term, map_terms, referenced_line
from medphrase.query.compile.compiler import Compiler
from medphrase.query.dialects import DIALECTS, OVID, PUBMED, dialect_of
from medphrase.query.mistakes import located
from medphrase.query.pubmed.strategy import in_line
from medphrase.results.search import Translation


def translate(query: str, strategy: str | None, to: str | None, dialect: str, compiler: Compiler | None) -> Translation:
    """With a library's compiler, terms are mapped to MeSH as a search there maps them."""
    if (strategy is None) == (not query.strip()):
        raise UsageError("Give a query or a strategy to translate, and not both.")
    if to is not None and to not in DIALECTS:
        raise UsageError(f"A translation is to 'pubmed' or 'ovid', not to {str(to)[:40]!r}.")
    source = dialect_of(query if strategy is None else strategy, dialect)
    target = DIALECTS[to] if to else PUBMED if source is OVID else OVID

    known_names = compiler.known_names if compiler else None

    def mapped(term: Term) -> Node:
        return compiler.mapped(term) if compiler and source is not target and not referenced_line(term) else term

    if strategy is None:
        tree, warnings = source.parse(query, None, known_names)
        text = target.write(map_terms(tree, mapped), warnings.append)
        warnings += compiler.warnings if compiler else ()
        return Translation(translation=text, dialect=target.name, warnings=tuple(dict.fromkeys(warnings)))
    with located(strategy, source):
        queries, warnings = source.read_lines(strategy)
        trees, more = source.line_trees(queries, known_names)
    rows, losses = [], defaultdict(list)
    for number, tree in trees.items():
        found: list[str] = []
        with in_line(number):
            rows.append(target.numbered.format(number, target.write(map_terms(tree, mapped), found.append)))
        for loss in dict.fromkeys(found):
            losses[loss].append(str(number))
    more += compiler.warnings if compiler else ()
    more += [f"{'Lines' if len(lines) > 1 else 'Line'} {', '.join(lines)}: {loss}" for loss, lines in losses.items()]
    return Translation(translation="\n".join(rows), dialect=target.name, warnings=tuple(dict.fromkeys(warnings + more)))
