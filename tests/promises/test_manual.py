"""The examples of the README and the docs run as they are written, on made-up files and loopback servers."""

import gzip
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import click
import pytest

import medphrase
from medphrase.cli.main import main
from support import catalogue, corpus, pdf, texts
from support.medline import article, write
from support.nlm import Nlm, keep_local, mesh_xml
from support.nlm_eutils import Eutils
from support.proxy import as_elasticsearch
from support.serving import served

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
SERVER = re.compile(r"https?://localhost:9200")
# These never end, or need a cluster or the whole sample. Their arguments are checked, and other tests run them.
ONLY_PARSED = re.compile(r"^serve|--watch|--scheduler|SAMPLE|^evaluate")


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text(encoding="utf-8"))
    return [block for language, block in found if language in languages]


def commands(page, program):
    """Each one's arguments, up to any pipe, redirection or comment."""
    text = "".join(blocks(page, "sh", "console"))
    lines = re.findall(rf"(?m)(?:^|^\$ |&& ){program} (.*?)(?= [|>] | && | +#|$)", text)
    return list(map(shlex.split, lines))


def pages_with(examples):
    return pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The files that the examples name, and a library."""
    folder = tmp_path_factory.mktemp("home")
    for name, records in {"baseline": corpus.RECORDS, "updatefiles": [article(505)]}.items():
        (folder / name).mkdir()
        write(folder / name / f"{name}.xml", *records)
    shutil.copy(ROOT / "tests" / "fixtures" / "full.nbib", folder / "review.nbib")
    (folder / "desc2026.gz").write_bytes(gzip.compress(mesh_xml("desc", [("Deafness", "Anacusis")]).encode()))
    contents = {"my-terms": "hair cells", "included": "1000\n1001", "paper": texts.ABSTRACT, "strategy": "#1 deafness"}
    for name, content in contents.items():
        (folder / f"{name}.txt").write_text(content, encoding="utf-8")
    (folder / "paper.pdf").write_bytes(pdf.pdf([pdf.line("Hair cells are lost in deafness.", 70, 700)]))
    medphrase.index(
        folder / "baseline", folder / "medphrase-library", vocabulary=catalogue.write_mesh(folder), workers=1
    )
    return folder


@pytest.fixture
def at_home(home, in_empty_folder, monkeypatch):
    shutil.copytree(home, Path(), dirs_exist_ok=True)
    keep_local(monkeypatch)
    with Nlm() as nlm, Eutils() as ncbi:
        nlm.baseline(26, 1, article(7))
        nlm.mesh("desc", 2026, ("Deafness",))
        ncbi.add(8, "Cochlear implants.")
        monkeypatch.setenv("MEDPHRASE_SOURCE", nlm.url)
        monkeypatch.setenv("MEDPHRASE_EUTILS", ncbi.url + ncbi.folder)
        yield


def parse(command, arguments):
    if isinstance(command, click.Group):
        return parse(command.commands[arguments[0]], arguments[1:])
    return command.make_context(command.name, arguments)


@pages_with(lambda page: commands(page, "medphrase") and page.name != "own-index.md")  # see test_enrich.py
def test_commands(page, at_home, run, request, new_index_name):
    name = new_index_name()
    for arguments in commands(page, "medphrase"):
        line = shlex.join(arguments)
        if ONLY_PARSED.search(line):
            parse(main, arguments)
            continue
        if SERVER.search(line):
            line = SERVER.sub(f"{request.getfixturevalue('server')} --index-name {name}", line)
        if theme := re.search(r"(\S+) --theme (\S+)", line):
            line = line.replace(theme[2], medphrase.open().themes(theme[1]).themes[0].id)
        result = run(*shlex.split(line))
        assert result.exit_code == 0, f"medphrase {line}\n{result.stderr}"


@pages_with(lambda page: blocks(page, "python") and page.name != "own-index.md")
def test_python(page, at_home, request, new_index_name):
    names = {"medphrase": medphrase, "library": medphrase.open()}
    for block in blocks(page, "python"):
        if not SERVER.search(block):
            exec(block, names)
            continue
        server, name = request.getfixturevalue("server"), new_index_name()
        medphrase.publish(server=server, index_name=name, workers=1)
        with as_elasticsearch(server) as url:
            exec(SERVER.sub(url, block).replace('"medphrase"', repr(name)), names)
        assert names["rows"]


@pages_with(lambda page: commands(page, "curl"))
def test_requests(page, at_home):
    with served(medphrase.open()) as client:
        for arguments in commands(page, "curl"):
            local = [each.replace("http://127.0.0.1:8000/", str(client.base_url)) for each in arguments]
            assert local != arguments
            subprocess.run(["curl", "--fail-with-body", "--silent", "--noproxy", "*", *local], check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_scripts_are_there(page):
    text = page.read_text(encoding="utf-8")
    for script in re.findall(r"(?:benchmarks|scoring/training)/\w+\.py", text):
        assert (ROOT / script).exists()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", re.sub(r"`[^`]*`", "", text)):
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], target
