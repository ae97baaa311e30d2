"""`enrich`, on indexes of a user's own on the real server."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import medphrase
from medphrase.engines.server.client import Client
from support import catalogue, corpus
from support.medline import plain_article, write
from support.proxy import proxy_to

GUIDE = Path(__file__).parents[2] / "docs/guides/own-index.md"
ROWS = corpus.GENERATED[:90]
FIELDS = {"headline": {"type": "text"}, "body": {"type": "text"}, "edits": {"type": "integer"}}
STRICT = {"mappings": {"dynamic": "strict", "properties": FIELDS}}
PAPERS = {f"paper/{row['pmid']}": {"headline": row["title"], "body": row["abstract"], "edits": 0} for row in ROWS}
FEW = dict(list(PAPERS.items())[:6])
FIRST, SECOND, THIRD, *_ = FEW
TINNITUS = {"headline": "Pulsatile tinnitus in divers.", "body": "Pulsatile tinnitus is common.", "edits": 1}
HEARING = {"match_phrase": {"headline": "hearing loss"}}


class Theirs:
    """A user's index."""

    def __init__(self, server, name, documents, definition=STRICT, library="work"):
        self.server, self.name, self.library, self.client = server, name, library, Client.at(server)
        self.client.request("PUT", f"/{name}", definition)
        self.write(documents)

    def write(self, documents, **header):
        lines = [line for key, source in documents.items() for line in ({"index": {"_id": key} | header}, source)]
        if lines:
            body = "".join(json.dumps(line) + "\n" for line in lines).encode()
            assert not self.client.request("POST", f"/{self.name}/_bulk?refresh=true", body)["errors"]

    def delete(self, key):
        body = json.dumps({"delete": {"_id": key}}).encode() + b"\n"
        self.client.request("POST", f"/{self.name}/_bulk?refresh=true", body)

    def search(self, **body):
        return self.client.request("POST", f"/{self.name}/_search", {"size": 500, "version": True} | body)

    def sources(self):
        return {hit["_id"]: hit["_source"] for hit in self.search()["hits"]["hits"]}

    def versions(self):
        return {hit["_id"]: hit["_version"] for hit in self.search()["hits"]["hits"]}

    def own_sources(self):
        return {key: {f: v for f, v in each.items() if f != "medphrase"} for key, each in self.sources().items()}

    def keyphrases(self, key):
        return [each["text"].lower() for each in self.sources()[key]["medphrase"]["keyphrases"]]

    def enrich(self, **options):
        usual = {"library": self.library, "server": self.server, "title": "headline", "text": ["body"]}
        return medphrase.enrich(**usual | {"index_name": self.name, "workers": 1} | options)

    @property
    def place(self):
        return "--server", self.server, "--index-name", self.name


@pytest.fixture
def theirs(server, new_index_name):
    return lambda *arguments, **options: Theirs(server, new_index_name(), *arguments, **options)


@pytest.fixture(scope="module")
def enriched(server, new_index_name, tmp_path_factory):
    index = Theirs(server, new_index_name(), PAPERS, library=tmp_path_factory.mktemp("work"))
    index.enrich()
    return index


@pytest.fixture(scope="module")
def same_texts(tmp_path_factory):
    """A library of citations with the same titles and abstracts."""
    folder = tmp_path_factory.mktemp("same")
    write(folder / "in.xml", *(plain_article(row["pmid"], row["title"], row["abstract"]) for row in ROWS))
    medphrase.index(folder / "in.xml", folder / "library", workers=1)
    return folder / "library"


def opened(index):
    return medphrase.open(index.server, index_name=index.name)


def is_update(request):
    return "_bulk" in request.target and b'"script"' in request.body


def test_one_object_is_added_and_nothing_else_changes(enriched):
    assert enriched.own_sources() == PAPERS
    mapping = enriched.client.request("GET", f"/{enriched.name}/_mapping")[enriched.name]["mappings"]
    del mapping["properties"]["medphrase"]
    assert mapping == STRICT["mappings"]


def test_keyphrases_are_those_of_index(enriched, same_texts):
    sources = enriched.sources()
    for citation in medphrase.open(same_texts).get(row["pmid"] for row in ROWS):
        attached = sources[f"paper/{citation.pmid}"]["medphrase"]["keyphrases"]
        assert [(each["text"], each["key"], each["score"]) for each in attached] == [
            (each.text, each.key, each.score) for each in citation.keyphrases
        ]
        assert attached


