"""Fields, values, settings and aliases that users add to medphrase's index."""

import json
import threading
from pathlib import Path

import pytest

import medphrase
from medphrase.engines import mappings
from medphrase.engines.server import additions, carrier
from medphrase.engines.server.client import Refused
from support import corpus
from support.medline import article, deletion, write
from support.proxy import Request
from support.published import pmids

KEYWORD = {"type": "keyword"}
FIRST_MAPPING = Path(__file__).parents[2] / "promises" / "citations-1.json"
HEADINGS = "<MeshHeadingList>{}</MeshHeadingList>"


class Engineer:
    """Works on the index with the server's own API."""

    def __init__(self, server, direct, name):
        self.server, self.direct, self.name = server, direct, name

    def __call__(self, method, endpoint, body=None):
        return self.direct(method, f"/{self.name}/{endpoint}", body)

    def add(self, **fields):
        self("PUT", "_mapping", {"properties": fields})

    def write(self, pmid, **values):
        self("POST", f"_update/{pmid}?retry_on_conflict=20", {"doc": values})

    def source(self, pmid):
        return self("GET", f"_doc/{pmid}")["_source"]

    def finds(self, query):
        self("POST", "_refresh")
        return sorted(hit["_id"] for hit in self("POST", "_search", {"query": query})["hits"]["hits"])

    def index(self):
        (index,) = self("GET", "_alias")
        return index

    def add_synonyms(self):
        synonyms = {"type": "synonym_graph", "synonyms": ["quokka, setonix"]}
        analysis = {
            "filter": {"mine": synonyms},
            "analyzer": {"mine": {"type": "custom", "tokenizer": "standard", "filter": ["lowercase", "mine"]}},
            "normalizer": {"lower": {"type": "custom", "filter": ["lowercase"]}},
        }
        self("POST", "_close")
        self("PUT", "_settings", {"analysis": analysis})
        self("POST", "_open")

    def change_ours(self, field, **parameters):
        ours = mappings.definition("citations")["mappings"]["properties"][field]
        self.add(**{field: ours | parameters})


@pytest.fixture
def user(index, server, direct, name):
    index(article(1, "Quokka sleep."), *map(article, range(2, 9)))
    return Engineer(server, direct, name)


@pytest.fixture
def pipeline(direct, name):
    script = {"script": {"source": "ctx.title_length = ctx.title.length()"}}
    direct("PUT", f"/_ingest/pipeline/{name}", {"processors": [script]})
    yield name
    direct("PUT", f"/{name}/_settings", {"index.default_pipeline": None})
    direct("DELETE", f"/_ingest/pipeline/{name}")


def rebuild(**options):
    medphrase.publish(rebuild=True, workers=1, **options)


def before_first(proxy, part, act):
    """Act just before the first request whose target has this part. An action's result answers the request."""
    acts = [act]
    proxy.answer = lambda request: (acts and part in request.target and acts.pop()()) or request.forward()
    return acts


def refuse():
    return 400, {"error": {"type": "stopped"}}


def test_values_outlive_updates_rebuilds_and_repairs(user, index):
    user.add(screened=KEYWORD, review={"type": "nested", "properties": {"by": KEYWORD, "stars": {"type": "float"}}})
    values = {"screened": "include", "review": [{"by": "Åsa", "stars": 4.5}]}
    for pmid in (1, 2, 3):
        user.write(pmid, **values)

    def are_kept():
        by = {"nested": {"path": "review", "query": {"term": {"review.by": "Åsa"}}}}
        return values.items() <= user.source(1).items() and user.finds(by) == ["1", "2"]

    index(article(1, "Revised."), article(9), deletion(3))
    assert are_kept() and user.source(1)["title"] == "Revised."
    old = user.index()
    rebuild(shards=2)
    assert are_kept() and user.index() != old
    assert medphrase.verify(workers=1).problems == ()
    user.write(1, title="Spoilt.")
    user("POST", "_refresh")
    (problem,) = medphrase.verify(repair=True, workers=1).problems
    assert problem.repaired and are_kept() and user.source(1)["title"] == "Revised."


