import random

import pytest

from tests import support
from tests.opensearch import tools
from trsm_search import DamagedError, NotAugmentedError, OptionError, ServerError, TrsmError, opensearch
from trsm_search.opensearch import analysis, sampling, store
from trsm_search.opensearch.mapping import Mapping
from trsm_search.opensearch.server import Server

MEDICAL = set(support.TOPICS["kidney"].split())


def related(remote, word):
    return {other for other, _ in remote.thesaurus.related(word)}


def test_it_learns_the_subjects_and_leaves_the_index_alone(client, name):
    tools.create(client, name)
    before = client.indices.get(index=name), tools.sources(client, name)
    remote = opensearch.augment(client, name)
    assert (client.indices.get(index=name), tools.sources(client, name)) == before
    assert remote.info()["fields"] == ["title", "body"] and remote.info()["learned_from"] == 240
    assert len(related(opensearch.attach(client, name), "kidney") & MEDICAL) >= 5
    clusters = {(document.split("-")[0], cluster) for document, cluster in remote.clusters.assignments(6)}
    assert len(clusters) == 6
    assert not any(index.startswith(store.PREFIX) for index in client.indices.get(index="*"))


def test_acronyms_and_phrases_are_learned_from_the_text(client, name):
    logs = [
        f"The write-ahead log (WAL) keeps change {n}. Each WAL is flushed, as a write-ahead log is." for n in range(12)
    ]
    tools.create(client, name, [*support.documents(), *({"id": f"w{n}", "body": text} for n, text in enumerate(logs))])
    assert "write-ahead log" in dict(opensearch.augment(client, name).thesaurus.synonyms("WAL"))


def test_a_sample_is_bounded_in_documents_and_in_text(client, name, monkeypatch):
    tools.create(client, name, support.documents(900))
    remote = opensearch.augment(client, name, sample=200)
    assert 170 <= remote.info()["learned_from"] <= 200
    assert len(remote.clusters.assignments()) == len(remote.clusters.linkage()) + 1 == 900
    assert opensearch.augment(client, name).info()["learned_from"] == remote.info()["learned_from"]
    monkeypatch.setattr(sampling, "CHARACTERS", 9000)
    assert 50 < opensearch.augment(client, name, sample=900).info()["learned_from"] < 110  # of about 100 characters


def test_relearning_keeps_ids_edits_and_names_and_reaches_other_processes(client, name, remote):
    other, first = opensearch.attach(client, name), remote.clusters.root.children[0]
    remote.thesaurus.add("zebra", "oven")
    remote.clusters.rename(first, "Mine")
    assert other.search("zebra", limit=1)[0]["related"]
    tools.add(client, name, support.documents(24, seed=1))
    opensearch.augment(client, name)
    assert other.info()["learned_from"] == 264
    assert other.clusters.names == {first.id: "Mine"} and "oven" in related(other, "zebra")
    assert first.id not in opensearch.augment(client, name, fresh=True).clusters
    assert len({each.get("bundle") for each in tools.sources(client, store.PREFIX + name).values()} - {None}) == 2


def test_of_two_that_learn_at_once_one_wins_and_the_model_is_whole(client, name, remote):
    def interrupt(stage, done, total, first=[True]):  # noqa: B006
        if first and first.pop():
            opensearch.augment(client, name, theta=4)

    with pytest.raises(ServerError, match="by another process"):
        opensearch.augment(client, name, theta=5, progress=interrupt)
    assert opensearch.attach(client, name).thesaurus.theta == 4


def test_a_damaged_or_missing_model_is_a_clear_error(client, name):
    tools.create(client, name)
    with pytest.raises(NotAugmentedError, match="augment URL"):
        opensearch.attach(client, name)
    opensearch.augment(client, name, learn_from=tools.ALICE)
    kept = store.PREFIX + name
    part = next(key for key, source in tools.sources(client, kept).items() if "bundle" in source)
    for damaged in (part, store.MANIFEST):
        client.index(index=kept, id=damaged, body={"data": "AAAA"})
        with pytest.raises(DamagedError, match="run augment"):
            opensearch.attach(client, name)
        assert opensearch.augment(client, name).info()["learned_from"] == len(tools.sources(client, name, tools.ALICE))
    client.indices.delete(index=name)
    tools.create(client, name)
    with pytest.raises(NotAugmentedError, match="is not the index of that name"):
        opensearch.attach(client, name)


