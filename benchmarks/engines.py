"""The exports on real servers: python -m benchmarks.engines DATA_DIR --opensearch PREFIX --solr PREFIX

Each PREFIX is a conda environment, from `micromamba create -p PREFIX -c conda-forge opensearch` (or `apache-solr`).
Fails unless the files load, rules fire however they are written, clusters facet and MAP does not fall significantly.
Rewrites the table in docs/results.md.
"""

import argparse
import json
import re
import signal
import sys
import tempfile
from functools import cache
from pathlib import Path
from statistics import mean

import trsm_search
from benchmarks import servers, tables
from trsm_search.building.indexing import TEXT_FIELDS, index_files
from trsm_search.evaluation.measures import difference, measure
from trsm_search.sources import read_judgements, read_queries

COLLECTIONS = ["med", "cranfield", "cacm", "cisi", "npl"]

SOLR_CONFIG = f"""<config><luceneMatchVersion>LATEST</luceneMatchVersion>
<query><maxBooleanClauses>{servers.CLAUSES}</maxBooleanClauses></query>
<schemaFactory class="ClassicIndexSchemaFactory"/>
<requestHandler name="/select" class="solr.SearchHandler"/></config>"""
SOLR_SCHEMA = """<schema name="export" version="1.7"><uniqueKey>id</uniqueKey>
<fieldType name="string" class="solr.StrField"/>
<fieldType name="plain" class="solr.TextField" positionIncrementGap="100">
  <analyzer>{before}{after}</analyzer>
</fieldType>
<fieldType name="expanded" class="solr.TextField" positionIncrementGap="100" autoGeneratePhraseQueries="true"
    synonymQueryStyle="as_distinct_terms">
  <analyzer type="index">{before}{after}</analyzer>
  <analyzer type="query">
    {before}<filter name="synonymGraph" synonyms="synonyms.txt"/><filter name="delimitedBoost"/>{after}
  </analyzer>
</fieldType>
<field name="id" type="string"/><field name="cluster_top" type="string"/>
<field name="cluster_path" type="string" multiValued="true"/>
<field name="plain" type="plain" multiValued="true" stored="false"/>
<field name="expanded" type="expanded" multiValued="true" stored="false"/>
<dynamicField name="*" type="string" multiValued="true" indexed="false" docValues="false"/>
<copyField source="title" dest="plain"/><copyField source="text" dest="plain"/>
<copyField source="title" dest="expanded"/><copyField source="text" dest="expanded"/>
</schema>""".format(
    before='<tokenizer name="standard"/><filter name="englishPossessive"/><filter name="lowercase"/>',
    after='<filter name="stop"/><filter name="porterStem"/>',
)


class Solr:
    start = staticmethod(servers.solr)

    def __init__(self, server: servers.Server, name: str, ix: trsm_search.Index) -> None:
        self.server, self.name, folder = server, name, server.folder / name / "conf"
        folder.mkdir(parents=True)
        folder.parent.chmod(0o777)  # the server may run as another user; only it can enter the folder above
        (folder / "solrconfig.xml").write_text(SOLR_CONFIG)
        (folder / "schema.xml").write_text(SOLR_SCHEMA)
        self.rules = trsm_search.export(ix, "solr", folder / "synonyms.txt").count
        trsm_search.export(ix, "solr-documents", folder.parent / "documents.json")
        server.call(f"/admin/cores?action=CREATE&name={name}")
        server.call(f"/{name}/update?commit=true", (folder.parent / "documents.json").read_bytes())

    @staticmethod
    def version(server: servers.Server) -> str:
        return f"Solr {server.call('/admin/info/system')['lucene']['solr-spec-version']}"

    def search(self, text: str, expanded: bool) -> list[str]:
        parameters = {"df": "expanded" if expanded else "plain", "sow": "false"}
        request = {"query": text, "limit": 1000, "fields": "id", "params": parameters}
        return [hit["id"] for hit in self.server.call(f"/{self.name}/select", request)["response"]["docs"]]

    def facet(self, field: str) -> dict[str, int]:
        request = {"query": "*:*", "limit": 0, "facet": {"by": {"type": "terms", "field": field, "limit": -1}}}
        buckets = self.server.call(f"/{self.name}/select", request)["facets"]["by"]["buckets"]
        return {bucket["val"]: bucket["count"] for bucket in buckets}


