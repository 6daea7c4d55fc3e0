"""The pages, through the WSGI interface."""

import html
import random
import re

import pytest
from whoosh import fields, index

import trsm_search
from tests import support
from tests.web.samples import catalogue
from trsm_search.web.app import create_app
from trsm_search.whoosh.parsing import parse

PAGES = ["/", "/?q=kidney", "/?q=kidney&plain=1&share=0.08", "/clusters", "/words", "/words?word=kidney"]


def client_of(ix):
    app = create_app(ix)
    app.testing = True  # a fault is raised here, and not turned into a page
    return app.test_client()


def links(page, pattern=""):
    return [html.unescape(address) for address in re.findall(rf'<a [^>]*href="({pattern}[^"]*)"', page)]


def listed(page, section="results"):
    """The docnums of a list of hits."""
    part = page.partition(f'<section id="{section}"')[2].partition("</section>")[0]
    return [int(re.search(r"[?&]n=(\d+)", address)[1]) for address in links(part, "/document")]


def every_page(client, address, section="results"):
    found = []
    while address:
        page = client.get(address).text
        found += listed(page, section)
        address = next((html.unescape(each) for each in re.findall(r'rel="next" href="([^"]*)"', page)), None)
    return found


@pytest.mark.parametrize(
    ("address", "section", "options"),
    [
        ("", "results", {}),
        ("&share=0.08", "results", {"cluster_share": 0.08}),
        ("&without=renal&without=urine", "results", {"without": ["renal", "urine"]}),
        ("&plain=1", "results", {}),
        ("&plain=1&share=0.08", "whoosh", {"expand": False}),
    ],
)
def test_pages_list_the_librarys_ranking(ix, address, section, options):
    with ix.searcher() as searcher:
        expected = [hit.docnum for hit in searcher.search(parse("kidney", searcher), limit=1000, **options)]
    assert len(expected) > 10
    assert every_page(client_of(ix), f"/?q=kidney{address}", section) == expected


@pytest.mark.parametrize("section", ["facets", "topics"])
def test_a_facets_count_is_what_it_leads_to(ix, section):
    client = client_of(ix)
    part = client.get("/?q=failure+engine").text.partition(f'<section id="{section}"')[2].partition("</section>")[0]
    counts = list(map(int, re.findall(r'class="count">(\d+)', part)))
    assert len(counts) > 1
    assert [len(every_page(client, address)) for address in links(part)] == counts


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", ["ix", "shop"])
def test_every_count_in_the_margin_is_that_of_its_link_whatever_was_chosen_before(request, name, seed):
    client, rng = client_of(request.getfixturevalue(name)), random.Random(seed)
    address = "/?q=" + ["failure+engine", "kidny+rhythm&plain=1", "*", "engine+rhythm&share=0.25"][seed]
    for _ in range(4):
        margin = client.get(address).text.partition('id="narrow"')[2]
        counted = re.findall(r'<a href="(/\?[^"]*)" >(?:(?!</a>).)*class="count">(\d+)', margin, re.S)
        for address, count in rng.sample(counted, min(len(counted), 5)):
            address = html.unescape(address)
            assert len(every_page(client, address)) == int(count), address
    assert address.count("&") >= 2


@pytest.mark.parametrize("sort", ["unit_price", "-unit_price", "brand", "-year"])
def test_sorting_and_filtering_agree_with_the_rows(shop, sort):
    client, rows = client_of(shop), catalogue()
    column = {"unit_price": "Unit price", "brand": "Brand", "year": "Year"}[sort.lstrip("-")]
    kept = [docnum for docnum in every_page(client, "/?q=engine") if rows[docnum]["Year"] >= 2003]
    present = [docnum for docnum in kept if rows[docnum][column] is not None]
    present.sort(
        key=lambda docnum: (str.lower if sort == "brand" else int)(rows[docnum][column]), reverse=sort[0] == "-"
    )
    expected = present + [docnum for docnum in kept if docnum not in present]
    assert every_page(client, f"/?q=engine&filter=year>%3D2003&sort={sort}") == expected


