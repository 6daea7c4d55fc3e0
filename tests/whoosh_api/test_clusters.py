import json

import networkx
import numpy as np
import pytest
from scipy.cluster import hierarchy
from whoosh import query

import trsm_search
from tests import support
from tests.clusters.samples import parts
from trsm_search import OptionError, UnknownClusterError


def members(ix, cluster):
    with ix.searcher() as searcher:
        return set(support.ids(searcher.search(ix.clusters.query(cluster), limit=None)))


def about(ix, topic):
    """The cluster of the cut at six that holds a topic's documents."""
    return max(ix.clusters.cut(6), key=lambda cluster: sum(name.startswith(topic) for name in members(ix, cluster)))


def shown(ix):
    words = [word for cluster in ix.clusters.cut(6) for word, _ in cluster.representative]
    return (ix.clusters.to_json() + " ".join(words)).lower()


def test_the_cut_finds_the_topics_and_labels_them_in_their_own_words(ix):
    for topic, words in support.TOPICS.items():
        cluster = about(ix, topic)
        assert cluster.size == 40 and {name.split("-")[0] for name in members(ix, cluster)} == {topic}
        assert set(cluster.label.replace(",", "").split()) <= set(words.split())
        assert cluster.representative[0][0] in words.split()
        assert [member.fields["topic"] for member in cluster.typical(2)] == [topic] * 2
        assert ix.clusters[cluster.id] == cluster and ix.clusters[cluster.id].label == cluster.label


def test_every_view_of_the_tree_agrees_after_commits(ix):
    support.add(ix, support.documents(12, seed=1))
    ix.delete_by_term("id", "car-0-2")
    clusters = ix.clusters
    graph, assigned = clusters.to_networkx(), clusters.assignments()
    assert networkx.is_arborescence(graph) and set(graph) == {cluster.id for cluster in clusters}
    assert json.loads(clusters.to_json()) == clusters.to_dict() and clusters.root.size == len(assigned) == 251
    for level, cluster in clusters.walk():
        children = cluster.children
        assert len(cluster.ancestors) == level and all(child.parent == cluster for child in children)
        assert graph.nodes[cluster.id]["size"] == cluster.size == len(members(ix, cluster))
        assert len({child.label for child in children}) == len(children)
    for leaf in clusters.leaves:
        assert members(ix, leaf) == {name for name, cluster_id in assigned if cluster_id == leaf.id}
    with ix.searcher() as searcher:
        assert clusters.of(searcher.document_number(id="music-1-3")).id == dict(assigned)["music-1-3"]
    ours = np.array([cluster_id for _, cluster_id in clusters.assignments(9)])
    assert parts(hierarchy.fcluster(clusters.linkage(), 9, "maxclust")) == parts(ours)


def test_a_text_is_placed_where_its_document_goes(ix):
    text = "the choir and its soprano sang a melody, zzyzx"
    leaf = ix.clusters.place(text)
    assert members(ix, leaf) <= members(ix, about(ix, "music"))
    support.add(ix, [{"id": "new", "body": text}])
    assert "new" in members(ix, leaf)
    assert ix.clusters.place("zzyzx") is None and ix.clusters.place("") is None


def test_labels_use_the_phrases_and_capitals_of_the_text():
    docs = support.documents(60)
    docs += [{"id": f"b{n}", "body": f"Item {n + 100}: the Bank of England's word{n} fell."} for n in range(8)]
    assert "Bank of England" in trsm_search.augment(support.whoosh_index(docs=docs)).clusters.to_json()


