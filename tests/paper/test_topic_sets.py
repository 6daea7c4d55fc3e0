import json
import sys

import pytest
from click.testing import CliRunner
from whoosh import analysis, fields, index, query

import trsm_search
from tests import support
from trsm_search.cli import main
from trsm_search.errors import MissingExtraError
from trsm_search.paper import topic_study

# Over topics, music meets choir in two, and every other pair meets in at most one.
DOCUMENTS = [
    ("choirs sing", "singing", "choir,anthems"),
    ("music", "singing,playing", "music"),
    ("organ choir", "playing", "organ"),
    ("music tickets", "selling", "tickets,choir"),
    ("weather", "", ""),
]


def build(directory, label_field=None, stored=True, as_label=str, **options):
    schema = fields.Schema(
        id=fields.ID(stored=True),
        body=fields.TEXT(analysis.StemmingAnalyzer(), stored=stored),
        topics=label_field or fields.KEYWORD(commas=True, stored=stored),
        keywords=fields.KEYWORD(commas=True, stored=stored),
    )
    ix = index.create_in(str(directory), schema)
    docs = [{"id": str(n), "body": b, "topics": as_label(t), "keywords": k} for n, (b, t, k) in enumerate(DOCUMENTS)]
    support.add(ix, docs[:2])
    support.add(ix, docs[2:], merge=False)
    return trsm_search.augment(ix, **options)


def words(ranked):
    return {word for word, _ in ranked}


@pytest.mark.parametrize("stored", [True, False])
def test_sets_and_table_worked_by_hand(tmp_path, stored):
    topics = build(tmp_path, stored=stored).thesaurus.topics(theta=2)
    assert [(label, topic.size) for label, topic in topics.items()] == [("playing", 2), ("singing", 2), ("selling", 1)]
    selling = topics["selling"]
    assert words(selling.words) == {"music", "tickets"}
    assert words(selling.upper) == {"music", "tickets", "choir"}
    assert words(selling.lower) == {"tickets"}
    assert words(selling.boundary) == {"music", "choir"}
    assert words(topics["singing"].lower) == words(topics["singing"].upper) == {"choir", "sing", "music"}
    assert topics.missing_keywords == ["anthems"]
    assert topics["singing"].keywords == ["anthems", "choir", "music"]
    table = topics.table()
    assert table["size"] == pytest.approx({"upper": 3, "lower": 7 / 3, "boundary": 2 / 3})
    assert table["words"] == pytest.approx({"upper": 1, "lower": 5 / 6, "boundary": 1 / 6})
    assert table["recall"] == pytest.approx({"upper": 8 / 9, "lower": 13 / 18, "boundary": 1 / 6})
    assert table["precision"] == pytest.approx({"upper": 2 / 3, "lower": 7 / 9, "boundary": 1 / 2})
    assert topics.selection(1) == pytest.approx({"recall": 13 / 18, "precision": 11 / 18})

    topics.theta = 1
    assert words(selling.upper) == {"music", "tickets", "choir", "sing", "organ"}
    assert topics.table([1, 2])["size"]["upper"] == pytest.approx(4)
    topics.theta = 10**9
    assert selling.upper == selling.lower
    assert topics.table()["precision"]["boundary"] is None


def test_without_stemming(tmp_path):
    topics = build(tmp_path).thesaurus.topics(theta=2, stem=False)
    assert words(topics["singing"].upper) == {"choirs", "sing", "music"}
    assert topics["selling"].boundary == []


@pytest.mark.parametrize(
    ("field", "as_label", "labels"),
    [
        (fields.STORED(), lambda text: text.split(","), ["playing", "singing", "selling"]),
        (fields.TEXT(stored=True), lambda text: text and f"On {text[:7]}", ["On singing", "On playing", "On selling"]),
        (fields.ID(), lambda text: text[:7], ["singing", "playing", "selling"]),
        (fields.NUMERIC(stored=True), len, ["7", "0", "15"]),
    ],
)
def test_other_kinds_of_label_field(tmp_path, field, as_label, labels):
    assert list(build(tmp_path, field, as_label=as_label).thesaurus.topics()) == labels


