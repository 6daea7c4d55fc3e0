"""No guess about fields relaxes a permission, and `learn_from` holds."""

import random

import pytest
from whoosh import fields, query
from whoosh.filedb.filestore import RamStorage
from whoosh.query import And, Or, Term

import trsm_search
from tests import support

USERS = [f"user{letter}{team}" for team in "uvwxyz" for letter in "abcde"]


def shared_index(name, body):
    """Each document is shared with three of a team of five, so colleagues tolerate each other."""
    rng, plain = (
        random.Random(0),
        RamStorage().create_index(fields.Schema(body=body, **{name: fields.TEXT(stored=True)})),
    )
    docs = []
    for doc in support.documents():
        team = 5 * rng.randrange(6)
        readers = rng.sample(USERS[team : team + 5], 3)
        docs.append({"body": f"{readers[0]} {doc['body']}", name: " ".join(readers)})
    support.add(plain, docs)
    return plain


@pytest.mark.parametrize("name", ["shared_with", "to", "message", "title"])
@pytest.mark.parametrize("body", [fields.TEXT(), fields.NGRAMWORDS(3, 12)], ids=["words", "n-grams"])
@pytest.mark.parametrize("release", ["this", "earlier"])
def test_a_field_that_was_modelled_by_a_guess_still_binds(name, body, release):
    ix = trsm_search.augment(shared_index(name, body), expand=True)
    if release == "earlier":
        ix.shared.store.commit(ix.shared.store.manifest()._replace(relaxed_fields=None))
    assert name in ix.info()["fields"] and name not in ix.info()["relaxed_fields"]
    allowed, text = Term(name, "userau"), Or([Term("body", "kidney"), Term("body", "report")])
    with ix.searcher() as s:
        for q in (allowed, And([text, allowed]), And([text, Or([allowed, Term(name, "nobody")])])):
            hits = s.search(q, limit=None)
            assert len(hits) and all("userau" in hit[name].split() for hit in hits)


def test_a_word_that_is_searched_in_the_running_text_is_relaxed_in_the_other_fields_too(ix):
    assert (ix.info()["fields"], ix.info()["relaxed_fields"]) == (["body", "title"], ["body"])
    with ix.searcher() as s:
        assert s.search(Or([Term("title", "kidnei"), Term("body", "kidnei")])).related_count
        assert not s.search(Term("title", "kidnei")).related_count
    with trsm_search.augment(ix, fields=["title", "body"]).searcher() as s:
        assert s.search(Term("title", "kidnei")).related_count


class Check:
    """An application's own check of permissions, as docs/embedding.md passes it."""

    def __init__(self, searcher):
        self.searcher = searcher

    def __contains__(self, docnum):
        return self.searcher.stored_fields(docnum)["owner"] != "board"


@pytest.mark.parametrize("how", ["filter", "mask", "check", "clause", "deleted", "erased"])
@pytest.mark.parametrize("by_chance", [0, 1, 8])
def test_a_pair_that_only_hidden_documents_support_is_not_used(how, by_chance):
    """Of 200 public documents, 40 name each firm, so 8 name both by chance."""
    public = [f"n{n} {'acme' * (n < 40)} {'globex' * (0 <= n + by_chance - 40 < 40)}" for n in range(200)]
    docs = [{"id": f"p{n}", "body": body, "owner": "eve"} for n, body in enumerate(public)]
    docs += [{"id": f"s{n}", "body": f"acme globex s{n}", "owner": "board"} for n in range(50)]
    ix, q = trsm_search.augment(support.whoosh_index(docs=docs), fields=["body"], expand=True), Term("body", "acm")
    assert "globex" in dict(ix.thesaurus.related("acme"))
    if how in ("deleted", "erased"):
        ix.delete_by_term("owner", "board")
        ix.optimize() if how == "erased" else None
        assert ix.thesaurus.related("acme") == [] and "acme" not in ix.thesaurus.graph
    with ix.searcher() as s:
        options = {"filter": {"filter": Term("owner", "eve")}, "mask": {"mask": Term("owner", "board")}}
        options["check"] = {"filter": Check(s)}
        results = s.search(And([q, Term("owner", "eve")]) if how == "clause" else q, **options.get(how, {}))
        assert (len(results), [added for added in results.expansion if added.source != "feedback"]) == (40, [])


@pytest.mark.parametrize("when", ["copied before", "copied after", "made private"])
def test_learn_from_holds_for_a_document_with_a_public_ones_text(when):
    docs = [doc | {"owner": "public"} for doc in support.documents(60)]
    private = [doc | {"id": f"private-{doc['id']}", "owner": "staff"} for doc in docs[:20]]
    plain = support.whoosh_index(docs=private * (when == "copied before") + docs)
    ix = trsm_search.augment(plain, learn_from=query.AndNot(query.Every(), Term("owner", "staff")))
    if when != "copied before":
        plain.delete_by_query(Or([Term("id", doc["id"]) for doc in docs[: 20 * (when == "made private")]]))
        support.add(plain, private)
    for step in (ix.info, ix.update, ix.optimize):
        step()
        assert {member.fields["owner"] for member in ix.clusters.root.typical(999)} == {"public"}
        assert len(ix.clusters.root.typical(999)) == (40 if when == "made private" else 60)