class OpenSearch:
    start = staticmethod(servers.opensearch)

    def __init__(self, server: servers.Server, name: str, ix: trsm_search.Index) -> None:
        self.server, self.name = server, name
        self.rules = trsm_search.export(ix, "opensearch", server.folder / f"{name}.txt").count
        trsm_search.export(ix, "opensearch-documents", server.folder / f"{name}.ndjson")
        # The strictest order: not lenient, and after the stop filter, so that any bad entry fails the request.
        filters = {
            "thesaurus": {"type": "synonym_graph", "synonyms_path": f"{name}.txt"},
            "possessive": {"type": "stemmer", "language": "possessive_english"},
        }
        chain = {"tokenizer": "standard", "filter": ["possessive", "lowercase", "stop", "porter_stem", "thesaurus"]}
        fields = {field: {"type": "text", "index": False, "copy_to": "all"} for field in TEXT_FIELDS}
        fields |= {"all": {"type": "text", "analyzer": "english"}}
        fields |= {field: {"type": "keyword"} for field in ("cluster_top", "cluster_path")}
        settings = {"analysis": {"filter": filters, "analyzer": {"expanded": chain}}, "number_of_replicas": 0}
        server.call(f"/{name}", {"settings": settings, "mappings": {"properties": fields}}, method="PUT")
        loaded = server.call(f"/{name}/_bulk?refresh", (server.folder / f"{name}.ndjson").read_bytes(), kind="x-ndjson")
        require(not loaded["errors"], "OpenSearch took every document")

    @staticmethod
    def version(server: servers.Server) -> str:
        return f"OpenSearch {server.call('/')['version']['number']}"

    def search(self, text: str, expanded: bool) -> list[str]:
        match = {"all": {"query": text, "analyzer": "expanded" if expanded else "english"}}
        request = {"query": {"match": match}, "size": 1000, "_source": False}
        return [hit["_id"] for hit in self.server.call(f"/{self.name}/_search", request)["hits"]["hits"]]

    def facet(self, field: str) -> dict[str, int]:
        request = {"size": 0, "aggs": {"by": {"terms": {"field": field, "size": 10_000}}}}
        buckets = self.server.call(f"/{self.name}/_search", request)["aggregations"]["by"]["buckets"]
        return {bucket["key"]: bucket["doc_count"] for bucket in buckets}


Engine = Solr | OpenSearch


