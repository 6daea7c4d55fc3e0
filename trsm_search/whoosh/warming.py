"""Compiling every kernel before it is needed, by using each feature once on a small made-up index.

numba compiles a kernel for the exact types of its arguments, and only real use is sure to give the same ones.
"""

import random
from pathlib import Path
from typing import Any

from whoosh import analysis, fields, qparser, query
from whoosh.filedb.filestore import RamStorage

from trsm_search.numerics.compiled import CACHES
from trsm_search.progress import Progress, silent
from trsm_search.search.options import Options
from trsm_search.search.ranking import Ranking
from trsm_search.search.runs import best_runs
from trsm_search.sources.outlines import OUTLINE
from trsm_search.whoosh.filtering import visibility_of
from trsm_search.whoosh.index import Index, augment
from trsm_search.whoosh.searcher import Searcher
from trsm_search.whoosh.translating import Translator

_PROSE = ["title", "text"]
_SUBJECTS = {
    "health": "kidney renal dialysis urine failure transplant nephron bladder",
    "cars": "car automobile engine wheel driver brake highway failure",
    "music": "music choir melody singer concert harmony orchestra rehearsal",
    "food": "recipe oven flour butter dough pastry sugar yeast",
}
_QUERIES = ["kidney", "kidney failure", "kidney OR engine", '"renal failure" NOT car', "kid*", "subject:cars", "zebra"]
_OPTIONS: list[dict[str, Any]] = [
    {},
    {"expand": False},
    {"limit": None, "terms": True},
    {"expand": True, "limit": 200},
    {"expand": True, "cluster_share": 0.1},
    {"expand": True, "filter": query.Term("subject", "health")},
    {"sortedby": "subject", "groupedby": "cluster_top"},
]


class _Memory(RamStorage):
    """Whoosh's own keeps a writer's scratch files on the disk, which may be read-only."""

    def temp_storage(self, name: str | None = None) -> RamStorage:
        return _Scratch()


class _Scratch(RamStorage):
    def destroy(self) -> None:
        self.clean()


def warm(*, progress: Progress = silent) -> list[Path | None]:
    """Compile or load all of our machine code, so that no later search, commit or `augment` waits for it.

    A server calls this before it forks, and its workers then share the code. Returns the file that keeps each piece
    for later processes, or None for a piece that could not be saved.

    Example:
        trsm_search.warm()
    """
    steps = (_without_a_model, _with_a_model, _with_the_paper_preset)
    for done, step in enumerate(steps):
        progress("Compiling", done, len(steps))
        step(_made_up_index())
    return [path for cache in CACHES for path in cache.files.values()]


def _without_a_model(plain: Any) -> None:
    ix = Index(plain)
    with Searcher(ix.reader(), fromindex=ix) as searcher:  # ix.searcher() would log that the model is missing
        _search(searcher)


def _with_a_model(plain: Any) -> None:
    ix = augment(plain, fields=_PROSE)
    _use(ix)
    _add(plain, range(120, 130), deleting="0")
    ix.thesaurus.add("jalopy", "car")
    _use(ix)
    _as_if_large(ix)
    _add(plain, range(130, 132), deleting="1", optimize=True)
    ix.update()
    augment(ix)


def _as_if_large(ix: Index) -> None:
    """What only an index too large to make here would run."""
    with ix.searcher() as searcher:
        engine = searcher.view.engine()
        matcher = Translator(searcher, engine.corpus, searcher.view.source)
        visibility = visibility_of(matcher, matcher.any_word("kidney", True), None, None)
        if rewritten := Ranking(engine, visibility, Options()).query:
            best_runs(rewritten.bags, rewritten.weighted, rewritten.weights, 0.5)


def _with_the_paper_preset(plain: Any) -> None:
    ix = augment(plain, fields=_PROSE, preset="paper")
    _add(plain, range(120, 130), deleting="0")
    _use(ix)


def _made_up_index() -> Any:
    prose = dict.fromkeys(_PROSE, fields.TEXT(analysis.StemmingAnalyzer(), stored=True))
    labels = {"id": fields.ID(stored=True), "subject": fields.ID(stored=True, sortable=True), OUTLINE: fields.STORED()}
    ix = _Memory().create_index(fields.Schema(**prose, **labels))
    _add(ix, range(120))
    return ix


def _add(ix: Any, numbers: range, deleting: str = "", optimize: bool = False) -> None:
    writer = ix.writer(compound=False)
    for number in numbers:
        rng, subject = random.Random(number), list(_SUBJECTS)[number % len(_SUBJECTS)]
        words = [*rng.choices(_SUBJECTS[subject].split(), k=6), f"word{number // 4}"]
        title, text = " ".join(words[:2]), f"{' '.join(words)}. See the {words[1]} or {words[2]}."
        text += " The magnetic resonance (MR)." * (subject == "health")
        outline = {"text": [(0, len(words[0]), 1, None)], "links": [(str(number + 4), words[1])]}
        writer.add_document(id=str(number), title=title, text=text, subject=subject, **{OUTLINE: outline})
    writer.delete_by_term("id", deleting)
    writer.commit(optimize=optimize)


def _use(ix: Index) -> None:
    with ix.searcher() as searcher:
        _search(searcher)
        searcher.search_text("failure").topics()
    _ = ix.thesaurus.related("kidney"), ix.thesaurus.evidence("kidney", "renal"), ix.thesaurus.graph
    _ = ix.clusters.to_dict(typical=1), ix.clusters.place("kidney failure"), ix.clusters.cut(2)
    ix.thesaurus.topics("subject").sweep()


def _search(searcher: Searcher) -> None:
    queries = list(map(qparser.MultifieldParser(_PROSE, searcher.schema).parse, _QUERIES))
    for options in _OPTIONS:
        for results in searcher.search_many([*queries, "kidney", "kidny failure jalopy", "MR"], **options):
            _ = len(results), results.expansion, [(hit.passage, hit.highlights("text")) for hit in results[:1]]
    searcher.search_text("renal fai", partial=True)
    searcher.complete("renal fa")
    searcher.more_like(5, "text")
    searcher.more_like(5, "text", text="kidney failure")
