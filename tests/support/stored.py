"""All that a user can store, in small, for later releases to open.

`PYTHONPATH=tests python -m support.stored` writes the archive of the current format. Never run it once that format is
released: its archive must then stay as it is.
"""

import json
import shutil
import tarfile
import tempfile
from contextlib import chdir
from itertools import chain
from pathlib import Path

import msgspec

import medphrase
from medphrase.store.formats import FORMAT
from medphrase_scoring.keyphrases import models
from medphrase_scoring.keyphrases.features.keyword_prior import KeywordPrior
from support import catalogue, corpus
from support.medline import article, deletion, write

ARCHIVES = Path(__file__).parents[1] / "promises"
NAMES = ("Benzo[a]pyrene and poly(lactic acid)", "CD8- cells and CD4(+) cells", "The JAK/STAT pathway")
QUERIES = ("*", "hearing loss", "neoplasms[mh]", "smith j[au]", '"mast cells"[kp]', "1998:2000[dp]")


def answers(library):
    """As JSON. A later release may give more fields."""
    pmids = sorted("".join(library.export("*", format="pmids")).split())
    status = library.status()
    found = {
        "files": status.files,
        "scoring": status.scoring,
        "citations": library.get(pmids),
        "phrases": sorted(library.phrases(limit=None), key=lambda phrase: phrase.text),
        "hits": {query: sorted("".join(library.export(query, format="pmids")).split()) for query in QUERIES},
    }
    return json.loads(msgspec.json.encode(found))


def theme_hits(library, theme):
    return sorted("".join(library.export("*", theme=theme, format="pmids")).split())


def _write_input(folder):
    folder.mkdir()
    write(folder / "pubmed26n0001.xml.gz", *corpus.RECORDS[:90])
    write(folder / "pubmed26n0002.xml.gz", *map(catalogue.record, catalogue.ROWS[10:40]))
    write(folder / "pubmed26n0003.xml.gz", article(1000, "Hair cells, revised."), article(7, version=2), deletion(1001))
    write(folder / "names.xml", *(article(800 + number, f"{name} in mice.") for number, name in enumerate(NAMES)))
    for name in ("full.xml", "full.nbib"):
        shutil.copy(ARCHIVES.parent / "fixtures" / name, folder)
    return sorted(folder.iterdir(), key=lambda path: ("pubmed" not in path.name, path.name))


def _write_models():
    shipped = models.shipped_model()
    few = {"keyword_prior": KeywordPrior(shipped.keyword_prior.rows[:1600]), "learned_from": shipped.learned_from[:80]}
    Path("keyphrases.json").write_bytes(
        models.encode(msgspec.structs.replace(shipped, full_texts=shipped.abstracts, **few))
    )
    Path("known.txt").write_text("\n".join(chain(*corpus.TOPICS.values(), corpus.GROUPS, catalogue.WORDS)))
    medphrase.train_quality("quality.json", "known.txt", "library", workers=1)


def _anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def make(archive):
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        first, *later = _write_input(Path("input"))
        medphrase.index(first, "library", server="none", vocabulary=catalogue.write_mesh(Path()), workers=1)
        _write_models()
        medphrase.index([], "library", model=["quality.json", "keyphrases.json"], workers=1)
        for path in later:  # one at a time, so that the tables have layers
            medphrase.index(path, "library", workers=1)
        with medphrase.open("library") as library:
            Path("answers.json").write_text(json.dumps(answers(library)))
            themes = library.themes("*")
            ids = themes.themes[0].id, themes.other, library.themes("*", count=3).themes[0].id
            Path("themes.json").write_text(json.dumps({each: theme_hits(library, each) for each in ids}))
        with tarfile.open(archive, "w:xz") as packed:
            for path in sorted(Path().iterdir()):
                packed.add(path, filter=_anonymous)


if __name__ == "__main__":
    make(ARCHIVES / f"format-{FORMAT}.tar.xz")