def test_a_document_shows_its_columns_and_none_of_our_own_fields(shop):
    page = client_of(shop).get("/document?n=1").text
    assert {"Brand", "Year", "Unit price", "topics"} <= set(re.findall("<dt>(.*?)</dt>", page))
    assert not re.search("all_tags|given|extra|outline", page)


def test_the_passage_of_a_text_too_long_to_show_is_shown(handbook, monkeypatch):
    monkeypatch.setattr("trsm_search.web.texts.SHOWN_CHARACTERS", 400)
    client = client_of(handbook)
    page = client.get(links(client.get("/?q=zebra").text, "/document")[0]).text
    assert re.search(r"earlier characters not shown.*Feeding times.*is fed at noon.*more characters not", page, re.S)


def test_a_cluster_lists_all_its_documents(ix):
    client, cluster = client_of(ix), ix.clusters.root.children[0]
    (address,) = links(client.get(f"/clusters?id={cluster.id}").text, r"/\?q=%2A")
    with ix.searcher() as searcher:
        assert sorted(every_page(client, address)) == list(searcher.docs_for_query(ix.clusters.query(cluster)))


def test_a_page_past_the_end_is_the_last(ix):
    client = client_of(ix)
    assert listed(client.get("/?q=kidney&page=999999999").text)[-1] == every_page(client, "/?q=kidney")[-1]


@pytest.mark.parametrize(
    ("address", "code", "words"),
    [
        ("/?q=a&page=0", 400, "page must be a whole number"),
        ("/?q=a&page=²", 400, "page must be a whole number"),
        ("/?q=a&topic=-1", 400, "topic must be"),
        ("/?q=a&share=nan", 400, "share must be"),
        ("/?q=a&share=2", 400, "share must be"),
        ("/?q=" + "(" * 60, 400, "levels of brackets"),
        ("/?q=year:soon", 400, "field can hold"),
        ("/?q=the", 200, "stop words"),
        ("/?q=zzzz", 200, "Nothing matches"),
        ("/?q=a&cluster=old7", 404, "No such cluster"),
        ("/clusters?id=old7", 404, "No such cluster"),
        ("/words?word=zzzz", 200, "No document holds this word"),
        ("/words?word=the", 200, "stop words"),
        ("/words?word=" + "w" * 301, 400, "300 characters"),
        ("/?q=a&filter=colour=red", 400, "must be one of body, id, owner"),
        ("/?q=a&filter=year>soon", 400, "must be a number"),
        ("/?q=a&sort=body", 400, "a sortable one (topic, year)"),
        ("/document", 404, "no such document"),
        ("/document?n=99999", 404, "no such document"),
        ("/document?id=none&n=1", 404, "no such document"),
        ("/nowhere", 404, "no such page"),
    ],
)
def test_a_bad_address_gets_a_helpful_page(ix, address, code, words):
    response = client_of(ix).get(address)
    assert (response.status_code, response.mimetype) == (code, "text/html")
    assert words in response.text


def test_no_parameters_break_a_page(explored):
    ix, rng = trsm_search.open_dir(explored), random.Random(0)
    client = client_of(ix)
    values = ["", " ", "0", "1", "0.5", "1e-320", "9" * 30, "\0", "*", '"', "zebra", "NOT car", "kidney heart", "é"]
    values += ["year", "-topic", "year<2004", "topic=car", "-"]
    values += [cluster.id for cluster in (ix.clusters.root, ix.clusters.leaves[0], *ix.clusters.cut(40)[:3])]
    names = {"/": "q without share plain cluster topic page filter sort", "/clusters": "id page", "/words": "word"}
    for path, known in [
        *names.items(),
        ("/document", "id n q from without share"),
        ("/complete", "q cluster filter"),
    ] * 40:
        given = {name: rng.choice(values) for name in known.split() if rng.random() < 0.4 or name == known.split()[0]}
        assert client.get(path, query_string=given).status_code in (200, 400, 404), (path, given)


