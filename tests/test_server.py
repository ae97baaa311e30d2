"""What only a server has: aliases, layouts, faults and credentials. Faults are injected in front of the real one."""

import base64
import json
import shutil
import ssl
from pathlib import Path

import elasticsearch
import pytest
import trustme

import medphrase
from medphrase.connection import locate
from medphrase.engines import bulk, client, commonest, mappings
from medphrase.engines.client import Client
from medphrase.engines.embedded_documents import encode
from medphrase.engines.embedded_schema import analysers, terms
from medphrase_scoring.text.folding import PLAIN_SPELLINGS, search_words
from support import corpus
from support.medline import article, deletion, write
from support.proxy import dead_server, proxy_to


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """The back-off's pauses, which are noted and not taken."""
    taken = []
    monkeypatch.setattr(client, "sleep", taken.append)
    return taken


@pytest.fixture
def name(new_index_name):
    return new_index_name()


@pytest.fixture
def direct(server):
    return Client.at(server).request


@pytest.fixture
def proxy(server):
    with proxy_to(server) as running:
        yield running


@pytest.fixture
def index(proxy, name):
    """Index these records, through the proxy."""

    def call(*records, library=None):
        path = write(Path(f"pubmed26n{len(list(Path().glob('*.xml'))) + 1:04}.xml"), *records)
        return medphrase.index(path, library, server=proxy.url, index_name=name, workers=1)

    return call


def pmids(server, name):
    return sorted(hit.pmid for hit in medphrase.open(server, index_name=name).search("*", limit=100).hits)


def is_bulk(request):
    return "/_bulk" in request.target


@pytest.mark.parametrize("role", ["citations", "phrases"])
def test_the_mappings_are_strict_and_need_nothing_added(role, direct, name):
    direct("PUT", f"/{name}", json.loads((Path(__file__).parents[1] / "mappings" / f"{role}.json").read_bytes()))
    assert direct("GET", f"/{name}/_mapping")[name]["mappings"]["dynamic"] == "strict"


@pytest.mark.parametrize("analyser", ["plain", "stemmed"])
def test_both_engines_find_the_same_words(analyser, direct, name):
    direct("PUT", f"/{name}", mappings.definition("citations"))
    others = "a_b x·y 10⁵ m² x¹²³ ½ Слух ΟΔΟΣ 聴覚 it’s studies running generously ⓐ n°5 ™ İstanbul"
    stemmed_apart = "organs organization universal university biologists emergent interval added dying skies possibly"
    text = " ".join(f"a{character}b" for character in PLAIN_SPELLINGS) + f" {others} {stemmed_apart}"
    on_server = [
        token["token"] for token in direct("POST", f"/{name}/_analyze", {"analyzer": analyser, "text": text})["tokens"]
    ]
    (document,) = encode("citations", [1], [json.dumps({"title": text, "date_order": 1}).encode()])
    (prepared,) = json.loads(document)["title" if analyser == "plain" else "title_stemmed"]
    assert on_server == analysers()[analyser].analyze(prepared) == terms(analyser, search_words(text))


def test_a_rebuild_goes_to_new_indexes_and_swaps_the_aliases(index, proxy, server, direct, name):
    index(article(1), article(2))
    (old,) = direct("GET", f"/_alias/{name}")
    mine = {"index": old, "alias": f"{name}-mine", "filter": {"term": {"pmid": "1"}}}
    direct("POST", "/_aliases", {"actions": [{"add": mine}]})
    seen_meanwhile = []
    proxy.answer = lambda request: seen_meanwhile.append(pmids(server, name)) or request.forward()

    medphrase.publish(shards=2, replicas=2, workers=1)
    assert seen_meanwhile and all(seen == ["1", "2"] for seen in seen_meanwhile)
    indexes = direct("GET", f"/{name}-*/_settings")
    assert len(indexes) == 2 and old not in indexes
    (settings,) = (body["settings"]["index"] for body in direct("GET", f"/{name}/_settings").values())
    assert (settings["number_of_shards"], settings["number_of_replicas"]) == ("2", "2")
    assert "refresh_interval" not in settings
    assert direct("POST", f"/{name}-mine/_count")["count"] == 1