def test_facets_of_a_query_in_the_servers_language(enriched, same_texts):
    found, expected = opened(enriched).facets(HEARING), medphrase.open(same_texts).facets('"hearing loss"[ti]')
    assert found.total == expected.total > 5
    assert {row.text: row.count for row in found.phrases} == {row.text: row.count for row in expected.phrases}


def test_stock_facets_and_boosts(enriched):
    buckets = enriched.search(size=0, aggs={"rows": {"terms": {"field": "medphrase.phrases"}}})["aggregations"]["rows"]
    assert len(buckets["buckets"]) == 10
    for row in buckets["buckets"]:
        assert opened(enriched).facets({"match_all": {}}, phrases=[row["key"]]).total == row["doc_count"]
        boosted = enriched.search(query={"rank_feature": {"field": f"medphrase.phrase_scores.{row['key']}"}})
        assert boosted["hits"]["total"]["value"] == row["doc_count"]


def test_themes_hold_the_documents_own_ids_and_open_by_their_id(enriched):
    library = opened(enriched)
    themes = library.themes({"match_all": {}}).themes
    assert len(themes) > 1
    for theme in themes:
        assert set(theme.pmids) <= set(PAPERS)
        assert library.facets({"match_all": {}}, theme=theme.id).total == theme.size


def test_reading_commands_need_only_the_server(enriched, run):
    Path("query.json").write_text(json.dumps({"query": HEARING, "size": 3}))
    assert "cochlear implants" in run("facets", "--dsl", "@query.json", *enriched.place).stdout.lower()
    assert "hearing loss" in run("suggest", "hear", *enriched.place).stdout.lower()
    assert json.loads(run("phrase", "hearing loss", "--json", *enriched.place).stdout)[0]["quality"] > 0
    for command in ("themes", "--dsl", json.dumps(HEARING)), ("search", "hearing loss"), ("status",):
        result = run(*command, *enriched.place)
        assert result.exit_code == 0
        assert "PMID" not in result.stdout
        assert "National Library of Medicine" not in result.stdout


@pytest.mark.parametrize(
    ("command", "message"),
    [
        (["export", "asthma"], "is an enriched index"),
        (["search", "Asthma[mh]"], "--dsl"),
        (["facets", "--dsl", "{'match_all': {}}"], "JSON"),
        (["facets", "--dsl", '{"mach": {"body": "asthma"}}'], "mach"),
        (["facets", "--dsl", '{"query": {"match_all": {}}, "post_filter": {}}'], "post_filter"),
    ],
)
def test_what_an_enriched_index_cannot_answer_is_refused(enriched, run, sent_requests, command, message):
    result = run(*command, *enriched.place)
    sent_requests.clear()  # the user's query is not valid
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_servers_language_on_our_own_index(open_on, same_texts):
    library, query = open_on("server", same_texts), {"match_phrase": {"title": "hearing loss"}}
    assert library.facets(query).phrases == library.facets('"hearing loss"[ti]').phrases
    assert library.themes(query).total == library.facets(query).total > 5
    with pytest.raises(medphrase.UsageError, match="Give --server"):
        medphrase.open(same_texts, server="none").facets(query)


def test_an_index_that_is_not_enriched_yet_says_so(theirs):
    with pytest.raises(medphrase.MedphraseError, match="medphrase enrich"):
        opened(theirs(FEW)).facets(HEARING)


def test_a_second_run_handles_only_what_is_new_or_changed(theirs):
    index = theirs(FEW)
    index.enrich()
    before = index.versions()
    assert index.enrich(title=None, text=()).updated == 0
    assert index.versions() == before

    index.write({"new": TINNITUS, FIRST: index.sources()[FIRST] | TINNITUS, SECOND: FEW[SECOND]})
    index.delete(THIRD)
    assert "2 more hit(s) have no keyphrases yet" in " ".join(opened(index).facets({"match_all": {}}).warnings)
    before, preview, done = index.versions(), index.enrich(dry_run=True), index.enrich()
    for result in preview, done:
        assert (result.documents, result.added, result.revised, result.deleted, result.updated) == (6, 1, 1, 1, 3)
    assert {key for key, version in index.versions().items() if version > before[key]} == {"new", FIRST, SECOND}
    assert "pulsatile tinnitus" in index.keyphrases(FIRST)
    assert opened(index).phrase("pulsatile tinnitus")[0].citations == 2