def test_a_link_follows_its_document_through_a_merge_and_never_shows_a_deleted_one(ix):
    client, docs = client_of(ix), support.documents()
    kept, gone = (f"/document?id={docs[number]['id']}&n={number}" for number in (7, 2))
    assert client.get(gone).status_code == 200
    for optimize in (False, True):
        writer = ix.writer()
        writer.delete_by_term("id", docs[2]["id"])
        writer.commit(optimize=optimize)
        assert docs[7]["body"] in client.get(kept).text
        assert client.get(gone).status_code == 404


def test_without_a_model_search_is_plain_and_the_rest_says_what_to_do(tmp_path):
    client = client_of(trsm_search.attach(support.whoosh_index(tmp_path)))
    page = client.get("/?q=kidney&share=0.1&plain=1").text
    assert "trsm-search augment DIR" in page
    assert client.get(links(page, "/document")[0]).status_code == 200
    for address in ("/clusters", "/words", "/words?word=kidney", "/?cluster=a1"):
        response = client.get(address)
        assert (response.status_code, "trsm-search augment DIR" in response.text) == (503, True)


def unstored(directory):
    return support.whoosh_index(directory, stored=False)


def nameless(directory):
    whoosh = index.create_in(str(directory), fields.Schema(body=fields.TEXT(stored=True, phrase=False)))
    support.add(whoosh, [{"body": doc["body"]} for doc in support.documents(60)])
    return whoosh


def unindexed_ids(directory):
    whoosh = index.create_in(str(directory), fields.Schema(id=fields.STORED, body=fields.TEXT(stored=True)))
    support.add(whoosh, [{"id": doc["id"], "body": doc["body"]} for doc in support.documents(60)])
    return whoosh


def mixed_values(directory):
    schema = fields.Schema(body=fields.TEXT(stored=True), year=fields.NUMERIC(stored=True), kind=fields.ID(stored=True))
    whoosh, stored = index.create_in(str(directory), schema), [2004, "2004", {"a": [1]}, b"x", None]
    docs = enumerate(support.documents(60))
    kinds = [{"year": stored[n % 2], "kind": "x", "_stored_kind": stored[n % 5]} for n in range(60)]
    support.add(whoosh, [{"body": doc["body"]} | kinds[n] for n, doc in docs])
    return whoosh


def empty(directory):
    return support.whoosh_index(directory, [])


def single(directory):
    return support.whoosh_index(directory, [{"id": "only", "body": "kidney renal"}])


@pytest.mark.parametrize("make", [unstored, nameless, unindexed_ids, mixed_values, empty, single])
def test_every_link_of_an_odd_index_works(tmp_path, make):
    client = client_of(trsm_search.augment(make(tmp_path), fields=["body"]))
    found = {address for page in PAGES for address in links(client.get(page).text, "/")}
    for address in [*PAGES, *random.Random(0).sample(sorted(found), min(len(found), 50))]:
        assert client.get(address).status_code == 200, address


def test_it_only_reads(ix, directory):
    before, client = {path: path.read_bytes() for path in directory.iterdir()}, client_of(ix)
    for address in PAGES:
        assert (client.get(address).status_code, client.post(address).status_code) == (200, 405)
    assert {path: path.read_bytes() for path in directory.iterdir()} == before


@pytest.mark.parametrize("path", ["/?q=kidney", "/nowhere", "/static/explorer.css"])
@pytest.mark.parametrize(
    ("host", "allowed"),
    [
        ("localhost", True),
        ("127.0.0.1:8000", True),
        ("[::1]:8000", True),
        ("other.test", False),
        ("localhost.other.test", False),
        ("[::2]:8000", False),
    ],
)
def test_other_host_names_are_refused(ix, path, host, allowed):
    with client_of(ix).get(path, headers={"Host": host}) as response:
        assert (response.status_code != 400) == allowed
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