def test_the_layout_outlasts_updates_and_rebuilds(index, direct, name):
    index(article(1))
    medphrase.publish(shards=2, workers=1)
    before = direct("GET", f"/_alias/{name}")
    medphrase.publish(replicas=2, workers=1)
    assert direct("GET", f"/_alias/{name}") == before
    index(article(2), article(3))
    (settings,) = (body["settings"]["index"] for body in direct("GET", f"/{name}/_settings").values())
    assert (settings["number_of_shards"], settings["number_of_replicas"]) == ("2", "2")


def test_an_update_sends_only_what_changed(index, proxy, name):
    index(*corpus.RECORDS[:40])
    proxy.requests.clear()
    index(article(1, "Changed."), corpus.RECORDS[20], deletion(2))
    (sent,) = (request for request in proxy.requests if request.target.startswith(f"/{name}/_bulk"))
    assert [line for line in sent.body.splitlines() if b'"_id"' in line] == [
        b'{"delete":{"_id":"2"}}',
        b'{"index":{"_id":"1"}}',
    ]
    proxy.requests.clear()
    medphrase.publish()
    assert {request.method for request in proxy.requests} == {"GET"}


@pytest.mark.parametrize("suffix", ["", "-phrases"])
@pytest.mark.parametrize("as_alias", [False, True])
def test_someone_elses_index_is_refused(suffix, as_alias, index, direct, name, server):
    theirs = f"{name}-theirs" if as_alias else name + suffix
    direct("PUT", f"/{theirs}", {"aliases": {name + suffix: {}} if as_alias else {}})
    for attempt in (lambda: index(article(1)), lambda: pmids(server, name)):
        with pytest.raises(medphrase.ServerError, match="not medphrase's"):
            attempt()
    assert list(direct("GET", f"/{name}*/_alias")) == [theirs]


def test_another_library_is_replaced_only_on_request(index, server, name):
    index(article(1), library="first")
    with pytest.raises(medphrase.ServerError, match="another medphrase library"):
        index(article(2), library="second")
    medphrase.index(write(Path("other.xml"), article(2)), "second")
    with pytest.raises(medphrase.ServerError, match="another medphrase library"):
        medphrase.publish("second", server=server, index_name=name)
    assert pmids(server, name) == ["1"]
    medphrase.publish("second", server=server, index_name=name, replace=True)
    assert pmids(server, name) == ["2"]


def test_a_restored_copy_that_went_its_own_way_is_published_whole(index, server, name):
    index(*map(article, (1, 2, 3)))
    shutil.copytree("medphrase-library", "backup")
    index(article(4))
    index(article(5), library="backup")
    assert pmids(server, name) == ["1", "2", "3", "5"]


@pytest.mark.parametrize(
    "fault", [None, (429, {"error": {"type": "circuit_breaking_exception"}}), (503, "<p>Later</p>")]
)
def test_a_busy_or_restarting_server_is_waited_for(fault, index, proxy, server, name, pauses):
    faults = [fault] * 4
    proxy.answer = lambda request: faults.pop() if is_bulk(request) and faults else request.forward()
    index(article(1), article(2))
    assert pmids(server, name) == ["1", "2"]
    assert len(pauses) == 4 and pauses == sorted(pauses)


def rejecting_first_item(status, kind, times):
    left = [None] * times

    def answer(request):
        if not (is_bulk(request) and left):
            return request.forward()
        left.pop()
        rest = b"".join(request.body.splitlines(keepends=True)[2:])
        items = request.forward(rest)[1]["items"] if rest else []
        return 200, {"items": [{"index": {"status": status, "error": {"type": kind, "reason": "no"}}}, *items]}

    return answer


def test_only_busy_items_are_sent_again(index, proxy, server, name):
    proxy.answer = rejecting_first_item(429, "es_rejected_execution_exception", times=2)
    index(*map(article, (1, 2, 3)))
    assert pmids(server, name) == ["1", "2", "3"]
    assert [request.body.count(b'"_id"') for request in proxy.requests if is_bulk(request)][:3] == [3, 1, 1]