def test_a_dry_run_writes_nothing(theirs, run):
    index = theirs(FEW)
    before = index.client.request("GET", f"/{index.name}*/_mapping")
    result = run("enrich", *index.place, "--title", "headline", "--text", "body", "--dry-run")
    assert "Would update 6 documents" in result.stdout
    assert (index.sources(), index.client.request("GET", f"/{index.name}*/_mapping")) == (FEW, before)
    assert not list(Path().iterdir())


def test_writes_during_a_run_are_kept(theirs):
    index = theirs(FEW)
    edited = {FIRST: FEW[FIRST] | {"edits": 7}, SECOND: TINNITUS}

    def write_first(request):
        if is_update(request) and THIRD in index.sources():
            index.write(edited)
            index.delete(THIRD)
        return request.forward()

    with proxy_to(index.server) as proxy:
        proxy.answer = write_first
        done = index.enrich(server=proxy.url)
    assert index.own_sources() == {key: source for key, source in (FEW | edited).items() if key != THIRD}
    assert index.keyphrases(FIRST)
    assert "medphrase" not in index.sources()[SECOND]  # not the keyphrases of its old text
    assert (done.updated, done.pending) == (4, 1)
    assert index.enrich().updated == 1
    assert "pulsatile tinnitus" in index.keyphrases(SECOND)


def test_a_run_that_was_stopped_goes_on(theirs):
    index = theirs(FEW)

    def stop_halfway(request):
        if not is_update(request):
            return request.forward()
        request.forward(b"".join(request.body.splitlines(keepends=True)[:4]))
        return 403, {"error": {"type": "security_exception", "reason": "no permission"}}

    with proxy_to(index.server) as proxy, pytest.raises(medphrase.ServerError):
        proxy.answer = stop_halfway
        index.enrich(server=proxy.url)
    done = index.enrich()
    assert (done.added, done.updated) == (0, 4)
    assert set(index.versions().values()) == {2}


def test_a_lost_page_is_not_taken_for_deletions(theirs):
    index = theirs(FEW)
    index.enrich()

    def lose_hits(request):
        status, reply = request.forward()
        if "scroll=" in request.target:
            del reply["hits"]["hits"][2:]
        return status, reply

    with proxy_to(index.server) as proxy, pytest.raises(medphrase.ServerError, match="Only a part"):
        proxy.answer = lose_hits
        index.enrich(server=proxy.url)
    done = index.enrich()
    assert (done.added, done.deleted) == (0, 0)


def test_routing_inner_fields_lists_and_a_pipeline(theirs, new_index_name):
    source = {
        "meta": {"title": TINNITUS["headline"], "big": 2**62 + 1, "price": 0.1, "none": None},
        "sections": [{"text": "The <i>vestibular</i> aqueduct."}, {"text": "The vestibular&nbsp;aqueduct grew."}],
    }
    index = theirs({}, {"settings": {"number_of_shards": 3}, "mappings": {"_routing": {"required": True}}})
    index.write({"ü/1 2": source}, routing="north")
    pipeline = f"/_ingest/pipeline/{(name := new_index_name())}"
    index.client.request("PUT", pipeline, {"processors": [{"set": {"field": "ingested", "value": "again"}}]})
    index.client.request("PUT", f"/{index.name}/_settings", {"index": {"default_pipeline": name}})
    index.enrich(title="meta.title", text=["sections.text"])
    index.client.request("DELETE", pipeline)
    assert index.own_sources() == {"ü/1 2": source}
    assert {"pulsatile tinnitus", "vestibular aqueduct"} <= set(index.keyphrases("ü/1 2"))


def test_an_alias_of_several_indexes(theirs, new_index_name):
    old, new, alias = theirs(FEW), theirs({FIRST: TINNITUS}), new_index_name()
    actions = [{"add": {"index": each.name, "alias": alias}} for each in (old, new)]
    old.client.request("POST", "/_aliases", {"actions": actions})
    assert old.enrich(index_name=alias).updated == 7
    assert "pulsatile tinnitus" in set(new.keyphrases(FIRST)) - set(old.keyphrases(FIRST))


