"""The explorer as a person uses it, in Chromium, against a real server."""

from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import trsm_search
from tests.web.samples import MARKUP, ODD_ID


@pytest.fixture
def page(browser, address):
    """Fails a test whose pages ask another server for anything, or break their content policy."""
    context, complaints = browser.new_context(base_url=address), []
    page = context.new_page()
    page.on("request", lambda request: request.url.startswith(address) or complaints.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    yield page
    context.close()
    assert not complaints


def tab_to(page, name):
    for _ in range(60):
        page.keyboard.press("Tab")
        if name in page.evaluate("document.activeElement.ariaLabel || document.activeElement.innerText"):
            assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
            return
    pytest.fail(f"The keyboard does not reach {name}.")


def test_searching_comparing_and_paging_by_keyboard_alone(page):
    page.goto("/")
    expect(page.locator("[type=search]")).to_be_focused()
    page.keyboard.type("kidney\n")
    expect(page.locator("#results li")).to_have_count(10)
    assert set(page.locator(".hits mark.typed").all_inner_texts()) == {"kidney"}
    assert "kidney" not in page.locator(".hits mark.added").all_inner_texts()
    page.wait_for_load_state()
    tab_to(page, "Plain Whoosh beside")
    page.keyboard.press("Space")
    expect(page.locator("#whoosh li")).to_have_count(10)
    expect(page.get_by_role("switch")).to_be_focused()
    expect(page.get_by_role("switch")).to_be_checked()
    left, right = (page.locator(name).bounding_box() for name in ("#whoosh", "#results"))
    assert (left["y"], left["x"] + left["width"] < right["x"]) == (right["y"], True)
    tab_to(page, "Next")
    page.keyboard.press("Enter")
    expect(page.get_by_role("navigation", name="Pages")).to_contain_text("Page 2")
    assert page.url.endswith("/?q=kidney&plain=1&page=2")


def test_related_documents_are_marked_and_lack_the_typed_word(page):
    page.goto("/?q=kidney&page=99")
    last = page.locator("#results li").last
    expect(last.locator(".badge")).to_have_text("related")
    expect(last.locator("mark.typed")).to_have_count(0)
    expect(last.locator("mark.added").first).to_be_visible()


def test_an_added_word_is_removed_and_restored(page):
    page.goto("/?q=kidney&page=99")
    word = page.locator(".hits mark.added").first.inner_text()
    page.goto("/?q=kidney")
    marks = page.locator(".hits mark.added").get_by_text(word, exact=True)
    page.locator("#added details").evaluate_all("all => all.forEach(each => each.open = true)")
    page.get_by_label(f"Remove {word}").click()
    expect(page.get_by_label(f"Restore {word}")).to_be_visible()
    page.goto(page.url.partition("#")[0] + "&page=99")
    expect(marks).to_have_count(0)
    page.get_by_label(f"Restore {word}").click()
    page.goto(page.url.partition("#")[0] + "&page=99")
    expect(marks.first).to_be_visible()


def test_a_smaller_share_shows_the_clusters_visited_and_outlives_a_new_query(page):
    page.goto("/?q=kidney")
    expect(page.locator("#visited")).to_have_count(0)
    page.get_by_role("link", name="8%").click()
    page.locator("[type=search]").fill("orbit")
    page.keyboard.press("Enter")
    page.wait_for_url("**/?q=orbit&share=0.08")
    expect(page.locator("#searched")).to_contain_text("of the documents, in the")
    assert page.locator("#visited path").first.bounding_box()["width"] > 0


def test_drilling_from_the_map_to_a_document_and_its_neighbours(page, explored):
    top = max(trsm_search.open_dir(explored).clusters.root.children, key=lambda cluster: cluster.size)
    page.goto("/clusters")
    whole, tile = (page.locator(name).first.bounding_box() for name in (".map.wide", ".map.wide .tile"))
    share = tile["width"] * tile["height"] / (whole["width"] * whole["height"])
    assert share == pytest.approx(top.size / top.parent.size, abs=0.01)
    page.locator(".map.wide .tile > a").first.click()
    expect(page.locator("h1")).to_have_text(top.label)
    page.locator("#typical h3 a").first.click()
    expect(page.get_by_role("navigation", name="Cluster path")).to_contain_text(top.label)
    topic = page.locator("article .id").inner_text().split("-")[0]
    page.locator("#similar a").first.click()
    expect(page.locator("article .id")).to_contain_text(topic)


def test_the_graph_leads_from_word_to_word_with_evidence(page, explored):
    thesaurus = trsm_search.open_dir(explored).thesaurus
    related = [word for word, _ in thesaurus.related("orbit")]
    page.goto("/words?word=orbit")
    assert sorted(page.locator(".member").evaluate_all("all => all.map(a => a.firstChild.data)")) == sorted(related)
    shared = thesaurus.evidence("orbit", related[0]).shared
    page.locator("#evidence").get_by_text(f"Together in {shared} documents").first.click()
    expect(page.locator("#results h2")).to_have_text(f"{shared} matches")
    page.go_back()
    page.locator(".member", has_text=related[0]).first.click()
    expect(page.locator("h1")).to_have_text(related[0])


def test_markup_stays_text(page):
    def is_inert():
        return page.locator("body script, main img, main b:text('bold')").count() == 0 and page.title() != "run"

    page.goto("/?" + urlencode({"q": f"zebra {MARKUP}", "without": MARKUP}))
    expect(page.locator("[type=search]")).to_have_value(f"zebra {MARKUP}")
    assert is_inert()
    page.get_by_role("link", name=f"zebra {MARKUP}").click()
    expect(page.locator("article .id")).to_have_text(ODD_ID)
    expect(page.locator("article .text")).to_have_text(f"{MARKUP} zebra kidney")
    assert is_inert()
    page.goto("/words?" + urlencode({"word": MARKUP}))
    expect(page.locator("h1")).to_have_text(MARKUP)
    assert is_inert()


def test_nothing_is_wider_than_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    for path in ["", "?q=zebra", "?q=kidney+zebra&plain=1&share=0.03", "words?word=orbit", "document?id=long"]:
        page.goto(f"/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
    page.goto("/clusters")
    expect(page.locator(".map.tall")).to_be_visible()
    expect(page.locator(".map.wide")).to_be_hidden()


def test_the_colours_follow_the_system(page):
    page.goto("/")
    for scheme, is_light in [("light", True), ("dark", False)]:
        page.emulate_media(color_scheme=scheme)
        red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(red) > 128) == is_light