def test_text_is_found_in_objects_arrays_multi_fields_and_copies(client, name):
    body = {"type": "text", "copy_to": "all", "fields": {"english": tools.ENGLISH}}
    properties = {"page": {"properties": {"body": body}}, "all": tools.ENGLISH, "readers": {"type": "text"}}
    documents = [
        {"id": d["id"], "page": [{"body": [d["title"], d["body"]]}], "readers": "a b c d"} for d in support.documents()
    ]
    tools.create(client, name, [*documents, {"id": "dotted", "page.body": "zebras graze"}, {"id": "empty"}], properties)
    assert opensearch.augment(client, name).info()["fields"] == ["page.body.english"]
    for field in ("page.body.english", "all"):
        remote = opensearch.augment(client, name, fields=field)
        assert len(related(remote, "kidneys") & MEDICAL) >= 5
        assert remote.search("zebra")[0]["passage"] == "zebras graze"


def test_chunk_by_chunk_the_tokens_are_the_servers_own(client, name, monkeypatch):
    tools.create(client, name, [], **{"analyze.max_token_count": 400})
    server, rng = Server(client, name), random.Random(0)
    analyzer = analysis.analyzers_of(server, Mapping(server), ["body"])["body"]
    parts = [
        "The",
        "dogs'",
        "😀",
        "𝐀b",
        "naïve",
        "x86-64",
        "a.b",
        "漢字",
        "it's",
        " ",
        " ",
        "\n",
        "\t",
        ",",
        "(",
        "\0",
        "\xa0",
    ]
    texts = ["".join(rng.choices(parts, k=40)) for _ in range(60)]
    analyzer.table(chunk for text in texts for chunk in text.split())  # more tokens than one request may give
    for text in texts:
        units, tokens = (
            text.encode("utf-16-le"),
            client.indices.analyze(index=name, body={"field": "body", "text": text}),
        )
        theirs = [
            (t["token"], units[2 * t["start_offset"] : 2 * t["end_offset"]].decode("utf-16-le"))
            for t in tokens["tokens"]
        ]
        assert [(term.decode(), text[start:stop]) for term, start, stop in analyzer.tokens(text)] == theirs


@pytest.mark.parametrize("count", [1, 3])
def test_one_document_or_identical_ones(client, name, count):
    tools.create(client, name, [{"id": str(n), "body": "kidney failure in rats"} for n in range(count)])
    remote = opensearch.augment(client, name)
    assert remote.update().written == len(remote.search("kidney")) == count
    assert len(remote.route(f"{name}r", shards=4).search("kidney", cluster_share=0.25)) == count


def test_what_cannot_be_learned_from_is_refused(client, name):
    tools.create(client, name, [], tools.PROPERTIES | {"cluster": {"type": "long"}})
    with pytest.raises(TrsmError, match="no document"):
        opensearch.augment(client, name)
    tools.add(client, name, support.documents(12))
    client.indices.put_alias(index=name, name=f"{name}a", body={"filter": tools.ALICE})
    for index, options, error, message in [
        (name, {"fields": ["owner"]}, OptionError, r"a text field \(body, title\)"),
        (name, {}, OptionError, "own field 'cluster'"),
        (name, {"sample": 0}, OptionError, "sample"),
        (name, {"learn_from": {}}, OptionError, "learn_from"),
        (f"{name}*", {}, OptionError, "one index"),
        (f"{name}a", {}, TrsmError, "hides documents"),
        (f"{name}b", {}, ServerError, "does not exist"),
    ]:
        with pytest.raises(error, match=message):
            opensearch.augment(client, index, **options)
    opensearch.augment(client, name, prefix="our_").update()
    assert all("our_cluster" in each and "cluster" not in each for each in tools.sources(client, name).values())


def test_the_models_spellings_give_the_servers_terms_and_spare_a_request(client, name, proxy):
    chain = {"tokenizer": "whitespace", "filter": ["word_delimiter", "porter_stem"]}  # it keeps case, and splits WiFi
    odd = [{"id": "odd", "body": "WiFi Apples x86 Kidneys"}]
    tools.create(
        client,
        name,
        support.documents() + odd,
        {"body": {"type": "text", "analyzer": "odd"}},
        analysis={"analyzer": {"odd": chain}},
    )
    opensearch.augment(client, name, fields="body")
    analyzer = opensearch.attach(proxy.client(), name)._follower.state().learned.analyzers["body"]
    for text, requests in [
        ("dialysis kidney", 0),
        ("wifi", 1),
        ("apples", 1),
        ("Apples", 1),
        ("x86", 1),
        ("Kidney", 1),
    ]:
        proxy.requests.clear()
        tokens = client.indices.analyze(index=name, body={"field": "body", "text": text})["tokens"]
        assert analyzer.terms(text) == [token["token"].encode() for token in tokens] and len(proxy.requests) == requests
