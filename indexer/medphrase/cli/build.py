"""The commands that build and check a library: `index`, `enrich`, `publish`, `status` and `verify`."""

import sys
from collections.abc import Iterator
from typing import Any

import click

import medphrase
from medphrase import Enrichment, Status, Summary, Verification
from medphrase.cli import options
from medphrase.cli.output import counted, counted_records, show, show_summary, wrapped

_FILES_SHOWN = 20


@click.command(epilog="Example: medphrase index baseline/ updatefiles/ review.nbib --vocabulary desc2026.gz")
@click.argument("paths", nargs=-1)
@options.scoring
@options.resources
@options.common
def index(paths: tuple[str, ...], vocabulary: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Create or update a library from MEDLINE files and folders."""
    if not (paths or vocabulary or any(settings[name] for name in ("rescore", "variants", "model", "method"))):
        raise click.UsageError("Give at least one file or folder.")
    vocabularies = _vocabularies(vocabulary)
    show_summary(lambda: medphrase.index(paths, vocabulary=vocabularies, **settings), summary_lines, as_json)
    if vocabularies and not as_json:  # or `0 files applied` reads as if they had been passed over
        click.echo(f"Its vocabulary is now {', '.join(map(click.format_filename, vocabularies))}.")


def summary_lines(done: Summary) -> Iterator[str]:
    yield f"Added {done.added:,}, revised {done.revised:,}, deleted {done.deleted:,}, skipped {done.skipped:,}."
    if done.skipped:
        yield "Skipped records are repeats, older versions, or deletions of citations that the library lacks."
    earlier = f", {done.files_already_loaded:,} already loaded" if done.files_already_loaded else ""
    holdings = f"{counted(done.citations, 'citation')} and {counted(done.phrases, 'phrase')}"
    yield f"{counted(done.files_applied, 'file')} applied{earlier}. The library holds {holdings}."


@click.command(
    epilog="Example: medphrase enrich --server http://localhost:9200 --index-name papers --title title --text abstract"
)
@click.option("--title", metavar="FIELD", help="The field that holds a document's title. [as remembered]")
@click.option("--text", metavar="FIELD", multiple=True, help="A field that holds its text. Repeatable. [as remembered]")
@click.argument("more_text", metavar="[FIELD]...", nargs=-1)
@click.option("--dry-run", is_flag=True, help="Check the index, and count what would be done. Write nothing.")
@options.scoring
@options.resources
@options.common
def enrich(
    text: tuple[str, ...], more_text: tuple[str, ...], vocabulary: tuple[str, ...], as_json: bool, **settings: Any
) -> None:
    """Add keyphrases to the documents of an index of your own. Several fields may follow --text."""
    if more_text and not text:
        raise click.UsageError(f"Put --text or --index-name before {more_text[0]!r}.")
    show(medphrase.enrich(text=text + more_text, vocabulary=_vocabularies(vocabulary), **settings), _enriched, as_json)


def _enriched(done: Enrichment) -> Iterator[str]:
    changes = f"{done.added:,} new, {done.revised:,} with a changed text, {done.deleted:,} deleted"
    yield f"The index has {counted(done.documents, 'document')}: {changes}."
    updated = counted(done.updated, "document")
    yield f"{'Would update' if done.dry_run else 'Updated'} {updated} whose keyphrases were missing or out of date."


def _vocabularies(given: tuple[str, ...]) -> tuple[str, ...] | None:
    """None keeps those that the library remembers."""
    return () if given == ("none",) else given or None


@click.command(epilog="Example: medphrase publish --server http://localhost:9200 --shards 3")
@click.option("--shards", type=click.IntRange(1), help="Of the citations' index. [one for each 5 million citations]")
@click.option("--replicas", type=click.IntRange(0), help="[one, if there is a second node]")
@click.option("--rebuild", is_flag=True, help="Build new indexes even if the present ones could be updated.")
@click.option("--replace", is_flag=True, help="Replace another medphrase library that has this index name.")
@options.resources
@options.common
def publish(as_json: bool, **settings: Any) -> None:
    """Put an existing library on a server."""
    show(medphrase.publish(**settings), _published, as_json)


def _published(state: Status) -> Iterator[str]:
    yield f"{counted(state.citations, 'citation')} and {counted(state.phrases, 'phrase')} are in {state.engine}."


@click.command(epilog="Example: medphrase status --json")
@options.common
def status(as_json: bool, **place: Any) -> None:
    """Show what the library holds."""
    show(medphrase.open(**place).status(), _status, as_json)


def _status(state: Status) -> Iterator[str]:
    yield f"{'Documents' if state.enriched else 'Citations'}  {state.citations:,}"
    yield f"Phrases    {state.phrases:,}"
    if state.enriched:
        yield f"Source     your own index, from its fields {', '.join(state.enriched)}, as of the last `enrich`"
    else:
        yield f"Data date  {state.data_date or 'unknown'} (later changes at NLM are not in it)"
        yield "Source     U.S. National Library of Medicine"
    by_default = "none" if state.enriched else "none, so only the headings on the citations"
    yield f"Vocabulary {', '.join(state.scoring.vocabularies) or by_default}"
    yield f"Quality    {_quality_model(state)}"
    ranker = {"shipped": "the shipped model"}.get(state.scoring.keyphrase_model, state.scoring.keyphrase_model)
    yield f"Keyphrases {ranker}, by the {state.scoring.keyphrase_method} method"
    yield f"Variants   {state.scoring.variants}"
    yield f"Scored     {_last_rescore(state)}"
    yield f"Engine     {state.engine}"
    yield f"Format     {state.format}"
    if not state.enriched:
        shown = f", the last {_FILES_SHOWN}:" if len(state.files) > _FILES_SHOWN else ""
        yield f"Files      {len(state.files):,}{shown}"
    for file in state.files[-_FILES_SHOWN:]:
        yield f"  {file.name}: {counted(file.citations, 'citation')}, {counted(file.deletions, 'deletion')}"


def _quality_model(state: Status) -> str:
    scoring = state.scoring
    if scoring.known_phrases:
        model = f"learned from {counted(scoring.known_phrases, 'known phrase')}, by the {scoring.model} method"
    else:
        model = "the shipped model" if scoring.model == "shipped" else scoring.model
    return f"{model}, with background counts" if scoring.background else model


def _last_rescore(state: Status) -> str:
    scoring = state.scoring
    if not scoring.date:
        return "not yet"
    held = counted_records(scoring.citations, not state.enriched)
    age = f"{scoring.date}, with {held}; {scoring.changed:,} changed since"
    command = "enrich" if state.enriched else "index"
    return f"{age}. A rescore is due: run `medphrase {command} --rescore`" if scoring.rescore_due else age


@click.command(epilog="Example: medphrase verify --repair")
@click.option("--repair", is_flag=True, help="Put right what is found.")
@click.option("--quick", is_flag=True, help="Check files and totals, but not each count and document.")
@options.resources
@options.common
def verify(as_json: bool, **settings: Any) -> None:
    """Check that the ledger, the tables and the engine agree."""
    result = medphrase.verify(**settings)
    show(result, _verification, as_json)
    sys.exit(0 if result.ok else 1)


def _verification(result: Verification) -> Iterator[str]:
    for problem in result.problems:
        yield wrapped(f"{'Repaired' if problem.repaired else 'Problem'} ({problem.place}): {problem.text}")
    if names := result.files_needed:
        more = len(names) - _FILES_SHOWN
        shown = ", ".join(names[:_FILES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        yield wrapped(f"Run `medphrase sync`, or `index` these files again: {shown}.")
    elif result.ok:
        yield f"Ledger, tables and engine agree on {counted(result.citations, 'citation')}."
    elif not any(problem.repaired for problem in result.problems):
        yield "Run `medphrase verify --repair`."
