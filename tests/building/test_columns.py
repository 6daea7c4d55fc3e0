import json
import operator
import random
import subprocess
import sys
from collections import Counter
from datetime import date, timedelta

import pytest
from click.testing import CliRunner
from whoosh import index as whoosh_index

import trsm_search
from trsm_search.building import fielding
from trsm_search.building.indexing import index_files
from trsm_search.cli import main
from trsm_search.whoosh.column_fields import GIVEN, TAGS, WHOLE_VALUES, columns_of

SHOP = """ID,Name,Description,Category,Brand,Unit Price ($),Added,Owner,Cluster
1,Drill,Cordless drill,Power Tools,ACME,49.50,2024-05-03,Will Lee <will@x.org>,a
2,Saw,Saw to go with a drill,hand tools; Garden,Acme,9,2024-06-01,ann at y.org (Ann),b
3,Bit,Spare drill bit,Power Tools,Acme Pro,n/a,2023-12-31,Ann Lee,c
4,hose,Garden hose,Garden,,"1,200.00",,IT,d
"""


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def found(shop, *arguments):
    done = run("search", shop, *arguments, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)


def ids(shop, *arguments):
    return "".join(hit["id"] for hit in found(shop, *arguments)["hits"] if not hit["related"])


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    (folder / "shop.csv").write_text(SHOP)
    run("index", folder / "ix", folder / "shop.csv")
    return folder / "ix"


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("unit_price:[10 TO 50]", "1"),
        ("UnitPrice:9", "2"),
        ("unit_price:[9 TO] unit_price:[TO 50]", "12"),
        ("drill unit_price:[10 TO]", "1"),
        ("hose OR brand:pro", "34"),
        ("the brand:pro", "3"),
        ("drill -Brand:pro", "12"),
        ("added:2024", "12"),
        ("added:[2023-12 TO 2024-05-03]", "13"),
        ("owner:will owner:it", "14"),
        ("owner:will@x.org", "1"),
        ("owner:(will ann) brand:pro", "3"),
        ('category:"power tools"', "13"),
        ("topics:GARDEN saw", "2"),
        ("category:pow*", "13"),
        ("name:saw", "2"),
        ("cluster_column:b", "2"),
        ("tools", "123"),
        ("pro", "3"),
    ],
)
def test_queries(shop, query, expected):
    assert "".join(sorted(ids(shop, query))) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--filter", "BRAND=acme", "--sort", "id"], "12"),
        (["--filter", "owner=ann", "--filter", "owner=WILL@x.org", "--sort", "-id"], "21"),
        (["--filter", "Unit Price ($) >= 49.5", "--filter", "category!=garden"], "1"),
        (["--filter", "added>2024-05"], "2"),
        (["--filter", "brand=nobody"], ""),
        (["--sort", "unit_price"], "2143"),
        (["--sort", "-unit_price", "--limit", "3"], "412"),
        (["--sort", "name"], "3142"),
        (["--sort", "brand", "--sort", "-added"], "2134"),
    ],
)
def test_filters_and_sorting(shop, options, expected):
    assert ids(shop, "*", *options) == expected


def test_facets_and_columns_are_printed(shop):
    answer = found(shop, "cordless saw bit", "--facet", "brand", "--facet", "Category", "--sort", "id", "--limit", "1")
    assert answer["facets"]["brand"] == [{"value": "ACME", "count": 2}, {"value": "Acme Pro", "count": 1}]
    assert answer["facets"]["Category"][0] == {"value": "Power Tools", "count": 2}
    assert answer["hits"][0]["score"] > 0
    columns = answer["hits"][0]["columns"]
    assert (columns["Unit Price ($)"], columns["Added"], columns["topics"]) == (49.5, "2024-05-03", ["Power Tools"])
    printed = run("search", shop, "cordless", "--sort", "unit_price", "--facet", "brand").stdout
    assert "unit_price: 49.5; brand: ACME" in printed
    assert "1  ACME" in printed
    assert "unit_price: number" in run("info", shop).stdout


@pytest.mark.parametrize(
    ("option", "problem"),
    [
        ("--filter=brand", "as in price<50"),
        ("--filter=colour=red", "one of added, brand"),
        ("--filter=brand<5", "numbers or dates"),
        ("--filter=unit_price=nan", "a number"),
        ("--filter=added=2024-13", "a date such as"),
        ("--sort=colour", "not 'colour'"),
    ],
)
def test_mistakes_are_named(shop, option, problem):
    assert problem in run("search", shop, "drill", option).stderr


def test_an_applications_own_fields(directory):
    hits = found(directory, "kidney", "--filter", "Owner=alice", "--filter", "year<2005", "--sort", "-year")["hits"]
    years = [hit["columns"]["year"] for hit in hits]
    assert (years, {hit["columns"]["owner"] for hit in hits}) == (sorted(years, reverse=True), {"alice"})
    assert max(years) < 2005
    answer = found(directory, "kidney", "--facet", "cluster_top")
    assert sum(each["count"] for each in answer["facets"]["cluster_top"]) == answer["total"]