def require(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(f"It is not so that {claim}.")


def compare(engine: Engine, ix: trsm_search.Index, collection: Path) -> list[object]:
    clusters = {cluster.id: cluster.size for level, cluster in ix.clusters.walk() if level}
    require(engine.facet("cluster_path") == clusters, "each cluster's facet count is its size")
    require(sum(engine.facet("cluster_top").values()) == ix.doc_count(), "each document has a top-level cluster")
    judgements, queries = read_judgements(collection / "qrels.tsv"), read_queries(collection / "queries.jsonl")
    # Lower-case words alone, so that Solr finds no operators in them.
    texts = {name: " ".join(re.findall(r"\w+", queries[name].lower())) for name in judgements if name in queries}
    own, expanded = (
        [measure(engine.search(text, expand), judgements[name])["MAP"] for name, text in texts.items()]
        for expand in (False, True)
    )
    change = difference(expanded, own)
    require(change.gain > 0 or change.p > 0.01, f"MAP holds on {collection.name}")
    gain, p = f"{change.gain:+.1%}", "<0.001" if change.p < 0.0005 else f"{change.p:.3f}"
    return [collection.name, f"{engine.rules:,}", f"{mean(own):.3f}", f"{mean(expanded):.3f}", gain, p]


def check_rules(kind: type[Engine], server: servers.Server, folder: Path) -> None:
    """Phrases, chains of relations, and entries that would break a careless file."""
    texts = {"phrase": "a heart attack", "apart": "attack of the heart", "word": "infarction", "further": "necrosis"}
    texts |= {"defined": "the write-ahead log (WAL)", "long": "a write-ahead log", "short": "WAL files"}
    texts |= {"capitals": "MI", "hyphen": "COVID-19", "possessive": "Parkinson's"}
    texts |= {name: name for name in ("thrombosis", "coronavirus", "tremor")}
    texts |= {f"filler{n}": f"filler{n}" for n in range(40)}
    folder.mkdir()
    (folder / "texts.jsonl").write_text("\n".join(json.dumps({"id": name, "text": texts[name]}) for name in texts))
    ix = trsm_search.augment(index_files(folder / "index", folder / "texts.jsonl").index, fields=["text"])
    ix.thesaurus.add("heart attack", "infarction")
    ix.thesaurus.add("infarction", "necrosis")
    awkward = {"capitals": "thrombosis", "hyphen": "coronavirus", "possessive": "tremor"}
    for name, other in awkward.items():
        ix.thesaurus.add(texts[name], other)
    for entry in ["#hash", "comma, list", "left => right", "back\\slash", "bar|0.5", "point of view", "café", "x²"]:
        ix.thesaurus.add(entry, "filler1")
    engine = kind(server, "rules", ix)

    def found(text: str, expanded: bool = True) -> set[str]:
        return set(engine.search(text, expanded))

    require("long" in found("WAL") - found("WAL", False), "a learned acronym finds its long form")
    require("short" in found("write-ahead log"), "a long form finds its acronym")
    for name, other in awkward.items():
        require(found(texts[name]) == {name, other} == found(other), f"a rule with {texts[name]} fires both ways")
    require(found("infarction") == {"word", "phrase", "further"}, "a word finds its phrase, and only as a phrase")
    require("word" in found("heart attack"), "a phrase finds its word")
    require(found("necrosis") == {"further", "word"}, "relations are not transitive")
    require(found("café") == {"filler1"} and not found("comma") | found("left"), "escaped entries stay whole")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help=f"a folder that holds {', '.join(COLLECTIONS)} in the BEIR layout")
    parser.add_argument("--opensearch", type=Path, metavar="PREFIX")
    parser.add_argument("--solr", type=Path, metavar="PREFIX")
    arguments = parser.parse_args()
    chosen = [(kind, prefix) for kind, prefix in ((Solr, arguments.solr), (OpenSearch, arguments.opensearch)) if prefix]
    if not chosen:
        parser.error("give --opensearch, --solr or both")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that the server is stopped then too
    rows = []
    with tempfile.TemporaryDirectory() as scratch:

        @cache
        def index_of(name: str) -> trsm_search.Index:
            built = index_files(Path(scratch, name), arguments.data / name / "corpus.jsonl")
            return trsm_search.augment(built.index, fields=TEXT_FIELDS)

        for kind, prefix in chosen:
            with kind.start(prefix.resolve()) as server:
                check_rules(kind, server, Path(scratch, kind.__name__))
                for name in COLLECTIONS:
                    ix = index_of(name)
                    rows.append([kind.version(server), *compare(kind(server, name, ix), ix, arguments.data / name)])
                    print(*rows[-1], file=sys.stderr)
    text = tables.table(["engine", "collection", "rules", "MAP alone", "MAP with the export", "change", "p"], rows)
    tables.rewrite("engines", text) if len(chosen) == 2 else print(text)


if __name__ == "__main__":
    main()