def test_multi_fields_analysers_and_settings_outlive_a_rebuild(user, proxy):
    user.add_synonyms()
    user.change_ours("title", fields={"mine": {"type": "text", "analyzer": "standard", "search_analyzer": "mine"}})
    user.change_ours("pmid", fields={"lower": KEYWORD | {"normalizer": "lower"}})
    user.change_ours("abstract", search_analyzer="mine")
    user.change_ours("phrases", eager_global_ordinals=True)
    user.add(heading={"type": "alias", "path": "title"})
    user("PUT", "_settings", {"max_result_window": 20_000})
    (before,) = user("GET", "_mapping").values()
    user("PUT", "_mapping", {"_meta": before["mappings"]["_meta"] | {"owner": "us"}})
    rebuild()
    assert user.finds({"match": {"title.mine": "setonix"}}) == user.finds({"match": {"heading": "quokka"}}) == ["1"]
    (after,) = user.direct("GET", f"/{user.name}").values()
    assert after["mappings"]["properties"] == before["mappings"]["properties"]
    assert (after["mappings"]["_meta"]["owner"], after["settings"]["index"]["max_result_window"]) == ("us", "20000")
    assert not any("_mget" in request.target for request in proxy.requests)


def test_a_pipelines_fields_pass_verify_and_follow_the_citation(user, index, pipeline):
    user.add(title_length={"type": "integer"})
    user("PUT", "_settings", {"index.default_pipeline": pipeline})
    index(article(1, "Four"))
    assert user.source(1)["title_length"] == 4
    assert medphrase.verify(workers=1).problems == ()
    rebuild()
    index(article(1, "Seven.."))
    assert user.source(1)["title_length"] == 7
    assert len(user.finds({"exists": {"field": "title_length"}})) == 8


@pytest.mark.parametrize("dynamic", ["true", "false"])
def test_values_in_a_mapping_that_is_no_longer_strict(dynamic, user, index):
    user("PUT", "_mapping", {"dynamic": dynamic})
    user.write(1, note="Read it.")
    index(article(1, "Revised."))
    rebuild()
    assert user.source(1)["note"] == "Read it."


def test_a_value_inside_a_heading_stays_with_that_heading(user, index):
    def with_headings(*names):
        headings = (f'<MeshHeading><DescriptorName UI="D1">{name}</DescriptorName></MeshHeading>' for name in names)
        return article(1, in_citation=HEADINGS.format("".join(headings)))

    index(with_headings("Cochlea", "Mice"))
    user.add(mesh={"properties": {"code": KEYWORD}})
    user.write(1, mesh=[heading | {"code": heading["name"][0]} for heading in user.source(1)["mesh"]])
    index(with_headings("Animals", "Mice"))
    rebuild()
    assert [(each["name"], each.get("code")) for each in user.source(1)["mesh"]] == [("Animals", None), ("Mice", "M")]
    assert medphrase.verify(workers=1).problems == ()


def test_a_write_between_our_reading_and_our_writing_is_kept(user, index, proxy):
    user.add(screened=KEYWORD)
    left = before_first(proxy, f"/{user.name}/_bulk", lambda: user.write(1, screened="just now"))
    index(article(1, "Revised."))
    assert not left
    assert (user.source(1)["title"], user.source(1)["screened"]) == ("Revised.", "just now")


@pytest.mark.parametrize("moment", ["/_bulk", "/_count", "/_block/write"])
def test_what_is_written_and_removed_during_a_rebuild(moment, user, proxy, monkeypatch):
    def meanwhile():
        user.add(late=KEYWORD)
        for pmid in range(2, 9):
            user.write(pmid, late="yes")
        user("POST", "_update/1", {"script": {"source": "ctx._source.remove('screened')"}})

    monkeypatch.setattr(carrier, "_PER_REQUEST", 3)
    medphrase.publish(shards=2, workers=1)
    user.add(screened=KEYWORD)
    user.write(1, screened="by mistake")
    before_first(proxy, moment, meanwhile)
    rebuild()
    assert user.finds({"term": {"late": "yes"}}) == list("2345678")
    assert "screened" not in user.source(1)


def test_the_first_field_may_come_during_a_rebuild(user, proxy):
    before_first(proxy, "/_count", lambda: user.add(late=KEYWORD) or user.write(2, late="yes"))
    rebuild()
    assert user.finds({"term": {"late": "yes"}}) == ["2"]


