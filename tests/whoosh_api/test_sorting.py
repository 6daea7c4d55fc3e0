"""Sorting by remembered columns gives Whoosh's hits and keys."""

import random

import pytest
from whoosh import fields, query, sorting
from whoosh.filedb.filestore import RamStorage

import trsm_search
from trsm_search.whoosh import columns

NAMES = ["shelf", "name", "year", "price"]


@pytest.fixture(scope="module")
def plain():
    rng, numeric = random.Random(0), {"year": fields.NUMERIC(sortable=True), "price": fields.NUMERIC(sortable=True)}
    schema = fields.Schema(text=fields.TEXT, shelf=fields.ID(sortable=True), name=fields.ID(sortable=True), **numeric)
    ix = RamStorage().create_index(schema)
    for size in (150, 60, 3):
        writer = ix.writer()
        for _ in range(size):
            values = [rng.choice("abc"), str(rng.random()), rng.randint(-3, 3), rng.randint(0, 10**6)]
            given = {name: value for name, value in zip(NAMES, values, strict=True) if rng.random() < 0.9}
            writer.add_document(text=" ".join(rng.choices(["red", "green", "blue", "pink"], k=2)), **given)
        if size == 60:
            writer.delete_document(5)
        writer.commit(merge=False)
    trsm_search.augment(ix, fields=["text"])
    return ix


def test_random_sorts(plain, monkeypatch):
    rng, used, first = random.Random(1), [], columns.ColumnOrder.first
    monkeypatch.setattr(columns.ColumnOrder, "first", lambda *given: used.append(1) or first(*given))
    with trsm_search.attach(plain).searcher() as ours, plain.searcher() as stock:
        for _ in range(150):
            names, q = rng.sample(NAMES, rng.randint(1, 3)), query.Term("text", rng.choice(["red", "pink"]))
            facets = [sorting.FieldFacet(name, reverse=name == "year" and rng.random() < 0.5) for name in names]
            options = {"sortedby": facets, "limit": rng.choice([1, 10, 70, None]), "reverse": rng.random() < 0.5}
            found, expected = ours.search(q, **options), stock.search(q, **options)
            assert (found.top_n, len(found)) == (expected.top_n, len(expected))
    assert len(used) > 80


def test_a_few_matches_do_not_have_the_column_read(plain):
    ix = trsm_search.attach(plain)
    ix.shared.postings.clear()
    with ix.searcher() as searcher:
        pages = [searcher.search(query.Every(), filter={1, 2, 3}, sortedby="name") for _ in range(9)]
    assert [page._arrangement._columns is not None for page in pages] == [False] * 7 + [True] * 2
    assert len({tuple(page.top_n) for page in pages}) == 1