@pytest.mark.parametrize(
    ("mappings", "document", "message"),
    [
        ({"_source": {"enabled": False}}, TINNITUS, "`_source`"),
        ({"_source": {"excludes": ["edits"]}}, TINNITUS, "`_source`"),
        ({}, TINNITUS | {"medphrase": "mine"}, "already has a field named `medphrase`"),
        ({"dynamic": "false"}, TINNITUS | {"medphrase": {"note": "mine"}}, "already has a field named `medphrase`"),
        ({}, {"headline": "Tinnitus.", "summary": "It rings."}, "no text in the field 'body'.*headline, summary"),
    ],
)
def test_an_index_that_could_be_harmed_is_refused(theirs, mappings, document, message):
    index = theirs({"one": document}, {"mappings": mappings})
    with pytest.raises(medphrase.MedphraseError, match=message):
        index.enrich()
    assert index.versions() == {"one": 1}


def test_a_library_of_citations_and_its_index_are_refused(theirs, same_texts, server, new_index_name):
    index = theirs(FEW)
    with pytest.raises(medphrase.UsageError, match="holds a library of citations"):
        index.enrich(library=same_texts)
    with pytest.raises(medphrase.ServerError, match="There is no index"):
        index.enrich(index_name=new_index_name())
    medphrase.publish(same_texts, server=server, index_name=(ours := new_index_name()), workers=1)
    with pytest.raises(medphrase.UsageError, match="own index"):
        index.enrich(index_name=ours)


def test_the_working_data_is_not_published_over_the_users_index(enriched, run):
    for command in ("publish",), ("index", "--rescore"):
        result = run(*command, "--library", enriched.library)
        assert result.exit_code == 2
        assert "enrich" in result.stderr
    assert enriched.own_sources() == PAPERS


def test_the_guide(theirs, sent_requests):
    rows = [*((row["title"], row["abstract"]) for row in ROWS), ("Myocardial infarction in divers.", "It is rare.")]
    index = theirs({f"paper-{at}": {"title": row[0], "abstract": row[1]} for at, row in enumerate(rows)}, {})
    mesh = shlex.join(f"--vocabulary={path}" for path in catalogue.write_mesh(Path()))
    blocks = re.findall(r"(?ms)^```(sh|python)\n(.*?)^```$", GUIDE.read_text("utf-8"))
    python = f"{shlex.quote(sys.executable)} - <<'END'\nimport medphrase\n%sEND\n"
    script = "echo\n".join(block if language == "sh" else python % block for language, block in blocks)
    with proxy_to(index.server) as proxy:
        ours = {"http://localhost:9200": proxy.url, "papers": index.name, "--vocabulary desc2026.gz": mesh}
        for written, here in (ours | {"asthma": "lung", "migraine": "cells", ".children": ".peak flow"}).items():
            script = script.replace(written, here)
        command = f'medphrase() {{ {shlex.quote(sys.executable)} -m medphrase "$@"; }}\n'
        environment = os.environ | {"no_proxy": "*"}
        done = subprocess.run(["bash", "-ec", command + script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    by_curl = [each for each in proxy.requests if each.headers["user-agent"].startswith("curl")]
    sent_requests += [(each.method, each.target, each.body) for each in by_curl]  # to be checked as our own are

    facets, boosted, widened = (json.loads(line) for line in re.findall(r'(?m)^{"(?:agg|hits).*', done.stdout))
    assert facets["aggregations"]["phrases"]["buckets"][0]["key"] == "lung function"
    assert "peak flow" in boosted["hits"]["hits"][0]["_source"]["title"].lower()
    assert widened["hits"]["hits"] == [{"_source": {"title": "Myocardial infarction in divers."}}]
    assert len(re.findall(r"(?m)^\d+ documents for ", done.stdout)) == 2
    assert done.stdout.count("Updated 0 documents whose") == 1
    assert re.search(r"(?m)^.+ \['paper-\d+', ", done.stdout)
    assert index.sources() == index.own_sources()
    assert index.client.request("GET", f"/{index.name}-*") == {}