def test_a_running_writer_loses_no_write_that_the_server_accepted(user, index):
    def count_up():
        while not done.is_set():
            try:
                user("POST", "_update/1", {"script": {"source": "ctx._source.views += 1"}})
                accepted.append(1)
            except Refused:
                pass
            done.wait(0.01)

    user.add(views={"type": "long"})
    user.write(1, views=0)
    accepted, done, writer = [], threading.Event(), threading.Thread(target=count_up)
    writer.start()
    try:
        index(article(1, "Revised."))
        rebuild()
    finally:
        done.set()
        writer.join()
    assert user.source(1)["views"] == len(accepted) > 0


@pytest.mark.parametrize(
    ("stop_at", "new_analyser"), [("-phrases-*/_bulk", False), ("/_aliases", False), ("/_count", True)]
)
def test_a_stopped_rebuild_takes_up_what_was_added_since(stop_at, new_analyser, user, proxy):
    user.add(screened=KEYWORD)
    user.write(1, screened="before")
    proxy.answer = lambda each: refuse() if all(part in each.target for part in stop_at.split("*")) else each.forward()
    with pytest.raises(medphrase.ServerError, match="stopped"):
        rebuild()
    if new_analyser:
        user.add_synonyms()
    user.add(note={"type": "text", "analyzer": "mine" if new_analyser else "standard"})
    user.write(2, screened="between", note="quokka")  # so no block on writes is left
    proxy.answer = Request.forward
    proxy.requests.clear()
    medphrase.publish(workers=1)
    assert [user.source(pmid)["screened"] for pmid in (1, 2)] == ["before", "between"]
    assert user.finds({"match": {"note": "setonix" if new_analyser else "quokka"}}) == ["2"]
    assert (
        any(b'{"_id":"5"}}' in request.body for request in proxy.requests) == new_analyser
    )  # only then from the start
    assert len(user.direct("GET", f"/{user.name}-*/_alias")) == 2


def test_values_that_cannot_be_read_stop_the_rebuild(user, proxy):
    user.add(screened=KEYWORD)
    old, away = user.index(), {"docs": [{"_id": "1", "error": {"type": "no_shard_available_action_exception"}}]}
    proxy.answer = lambda request: (200, away) if "_mget" in request.target else request.forward()
    with pytest.raises(medphrase.ServerError, match=r"your own fields .* can't be read"):
        rebuild()
    assert user.index() == old


def test_an_index_without_additions_is_never_read_or_blocked(user, index, proxy):
    index(article(1, "Revised."))
    rebuild()
    assert not [each.target for each in proxy.requests if any(map(each.target.count, ("_mget", "_stats", "_block")))]


@pytest.fixture
def next_release(user, monkeypatch):
    """Makes the index one of the first release, and gives this release a field, `rating`, that it lacks."""

    def definition(role, released=mappings.definition):
        found = released(role)
        found["mappings"]["properties"]["rating"] = {"type": "integer"}
        return found

    (body,) = user("GET", "_mapping").values()
    mark = body["mappings"]["_meta"]["medphrase"]
    old = user.index()
    first = json.loads(FIRST_MAPPING.read_text(encoding="utf-8"))
    names = first["mappings"]["properties"]
    first["mappings"]["_meta"] = {"medphrase": {key: mark[key] for key in ("alias", "role", "library")}}
    first["mappings"]["_meta"]["medphrase"]["publication"] = mark["publication"] | {"projection": 1}
    documents = {pmid: {key: value for key, value in user.source(pmid).items() if key in names} for pmid in range(1, 9)}
    user.direct("DELETE", f"/{old}")
    user.direct("PUT", f"/{old}", first | {"aliases": {user.name: {}}})
    for pmid, document in documents.items():
        user("PUT", f"_doc/{pmid}", document)
    user("POST", "_refresh")
    monkeypatch.setattr(mappings, "definition", definition)
    additions.our_fields.cache_clear()
    yield
    additions.our_fields.cache_clear()


def test_a_dsl_query_is_warned_that_the_first_releases_index_lacks_fields(user, next_release):
    with medphrase.open() as library:
        found = library.search(dsl={"exists": {"field": "phrases"}})
        assert found.total == 0 and "Run `medphrase publish`" in found.warnings[0]
        assert library.search("*").warnings == ()


