"""The clusters and the thesaurus in a browser, while their owner changes them."""

import shlex
from itertools import combinations

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

import trsm_search
from tests import support
from trsm_search.cli import main


def run(shown, directory, **values):
    """A command as the page shows it, with its placeholders filled in."""
    values["DIR"] = str(directory)
    result = CliRunner().invoke(main, [values.get(word, word) for word in shlex.split(shown.text_content())[1:]])
    assert result.exit_code == 0, result.output


def listed_ids(page, cluster):
    ids = []
    for number in range(1, -(-cluster.size // 10) + 1):
        page.goto(f"/clusters?id={cluster.id}&page={number}")
        ids += page.locator("#typical .id").all_inner_texts()
    return sorted(ids)


def test_a_name_is_on_a_page_that_the_tree_leads_to_or_is_reported_as_orphaned(explore, ix):
    page, names = explore(ix), ["First", "Second"]
    for leaf, name in zip(sorted(ix.clusters.leaves, key=lambda leaf: leaf.size), names, strict=False):
        ix.clusters.rename(leaf, name)
    ix.clusters.rename(next(top for top in ix.clusters.root.children if "music" in top.typical(1)[0].id), "Gone")
    with ix.writer() as writer:
        writer.delete_by_term("topic", "music")
    support.add(ix, support.documents(7, seed=1)[:3] + support.documents(12, seed=2)[4:8])
    trsm_search.augment(ix)
    for name in [*names, "Gone"]:
        page.goto("/clusters")
        if name in ix.clusters.orphaned:
            expect(page.locator("#names")).to_contain_text(f"{name} is orphaned")
        else:
            page.locator("#names").get_by_role("link", name=name).click()
            expect(page.locator("h1")).to_have_text(name)
            page.locator(".crumbs a").last.click()
            expect(page.locator("#children").get_by_role("link", name=name)).to_be_visible()
    assert "Gone" in ix.clusters.orphaned


def test_a_bookmark_outlasts_the_cluster_that_it_names(explore, ix):
    page, before = explore(ix), [leaf.id for leaf in ix.clusters.leaves]
    with ix.writer() as writer:
        writer.delete_by_term("owner", "alice")
        writer.delete_by_term("owner", "bob")
    trsm_search.augment(ix)
    retired = next(name for name in before if name in ix.clusters and ix.clusters[name].id != name)
    heir = ix.clusters[retired]
    for address in (f"/clusters?id={retired}", f"/?q=*&cluster={retired}"):
        page.goto(address)
        expect(page.locator("#retired b")).to_have_text(heir.label)
    expect(page.locator("#results h2")).to_contain_text(f"{heir.size} match")


@pytest.mark.parametrize("change", ["edit", "add"])
def test_a_leaf_lists_the_documents_that_came_after_learning(explore, ix, change):
    page, leaf = explore(ix), max(ix.clusters.leaves, key=lambda leaf: leaf.size)
    with ix.writer() as writer:
        for member in leaf.typical(leaf.size):
            name = member.id if change == "edit" else f"new-{member.id}"
            writer.update_document(**member.fields | {"id": name, "body": member.fields["body"] + " today"})
    leaf = ix.clusters[leaf.id]
    members = sorted(name for name, cluster in ix.clusters.assignments() if cluster == leaf.id)
    assert listed_ids(page, leaf) == members != []
    assert len(members) == leaf.size
    expect(page.get_by_text("added or changed after the model was learned")).to_have_count(int(change == "edit"))


def test_a_words_empty_page_gives_the_true_reason(explore):
    texts = [doc["body"] for doc in support.documents()] + ["Tony Blair went to the US.", "Aardvark."]
    ix = trsm_search.index(texts)
    with ix.writer() as writer:
        writer.add_document(id="new", text="The quokka has a kidney.")
    ix.thesaurus.block("orbit")
    page = explore(ix)
    for word, reason, instead in [
        ("us", "stop words", ["US"]),
        ("US", "No word is related to it", []),
        ("Tony Blair", "not learned as a phrase", ["Tony", "Blair"]),
        ("Blair kidney", "No document holds this phrase", ["Blair", "kidney"]),
        ("quokka", "not learned from any document that holds it", []),
        ("orbits", "It is blocked", []),
        ("aardvark", "No word is related to it", []),
        ("telescpoe", "No document holds this word", ["telescope"]),
    ]:
        page.goto(f"/words?word={word}")
        expect(page.locator("#empty")).to_contain_text(reason)
        expect(page.locator("#empty .chip")).to_have_text(instead)


def test_kinds_of_relation_are_told_apart_and_phrases_have_pages(explore):
    texts = [doc["body"] for doc in support.documents()]
    texts += [f"Acute renal failure (ARF) was seen in ward {n}. Dialysis for ARF took {n} days." for n in range(8)]
    ix = trsm_search.index(texts)
    ix.thesaurus.add("ARF", "kidney injury")
    page = explore(ix)
    page.goto("/words?word=ARF")
    expect(page.get_by_role("region", name="Your edits").locator("h3")).to_have_text(["kidney injury"])
    expect(page.get_by_role("region", name="Acronyms").locator("h3")).to_have_text(["acute renal failure"])
    page.get_by_role("link", name="acute renal failure acronym").click()
    expect(page.get_by_role("region", name="Acronyms").locator("h3")).to_have_text(["ARF"], ignore_case=True)
    page.goto("/words?word=orbit")
    topical = [
        word for word, _ in ix.thesaurus.related("orbit") if ix.thesaurus.evidence("orbit", word).kind == "topic"
    ]
    assert page.get_by_role("region", name="Topical words").locator("h3").all_inner_texts() == topical != []


@pytest.mark.parametrize("width", [390, 700, 1280])
def test_long_words_can_all_be_read_and_tapped(explore, ix, width):
    for number in range(10):
        ix.thesaurus.add("orbit", f"intra-arterial methotrexate {'infusion ' * (number % 3)}{number}x")
    page = explore(ix, viewport={"width": width, "height": 844})
    page.goto("/words?word=orbit")
    members = page.locator(".member").all()
    boxes = [member.bounding_box() for member in members]
    assert len(boxes) >= 10 and all(box["height"] >= 24 and 0 <= box["x"] <= width - box["width"] for box in boxes)
    for a, b in combinations(boxes, 2):
        assert any(
            a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in [("x", "width"), ("y", "height")]
        )
    for member in members:
        assert member.evaluate("member => member.scrollWidth <= member.clientWidth")
        member.click(trial=True)


def test_the_commands_on_a_page_correct_what_it_shows(explore, ix, directory):
    page = explore(ix)
    page.goto(f"/clusters?id={ix.clusters.leaves[0].id}")
    run(page.locator("#correcting .command"), directory, NAME="My own name")
    page.reload()
    expect(page.locator("h1")).to_have_text("My own name")

    page.goto("/words?word=orbit")
    members = page.locator("#evidence h3")
    before = members.all_inner_texts()
    page.get_by_text("Wrong?").first.click()
    run(page.locator("#evidence .command:visible"), directory)
    page.reload()
    assert before[0] not in members.all_inner_texts()
    run(page.locator("#correcting .command", has_text="unblock"), directory)
    run(page.locator("#correcting .command", has_text="add"), directory, OTHER="baker's oven")
    page.reload()
    expect(members.first).to_have_text("baker's oven")
    run(page.locator("#evidence .command").first, directory)
    page.reload()
    expect(members).to_have_text(before)