def test_no_word_of_deleted_blocked_or_unlearned_documents_is_shown(ix):
    assert all(word in shown(ix) for word in ("nephrectomy", "choir", "comet"))
    ix.delete_by_query(query.Term("topic", "kidney"))
    ix.thesaurus.block("choir")
    assert "nephr" not in shown(ix) and "choir" not in shown(ix)
    assert all(cluster.size for cluster in ix.clusters)
    assert "comet" not in shown(trsm_search.augment(ix, learn_from=query.Not(query.Term("topic", "space"))))


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("bodies", [[], [""], ["kidney"], ["kidney failure"] * 20, ["", "the", "12 34"]])
def test_degenerate_indexes(bodies, preset):
    docs = [{"id": str(number), "body": body} for number, body in enumerate(bodies)]
    ix = trsm_search.augment(support.whoosh_index(docs=docs), fields=["body"], preset=preset)
    clusters = ix.clusters
    assert clusters.to_dict(typical=3)["size"] == len(clusters.assignments()) == len(bodies)
    assert len(clusters.root.typical(5)) <= len(set(bodies)) and len(clusters.root.representative) <= 2
    support.add(ix, support.documents(3))
    assert clusters.root.size == len(clusters.linkage()) + 1 == len(bodies) + 3 and clusters.of(0) == clusters.root


def test_an_index_that_stores_no_text_is_labelled_by_stems():
    ix = trsm_search.augment(support.whoosh_index(stored=False))
    stems = {token.text for token in ix.schema["body"].analyzer(support.TOPICS["car"])}
    assert set(about(ix, "car").label.split(", ")) <= stems


def test_bad_arguments(ix):
    with pytest.raises(UnknownClusterError):
        ix.clusters["nothing"]
    clusters = ix.clusters
    calls = [lambda: clusters.cut(241), lambda: clusters.of(-1), lambda: clusters.walk(depth=-1)]
    for call in [*calls, lambda: clusters.rename(clusters.root, " "), lambda: clusters.forget("x")]:
        with pytest.raises(OptionError):
            call()


def test_a_name_follows_its_cluster_through_relearning(ix):
    old = about(ix, "music")
    learned = old.label
    ix.clusters.rename(old.id, "Songs")
    ix.clusters.rename(old.id, "Music")
    assert old.label == old.name == "Music" and ix.clusters.names == {old.id: "Music"}
    ix.clusters.rename(old.id, None)
    assert old.label == learned and ix.clusters.names == {}
    ix.clusters.rename(old.id, "Music")
    support.add(ix, support.documents(120, seed=2))
    ix = trsm_search.augment(ix)
    assert ix.clusters.names == {old.id: "Music"} and about(ix, "music") == old
    ix = trsm_search.augment(ix, fresh=True)
    assert old.id not in ix.clusters and ix.clusters.names == {about(ix, "music").id: "Music"}


def test_a_name_outlives_its_directory_and_is_orphaned_while_its_documents_are_gone(tmp_path):
    config = tmp_path / "search.toml"
    config.write_text("# Ours.\n")

    def built(name, docs):
        return trsm_search.augment(support.whoosh_index(tmp_path / name, docs), config=config)

    ix = built("first", support.documents())
    for topic in ("car", "space", "heart"):
        ix.clusters.rename(about(ix, topic), topic.title())
    ix = built("second", [doc for doc in support.documents(seed=3) if doc["topic"] not in ("car", "heart")])
    assert ix.clusters.orphaned == ["Car", "Heart"] and list(ix.clusters.names.values()) == ["Space"]
    ix.clusters.forget("Heart")
    ix = built("third", support.documents(seed=4))
    assert about(ix, "car").label == "Car" and about(ix, "heart").name is None and not ix.clusters.orphaned
    assert config.read_text().startswith("# Ours.")


def test_names_written_by_hand(tmp_path):
    config = tmp_path / "search.toml"
    words = json.dumps(support.TOPICS["cooking"].split())
    config.write_text(f'[[clusters]]\nname = "Food"\nwords = {words}\n[[clusters]]\nname = "Odd"\nid = 3\nwords = 7\n')
    ix = trsm_search.augment(support.whoosh_index(), config=config)
    assert ix.clusters.orphaned == ["Odd"] and about(ix, "cooking").label == "Food"