@pytest.mark.parametrize(
    ("field", "value"),
    [({"type": "integer"}, 5), ({"type": "rank_features"}, {"a": 2})],  # a search finds only the first
)
def test_an_upgrade_refuses_to_take_a_users_field_until_its_values_are_moved(field, value, user, next_release):
    user.add(rating=field, my_rating=field)
    user.write(1, rating=value)
    user("POST", "_refresh")
    old = user.index()
    with pytest.raises(medphrase.ServerError, match=r"writes `rating`, which you have added .* Move your values"):
        medphrase.publish(workers=1)
    assert (user.index(), user.source(1)["rating"], len(pmids(user.server, user.name))) == (old, value, 8)

    move = "if (ctx._source.containsKey('rating')) { ctx._source.my_rating = ctx._source.remove('rating') }"
    user("POST", "_update_by_query?refresh=true", {"script": {"source": move}})
    medphrase.publish(workers=1)
    assert user.index() != old and user.source(1)["my_rating"] == value
    assert user.finds({"match": {"title.stemmed": "quokkas"}}) == ["1"]
    assert medphrase.verify(workers=1).problems == ()


def described(settings=None, **mapping):
    ours = mappings.definition("citations")["mappings"]
    ours["properties"] |= mapping.pop("properties", {})
    mark = {"medphrase": {"fields": sorted(additions.our_fields("citations"))}}
    return additions.Additions("theirs", "citations", ours | mapping | {"_meta": mark}, settings or {})


@pytest.mark.parametrize("kind", ["runtime", "derived"])
def test_computed_fields_are_kept_and_may_not_hide_ours(kind):
    """Each server has only one of the two kinds, so no server is asked."""
    fields = {"decade": {"type": "long", "script": {"source": "emit(doc.year.value / 10)"}}}
    assert described(**{kind: fields}).kept_mapping()[kind] == fields
    assert described(**{kind: fields | {"year": {"type": "long"}}}).taken == {"year"}


@pytest.mark.parametrize(("version", "asks"), [("8525000", False), ("9009000", False), ("9039001", True)])
def test_elasticsearch_is_asked_for_the_vectors_that_it_hides(version, asks):
    vector = {"embedding": {"type": "dense_vector"}}
    assert described({"index.version.created": version}, properties=vector).hides_vectors == asks


def test_an_index_of_the_users_own_is_pointed_to_enrich(run, server, direct, name):
    direct("PUT", f"/{name}", {})
    assert "medphrase enrich" in run("search", "a", "--server", server, "--index-name", name).stderr


def test_reading_through_a_filtered_alias_and_not_writing(index, run, server, direct, name):
    index(*corpus.RECORDS[:60])
    whole = medphrase.open()
    chosen = sorted(hit.pmid for hit in whole.search("*", limit=20).hits)
    action = {"index": next(iter(direct("GET", f"/{name}/_alias"))), "alias": f"{name}_part"}
    direct("POST", "/_aliases", {"actions": [{"add": action | {"filter": {"terms": {"pmid": chosen}}}}]})
    rebuild()

    query = " OR ".join(f"{pmid}[pmid]" for pmid in chosen)
    for folder in ("medphrase-library", "nowhere"):
        part = medphrase.open(folder, server=server, index_name=f"{name}_part")
        assert sorted("".join(part.export("*", format="pmids")).split()) == chosen
        assert part.facets("*").phrases == whole.facets(query).phrases != ()
        assert part.themes("*").total == 20
        completions = part.suggest("c")
        assert [each.count for each in completions] == [part.search(each.text, auto=True).total for each in completions]
        assert 0 < completions[0].count < whole.suggest("c")[0].count
        in_part = [each.text for each in whole.suggest("c") if part.search(each.text, auto=True).total]
        assert set(in_part) <= {each.text for each in completions}
        assert [citation.pmid for citation in part.get(pmids(server, name))] == chosen

    more = write(Path("more.xml"), article(1))
    for command in (
        ["index", more],
        ["index", more, "--library", "new"],
        ["publish"],
        ["publish", "--replace"],
        ["verify"],
    ):
        result = run(*command, "--server", server, "--index-name", f"{name}_part")
        assert (result.exit_code, f"give --index-name {name}." in result.stderr) == (2, True)
    assert json.loads(run("status", "--json").stdout)["citations"] == 60