@pytest.mark.parametrize(("status", "kind"), [(400, "mapper_parsing_exception"), (429, "cluster_block_exception")])
@pytest.mark.parametrize("new", [["4"], ["4", "5", "6"]], ids=["update", "rebuild"])
def test_a_rejected_item_is_named_and_sent_by_the_next_run(status, kind, new, index, proxy, server, direct, name):
    index(*map(article, (1, 2, 3)))
    proxy.answer = rejecting_first_item(status, kind, times=1)
    with pytest.raises(medphrase.IncompleteIndexing, match=rf"rejected 1 .* Id \d: {kind}"):
        index(*map(article, new))
    assert pmids(server, name) == ["1", "2", "3"]
    assert len(direct("GET", f"/{name}-*/_alias")) == 2
    assert "lacks" in medphrase.open().status().warnings[0]
    medphrase.publish(workers=1)
    assert pmids(server, name) == ["1", "2", "3", *new]


def test_a_batch_that_is_too_large_is_split(index, proxy, server, name):
    proxy.answer = lambda request: (
        (413, "Too large") if is_bulk(request) and len(request.body) > 1000 else request.forward()
    )
    index(*map(article, range(1, 10)))
    assert len(pmids(server, name)) == 9


def test_batches_are_bounded_by_count_and_bytes():
    entries = [(1, b"x" * 9), (2, None), (3, b"xx"), (4, b"x"), (5, b"x"), (6, b"x"), (7, b"x" * 50)]
    assert [len(batch) for batch in bulk.batches(entries, max_entries=3, max_bytes=10)] == [2, 3, 1, 1]


def test_documents_lost_on_the_server_are_noticed(index, direct, name):
    index(*map(article, (1, 2, 3)))
    direct("POST", f"/{name}/_bulk", b'{"delete":{"_id":"1"}}\n')
    with pytest.raises(medphrase.IncompleteIndexing, match="holds 3 citations, and the library 4"):
        index(article(4))


@pytest.mark.parametrize("flaw", [{"timed_out": True}, {"_shards": {"total": 2, "successful": 1, "failed": 1}}])
def test_part_of_an_answer_is_an_error(flaw, index, proxy):
    index(article(1))
    proxy.answer = lambda request: (200, request.forward()[1] | (flaw if "_search" in request.target else {}))
    with pytest.raises(medphrase.ServerError, match="incomplete"):
        medphrase.open().search("*")


def test_counts_stay_exact_when_shards_cut_their_lists_short(server, name, monkeypatch):
    medphrase.index(write(Path("a.xml"), *corpus.RECORDS))
    exact = medphrase.open().facets("*", limit=4)
    medphrase.publish(server=server, index_name=name, shards=5, workers=1)
    monkeypatch.setattr(commonest, "DEPTHS", (1, 15))
    assert medphrase.open(server="none").facets("*", limit=4) == exact
    assert medphrase.open().facets("*", limit=4) == exact


def test_a_server_that_is_down_gives_one_message_and_loses_nothing(run, server, name):
    path = write(Path("a.xml"), article(1))
    with dead_server() as url:
        for command in (["index", path], ["search", "*"], ["status"], ["get", "1"], ["publish"]):
            result = run(*command, "--server", url, "--index-name", name)
            (message,) = result.stderr.splitlines()
            assert (result.exit_code, message.startswith(f"Error: Can't reach {url}: connection refused.")) == (1, True)
    assert run("index", path, "--server", server).exit_code == 0
    assert json.loads(run("search", "*", "--json").stdout)["total"] == 1


@pytest.mark.parametrize("reply", [(200, "<html>Hello</html>"), (404, "<html>No</html>"), (200, [])])
def test_another_kind_of_server(reply, proxy, run):
    proxy.answer = lambda _: reply
    assert "does not answer as Elasticsearch" in run("search", "a", "--server", proxy.url).stderr


