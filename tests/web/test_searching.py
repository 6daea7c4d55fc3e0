"""Searching in a browser: typing, narrowing, reading, and finding the way back."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

import trsm_search
from tests import support
from tests.web.samples import catalogue

PHONE = {"width": 390, "height": 844}


def asked(page):
    return parse_qs(urlsplit(page.url).query)


def type_on_arrival(page, address, text):
    """A browser moves the focus to the box a moment after the page has loaded."""
    page.goto(address)
    expect(page.locator("[autofocus]")).to_be_focused()
    page.keyboard.type(text)


def search(page, text):
    with page.expect_navigation():
        page.get_by_role("search").locator("[name=q]").fill(text)
        page.keyboard.press("Enter")


def follow(page, link):
    with page.expect_navigation():
        link.click()


def ids_on_every_page(page):
    ids = page.locator("#results .id").all_inner_texts()
    while page.locator("[rel=next]").count():
        follow(page, page.locator("[rel=next]"))
        ids += page.locator("#results .id").all_inner_texts()
    return ids


def top_cluster(ix, topic):
    return next(top for top in ix.clusters.root.children if top.typical(1)[0].id.startswith(topic))


@pytest.mark.parametrize("scripts", [True, False])
def test_an_edited_query_keeps_its_cluster_and_its_removed_words(explore, ix, scripts):
    page, cluster = explore(ix, java_script_enabled=scripts), top_cluster(ix, "heart")
    page.goto(f"/clusters?id={cluster.id}")
    search(page, "failure")
    removed = page.locator(".chip.added a").first.inner_text()
    follow(page, page.get_by_label(f"Remove {removed}", exact=True))
    search(page, "rhythm failure")
    assert asked(page) == {"q": ["rhythm failure"], "cluster": [cluster.id], "without": [removed]}
    expect(page.get_by_label(f"Restore {removed}")).to_be_visible()
    members = {
        name for name, leaf in ix.clusters.assignments() if cluster in [*ix.clusters[leaf].ancestors, ix.clusters[leaf]]
    }
    assert set() < set(ids_on_every_page(page)) <= members


@pytest.mark.parametrize("beside", ["", "&plain=1"])
def test_the_count_inside_a_cluster_is_that_clusters(explore, ix, beside):
    page, cluster = explore(ix), top_cluster(ix, "heart")
    page.goto(f"/?q=failure&cluster={cluster.id}{beside}")
    summary = page.locator("#results .summary :is(h2, span)", has_text="match").inner_text()
    assert sum(map(int, re.findall(r"\d+", summary))) == len(ids_on_every_page(page))
    search(page, "telescope")
    for summary in page.locator(".summary").all():
        expect(summary).to_contain_text("0 matches")
    outside = page.locator("#empty a")
    count = int(re.search(r"\d+", outside.inner_text())[0])
    follow(page, outside)
    assert len(ids_on_every_page(page)) == count > 0


def test_a_search_outlasts_a_walk_through_documents_clusters_and_words(explore, ix):
    page = explore(ix)
    page.goto("/?q=kidney&page=99")
    removed = page.locator(".hits mark.added").first.inner_text()
    page.goto(f"/?q=kidney&without={removed}&sort=-year&page=99")
    number = re.search(r"Page (\d+)", page.get_by_role("navigation", name="Pages").inner_text())[1]
    listed = page.locator("#results").locator(".id").all_inner_texts()
    for link in ("#results h3 a", "#similar a", ".crumbs a:last-child", ".chip a", ".member", ".top nav a:last-child"):
        follow(page, page.locator(link).first)
        assert removed not in page.locator("article mark").all_inner_texts()
    follow(page, page.get_by_role("link", name=f"Back to the results for kidney, page {number}"))
    assert asked(page) == {"q": ["kidney"], "without": [removed], "sort": ["-year"], "page": [number]}
    assert page.locator("#results .id").all_inner_texts() == listed


def test_a_related_document_has_the_marks_that_its_hit_had(explore, ix):
    page = explore(ix)
    page.goto("/?q=kidney&page=99")
    removed = page.locator(".is-related mark.added").first.inner_text()
    page.goto(f"/?q=kidney&without={removed}&page=99")
    hit = page.locator(".is-related").first
    marks = hit.locator("mark").all_inner_texts()
    follow(page, hit.get_by_role("link"))
    assert page.locator("article mark").all_inner_texts() == marks != []


def test_an_added_phrase_is_listed_and_its_document_rises(explore, ix):
    support.add(ix, [{"id": "formal", "title": "Notes", "body": "Myocardial infarction on the heart ward today."}])
    support.add(ix, [{"id": "homely", "title": "Notes", "body": "A heart attack."}])
    page = explore(ix)

    def rank():
        page.goto("/?q=heart+attack")
        return ids_on_every_page(page).index("formal")

    before = rank()
    ix.thesaurus.add("heart attack", "myocardial infarction")
    assert rank() < before
    expect(page.get_by_label("Remove myocardial infarction")).to_be_visible()


@pytest.mark.parametrize(("text", "reason"), [('"kidney renal"', "only plain words"), ("zzzzqq", "no cluster holds")])
def test_a_share_that_had_no_effect_says_so(explore, ix, text, reason):
    page = explore(ix)
    page.goto("/?share=0.08")
    search(page, text)
    expect(page.locator("#searched")).to_contain_text(f"All the documents were searched: {reason}")
    expect(page.locator(".segments [aria-current]")).to_have_text("All")
    expect(page.locator("#visited")).to_have_count(0)


def test_an_unknown_field_is_answered_with_the_fields_and_the_search_is_kept(explore, ix):
    page = explore(ix)
    page.goto("/?q=kidney&filter=topic=kidney")
    search(page, "label:sport")
    expect(page.get_by_role("alert")).to_contain_text("body, id, owner, title, topic, year")
    search(page, "renal")
    assert asked(page) == {"q": ["renal"], "filter": ["topic=kidney"]}


def test_a_phone_compares_the_text_of_documents_that_have_no_titles(explore):
    page = explore(trsm_search.index([doc["body"] for doc in support.documents()]), viewport=PHONE)
    page.goto("/?q=kidney&plain=1")
    for side in ("#whoosh", "#results"):
        expect(page.locator(f"{side} .snippet:visible")).to_have_count(10)
        expect(page.locator(f"{side} mark").first).to_be_in_viewport()


@pytest.mark.parametrize(("tabs", "number"), [(2, 1), (3, 2)])
def test_a_few_keys_lead_from_the_box_to_the_first_hit_of_this_page_or_the_next(explore, ix, tabs, number):
    page = explore(ix)
    page.goto("/?q=kidney")
    page.locator("[type=search]").focus()
    for _ in range(tabs):
        page.keyboard.press("Tab")
    assert page.locator(":focus").bounding_box()["width"] > 100
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text(f"Page {number} of")
    expect(page.locator("#results h3 a").first).to_be_focused()


@pytest.mark.parametrize("viewport", [PHONE, {"width": 1280, "height": 720}])
def test_a_long_document_opens_at_its_passage_under_its_heading(explore, handbook, viewport):
    page = explore(handbook, viewport=viewport)
    page.goto("/?q=zebra")
    follow(page, page.get_by_role("link", name=re.compile("Chapter 0.*Feeding times")))
    expect(page.locator(".passage")).to_have_text("The zebra is fed at noon.")
    expect(page.locator(".passage mark")).to_be_in_viewport()
    expect(page.locator("h1")).not_to_be_in_viewport()
    bar, heading = page.locator(".back").bounding_box(), page.get_by_role("heading", name="Feeding").bounding_box()
    assert 0 < bar["y"] + bar["height"] <= heading["y"] < 200


def test_a_correction_is_shown_and_can_be_taken_up(explore, ix):
    page = explore(ix)
    page.goto("/?q=Telescpoe+AND+orbit&plain=1")
    expect(page.locator("#corrections")).to_contain_text("Showing results for telescope AND orbit.")
    expect(page.locator("#whoosh")).to_contain_text("Nothing found")
    follow(page, page.locator("#corrections a"))
    expect(page.locator("#corrections")).to_have_count(0)
    assert asked(page) == {"q": ["telescope AND orbit"], "plain": ["1"]}


def test_completions_come_as_one_types_and_are_taken_by_key_or_pointer(explore, ix):
    page = explore(ix)
    type_on_arrival(page, "/", "kidney neph")
    with ix.searcher() as searcher:
        expected = searcher.complete("kidney neph")
    expect(page.get_by_role("option")).to_have_text(expected)
    page.keyboard.press("Escape")
    expect(page.get_by_role("listbox")).to_be_hidden()
    expect(page.get_by_role("combobox")).to_have_value("kidney neph")
    page.keyboard.type("r")
    expect(page.get_by_role("option")).to_have_text(expected)
    with page.expect_navigation():
        page.keyboard.press("ArrowUp")
        page.keyboard.press("Enter")
    assert asked(page) == {"q": [expected[-1]]}
    type_on_arrival(page, "/words", "teles")
    follow(page, page.get_by_role("option", name="telescope"))
    expect(page.locator("h1")).to_have_text("telescope")


def test_completions_keep_to_the_cluster_and_stay_text(explore, ix):
    page = explore(ix)
    type_on_arrival(page, f"/?cluster={top_cluster(ix, 'heart').id}", "<b>x</b> car")
    expect(page.get_by_role("option")).to_have_text(["<b>x</b> cardiac"])


def test_columns_narrow_and_sort_without_scripts(explore, shop):
    page, rows = explore(shop, java_script_enabled=False), {row["id"]: row for row in catalogue()}
    page.goto("/")
    follow(page, page.get_by_role("link", name="list the documents by their columns"))
    follow(page, page.get_by_role("region", name="Results by brand").get_by_role("link", name="Bolt & <Nut> 48"))
    page.get_by_label("Filter by a column").fill("unit price < 100")
    follow(page, page.get_by_role("button", name="Filter"))
    page.get_by_label("Order").select_option(label="unit_price, falling")
    follow(page, page.get_by_role("button", name="Sort"))
    prices = [row["Unit price"] for row in rows.values() if row["Brand"] == "Bolt & <Nut>"]
    prices = sorted((price for price in prices if price is not None and price < 100), reverse=True)
    expect(page.locator(".values").first).to_contain_text(f"unit_price: {prices[0]}")
    assert [rows[name]["Unit price"] for name in ids_on_every_page(page)] == prices
    follow(page, page.get_by_label("Drop the filter brand="))
    assert asked(page) == {"q": ["*"], "filter": ["unit price < 100"], "sort": ["-unit_price"]}