def test_plain_whoosh_searches_and_sorts_the_columns(shop):
    code = f"""import sys; sys.modules["trsm_search"] = None
from whoosh import index
hits = index.open_dir({str(shop)!r}).searcher().find("text", "brand:acme", sortedby="unit_price")
print(*(hit["id"] for hit in hits))"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "2 1 3\n"


def test_random_histories_agree_with_a_list_of_dicts(tmp_path):
    rng, truth = random.Random(3), {}
    comparisons = {"<": operator.lt, "<=": operator.le, "=": operator.eq, ">": operator.gt, ">=": operator.ge}
    makers = {
        "n": lambda: rng.choice([rng.randint(-3, 3), round(rng.uniform(-1e4, 1e4), 2), 0, 256, 2**40]),
        "day": lambda: str(date(1960, 1, 1) + timedelta(rng.choice([rng.randrange(30_000), 5, 6]))),
        "colour": lambda: rng.choice(["red", "dark red", "é"]),
    }
    for step in range(10):
        names = list(makers) if step % 4 != 1 else []  # so that some segments lack the columns
        rows = [
            {"id": rng.randrange(60), "text": "tool"} | {n: makers[n]() for n in names if rng.random() < 0.8}
            for _ in range(12)
        ]
        batch = {row["id"]: row for row in rows}
        truth |= batch
        ix = trsm_search.index(batch.values(), tmp_path / "ix")
        for name, make in makers.items():
            having = [row for row in truth.values() if name in row]
            for sign in ["="] if name == "colour" else comparisons:
                value = make()
                expected = {row["id"] for row in having if comparisons[sign](row[name], value)}
                assert {row["id"] for row in ix.search(filter=f"{name}{sign}{value}", limit=None)} == expected
            values = sorted((row[name] for row in having), reverse=True) + [None] * (len(truth) - len(having))
            assert [row.get(name) for row in ix.search(sort=f"-{name}", limit=None)] == values
            assert ix.facet(name) == Counter(row[name] for row in having)


def test_a_columns_type_follows_the_documents_that_the_index_holds(tmp_path, caplog):
    def index(rows, **options):
        return trsm_search.index([{"text": "tool"} | row for row in rows], tmp_path / "ix", **options)

    ix = index([{"id": 1, "day": "01/02/2024", "size": 5}])
    assert ix.info()["columns"]["day"].startswith("text, since nothing shows whether '01/02/2024'")
    assert "numbers or dates" in run("search", tmp_path / "ix", "day:[2024 TO 2025]").stderr
    ix = index([{"id": 2, "day": "13/02/2024", "size": "large"}])
    assert "the column size is text, since" in caplog.text
    assert [row["id"] for row in ix.search(filter=["day=2024-02-01", "size=5"])] == [1]
    ix = index([{"id": 1, "size": 5}], prune=True)
    assert (ix.info()["columns"], ix.status, ix.check()) == ({"size": "number"}, "ready", [])


def test_columns_past_the_limit_are_reported_and_stored(monkeypatch, caplog):
    monkeypatch.setattr(fielding, "MOST_COLUMNS", 1)
    ix = trsm_search.index([{"text": "tool", "rare": 1, "meta": {"year": 1999}}, {"text": "saw", "meta": {"year": 5}}])
    assert (ix.info()["columns"], "past the limit" in caplog.text) == ({"meta_year": "number"}, True)
    assert ix.search(filter={"meta.year": 1999})[0]["rare"] == 1


def test_an_index_from_before_columns_says_how_to_gain_them_and_does(tmp_path):
    (tmp_path / "shop.csv").write_text(SHOP)
    (tmp_path / "note.txt").write_text("A note")
    folder = tmp_path / "ix"
    built = index_files(folder, tmp_path / "shop.csv").index
    with built.searcher() as searcher:
        documents = [{k: v for k, v in stored.items() if k != TAGS} for stored in searcher.all_stored_fields()]
    schema = built.schema
    for name in (*columns_of(schema), GIVEN, TAGS, WHOLE_VALUES):
        schema.remove(name)
    with whoosh_index.create_in(folder, schema).writer() as writer:
        for document in documents:
            writer.add_document(**document)
    trsm_search.augment(whoosh_index.open_dir(folder), fields=["title", "text"])

    assert (ids(folder, "cordless"), ids(folder, "pro")) == ("1", "")
    assert "run `trsm-search index` again" in run("info", folder).stdout
    assert "run `trsm-search index` again" in run("search", folder, "drill", "--sort", "brand").stderr
    run("index", folder, tmp_path / "note.txt")
    assert (ids(folder, "drill", "--sort", "unit_price"), ids(folder, "pro")) == ("213", "3")
    assert "4 unchanged" in run("index", folder, tmp_path / "shop.csv").stderr