def test_a_name_that_was_never_published(run, server, name):
    assert f"There is no {name} on {server}" in run("search", "a", "--server", server, "--index-name", name).stderr


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.mark.parametrize(
    ("environment", "header"),
    [
        ({"MEDPHRASE_API_KEY": "s3cret"}, "ApiKey s3cret"),
        ({"MEDPHRASE_API_KEY": "id:s3cret"}, f"ApiKey {encoded('id:s3cret')}"),
        ({"MEDPHRASE_USERNAME": "me", "MEDPHRASE_PASSWORD": "s3cret-ü"}, f"Basic {encoded('me:s3cret-ü')}"),
    ],
)
def test_credentials_are_sent_and_never_stored_or_printed(environment, header, proxy, run, name):
    command = "index", write(Path("a.xml"), article(1)), "--server", proxy.url, "--index-name", name
    results = [run(*command, env=environment), run("status", "--json", env=environment)]
    assert {request.headers.get("authorization") for request in proxy.requests} == {header}
    proxy.answer = lambda _: (401, {"error": {"type": "security_exception", "reason": f"bad {header}"}})
    results.append(run("search", "a", env=environment))
    assert [result.exit_code for result in results] == [0, 0, 1]
    assert "MEDPHRASE_API_KEY" in results[-1].stderr

    written = [path.read_bytes() for path in Path().rglob("*") if path.is_file()]
    everything = b"".join(
        written + [result.output_bytes for result in results] + [each.body for each in proxy.requests]
    )
    assert b"s3cret" not in everything and header.split()[1].encode() not in everything


@pytest.mark.parametrize(
    ("url", "environment"),
    [
        ("http://me:s3cret@{}", {}),
        ("http://{}/?key=s3cret", {}),
        ("http://{}", {"MEDPHRASE_API_KEY": "s3cret\nx"}),
        ("http://{}", {"MEDPHRASE_PASSWORD": "s3cret"}),
        ("https://{}", {"MEDPHRASE_CA_CERT": "s3cret"}),
        ("", {"MEDPHRASE_CLOUD_ID": "s3cret"}),
    ],
)
def test_a_wrong_setting_is_refused_without_repeating_it(url, environment, run):
    with dead_server() as address:
        result = run("status", "--server", url.format(address.removeprefix("http://")), env=environment)
    assert result.exit_code == 2
    assert "s3cret" not in result.output


def test_a_private_certificate_authority(server, name, run):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path("ca.pem")
    with proxy_to(server, tls) as proxy:
        command = "index", write(Path("a.xml"), article(1)), "--server", proxy.url, "--index-name", name
        assert "set MEDPHRASE_CA_CERT" in run(*command).stderr
        assert not proxy.requests
        assert run(*command, env={"MEDPHRASE_CA_CERT": "ca.pem"}).exit_code == 0


def test_a_cloud_id_names_the_server(monkeypatch):
    monkeypatch.setenv("MEDPHRASE_CLOUD_ID", f"mine:{encoded('region.example:9243$search$kibana')}")
    assert locate(None, None, None).target.server == "https://search.region.example:9243"
    assert locate(None, "none", None).target.server is None


def test_the_callers_own_client_lends_its_connection_and_credentials(index, proxy, name):
    index(article(1))
    proxy.requests.clear()
    own = elasticsearch.Elasticsearch(proxy.url).options(api_key="lent")
    with medphrase.open(own, index_name=name) as library:
        assert library.search("*").total == 1
    assert {(each.headers["authorization"], each.headers["accept"]) for each in proxy.requests} == {
        ("ApiKey lent", "application/json")
    }


def test_a_flag_wins_over_the_environment_and_that_over_memory(index, proxy, server, name, monkeypatch):
    index(article(1))
    assert medphrase.open().status().engine == f"{name} on {proxy.url}"
    monkeypatch.setenv("MEDPHRASE_SERVER", server)
    assert medphrase.open().status().engine == f"{name} on {server}"
    assert "embedded" in medphrase.open(server="none").status().engine
    medphrase.publish(server="none")
    monkeypatch.delenv("MEDPHRASE_SERVER")
    assert "embedded" in medphrase.open().status().engine


def test_the_server_alone_knows_only_the_side_index(index, server, name):
    index(*corpus.RECORDS)
    assert medphrase.open(server=server).phrase("quokka sleep")[0].citations == 1
    (report,) = medphrase.open("nowhere", server=server, index_name=name).phrase("quokka sleep")
    assert (report.citations, "2 or more citations" in report.warnings[0]) == (None, True)