@pytest.mark.parametrize("stem", [True, False])
@pytest.mark.parametrize("hide", ["delete", "learn_from", "block"])
def test_hidden_words_stay_hidden(tmp_path, hide, stem):
    ix = build(tmp_path, learn_from=query.Not(query.Term("id", "3")) if hide == "learn_from" else None)
    if hide == "delete":
        ix.delete_by_term("id", "3")
    if hide == "block":
        ix.thesaurus.block("ticket")
    topics = ix.thesaurus.topics(theta=1, stem=stem)
    assert ("selling" in topics) == (hide == "block")
    assert "ticket" not in repr([topics.missing_keywords, [(t.upper, t.keywords) for t in topics.values()]])


def test_sets_are_ranked_and_keywords_play_no_part(ix):
    support.add(ix, [{"id": "new", "body": "zeppelin engine", "topic": "flight"}])
    topics, judged = ix.thesaurus.topics("topic"), ix.thesaurus.topics("topic", keywords="title")
    assert words(topics["flight"].words) == {"zeppelin", "engine"}
    assert words(topics["music"].words[:9]) < set(support.TOPICS["music"].split())
    assert list(topics.table()) == ["size", "words"]
    assert topics.theta == judged.theta
    for label, topic in topics.items():
        assert topic.selected() == judged[label].selected()
        assert topic.selected(0.5) == topic.words[: (len(topic.words) + 1) // 2]
        for ranked in (topic.upper, topic.lower, topic.boundary):
            assert ranked == sorted(ranked, key=lambda pair: -pair[1])
    assert len(ix.thesaurus.topics("topic", largest=2)) == 2


def test_words_in_phrases_outweigh_lone_ones(ix):
    support.add(ix, [{"id": "new", "body": "aardvark, fuzzy-set control; the badger and civet", "topic": "new"}])
    assert words(ix.thesaurus.topics("topic")["new"].selected(0.5)) == {"fuzzy", "set", "control"}


def test_a_topic_without_words(tmp_path):
    ix = trsm_search.augment(support.whoosh_index(tmp_path, [{"id": "1", "body": "the", "topic": "mute"}]))
    topics = ix.thesaurus.topics("topic")
    assert (topics.theta, topics["mute"].upper, topics.table()["words"]["upper"]) == (1, [], None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"field": "tags"}, "field must be a field of the index"),
        ({"keywords": "tags"}, "keywords must be a field"),
        ({"theta": 0}, "theta must be"),
        ({"largest": 1.5}, "largest must be"),
        ({"stem": False}, "stores the text of body"),
    ],
)
def test_bad_options(tmp_path, options, message):
    with pytest.raises(trsm_search.OptionError, match=message):
        build(tmp_path, stored=False).thesaurus.topics(**options)


def test_too_many_topics(ix, monkeypatch):
    monkeypatch.setattr(topic_study, "MAX_TOPICS", 100)
    with pytest.raises(trsm_search.LimitError, match="240 topics"):
        ix.thesaurus.topics("id")


def test_plot_needs_its_extra(ix, monkeypatch):
    topics = ix.thesaurus.topics("topic")
    assert [line.get_ydata()[0] for line in topics.plot().axes[0].lines[:3]] == [*topics.table([1])["size"].values()]
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(MissingExtraError, match="plots"):
        topics.plot()


def test_command(tmp_path):
    build(tmp_path)

    def command(*arguments):
        return CliRunner().invoke(main, ["topics", str(tmp_path), "--theta", "2", *arguments])

    shown = command("--plot", str(tmp_path / "sets.svg")).stdout
    assert "lower 1 tickets" in " ".join(shown.split())
    assert "keyword recall 88.9% 72.2% 16.7%" in " ".join(shown.split())
    assert "no document has (1): anthems" in shown
    assert "unstemmed" in (tmp_path / "sets.svg").read_text()
    found = json.loads(command("selling", "--json").stdout)
    assert [(topic["label"], topic["upper"]["size"]) for topic in found["topics"]] == [("selling", 3)]
    assert found["sweep"]["2"] == found["table"]
    assert "try 'selling'" in command("seling").stderr
    assert command("--plot", "sets.txt").exit_code == 2


@pytest.mark.parametrize("stem", [True, False])
def test_a_label_is_not_one_of_its_own_documents_words(stem):
    ix = trsm_search.index([{"text": body, "topics": labels.split(",")} for body, labels, _ in DOCUMENTS[:4]])
    assert words(ix.thesaurus.topics(stem=stem)["selling"].words) == {"music", "tickets"}
