import shutil
import subprocess
import sys

import pytest
from whoosh import qparser

import trsm_search
from tests import support
from trsm_search import EditError, InputError, OptionError

PHRASES = {"phrase": "Sudden cardiac arrests.", "apart": "arrest of the cardiac surgeon", "word": "asystole"}


@pytest.fixture(params=["own", "toml"])
def edited(request, ix, tmp_path):
    """An index that keeps its edits in its directory, or in the user's file."""
    return ix if request.param == "own" else trsm_search.augment(ix, config=tmp_path / "search.toml")


def search(searcher, text, **options):
    return searcher.search(qparser.QueryParser("body", searcher.schema).parse(text), limit=500, **options)


def found(ix, text):
    with ix.searcher() as searcher:
        return set(support.ids(search(searcher, text, expand=True)))


def added_words(ix, text):
    with ix.searcher() as searcher:
        return {added.word for added in search(searcher, text, expand=True).expansion}


def test_add_reweight_and_remove(edited):
    thesaurus, learned = edited.thesaurus, edited.thesaurus.related("kidney")
    thesaurus.add("kidney", "oven")
    assert thesaurus.related("kidney")[0] == ("oven", 1) and thesaurus.related("oven")[0] == ("kidney", 1)
    assert any(name.startswith("cooking") for name in found(edited, "kidney"))
    thesaurus.add("Ovens", "kidneys", 0.9)
    thesaurus.add("kidney", "renal", 0.001)
    assert [edit[:4] for edit in thesaurus.edits] == [("add", "kidney", "oven", 0.9), ("add", "kidney", "renal", 0.001)]
    assert thesaurus.evidence("renal", "kidney")[2:4] == (0.001, "edit")
    assert thesaurus.graph["kidney"]["oven"] == {"weight": pytest.approx(0.9), "kind": "edit", "edited": True}
    thesaurus.remove("renal", "kidney")
    thesaurus.remove("kidney", "ovens")
    assert (thesaurus.related("kidney"), thesaurus.edits) == (learned, [])


def test_block_and_unblock_a_pair(edited):
    thesaurus = edited.thesaurus
    assert "renal" in added_words(edited, "kidney")
    thesaurus.block("renal", "kidneys")
    thesaurus.block("kidney", "renal")
    assert len(thesaurus.edits) == 1
    assert "renal" not in added_words(edited, "kidney") and "kidney" not in added_words(edited, "renal")
    assert "renal" in added_words(edited, "dialysis")
    assert thesaurus.evidence("kidney", "renal")[2:4] == (0, "blocked")
    thesaurus.unblock("kidney", "renal")
    assert "renal" in added_words(edited, "kidney")


def test_block_and_unblock_a_word(edited):
    with edited.searcher(expand=False) as searcher:
        typed = set(support.ids(search(searcher, "renal")))
    edited.thesaurus.block("renal")
    assert "renal" not in added_words(edited, "kidney") | set(edited.thesaurus.graph)
    assert found(edited, "renal") == typed
    edited.thesaurus.unblock("Renal")
    assert found(edited, "renal") > typed


def test_a_block_hides_an_added_relation_and_add_lifts_it(ix):
    ix.thesaurus.add("kidney", "oven")
    ix.thesaurus.block("kidney", "oven")
    assert "oven" not in ix.thesaurus.tolerance_class("kidney")
    assert "blocked" in ix.thesaurus.edits[0].problem
    ix.thesaurus.add("kidney", "oven")
    assert ix.thesaurus.edits == [("add", "kidney", "oven", 1, None)]


def test_a_phrase_matches_as_a_phrase_in_both_directions(ix):
    support.add(ix, [{"id": name, "body": body} for name, body in PHRASES.items()])
    ix.thesaurus.add("cardiac arrest", "asystole")
    assert found(ix, "asystole") == {"word", "phrase"}
    assert found(ix, "cardiac arrest") & PHRASES.keys() == PHRASES.keys()
    for text in ("arrest cardiac", "cardiac", "arrest", '"cardiac arrest"'):
        assert "word" not in found(ix, text)
    with ix.searcher() as searcher:
        assert "word" in support.ids(searcher.search_text("cardiac pulse, then cardiac arrest?", limit=500))
    assert ix.thesaurus.related("Cardiac arrests") == [("asystole", 1)]
    assert ix.thesaurus.related("asystole") == [("cardiac arrest", 1)]


def test_a_phrase_may_hold_stop_words_and_match_a_phrase(ix):
    support.add(ix, [{"id": "view", "body": "a point of view"}, {"id": "mind", "body": "frame of mind"}])
    ix.thesaurus.add("point of view", "frame of mind")
    assert found(ix, "point of view") == found(ix, "frame of mind") == {"view", "mind"}


def test_a_phrase_that_is_one_word_to_the_index_does_not_rename_it(ix):
    ix.thesaurus.add("the oven", "stove")
    assert ix.thesaurus.related("stove") == [("oven", 1)]


def test_a_word_that_no_document_has_finds_its_synonym(ix):
    ix.thesaurus.add("nierchen", "kidney")
    with ix.searcher(expand=False) as searcher:
        assert found(ix, "nierchen") == set(support.ids(search(searcher, "kidney")))


@pytest.mark.parametrize(
    ("method", "arguments", "error", "message"),
    [
        ("add", ("the", "kidney"), EditError, "'the' is never indexed.*stop word"),
        ("add", ("kidneys", "Kidney"), EditError, "already the same word"),
        ("add", ("kidney", "comets"), EditError, "'comets' is blocked"),
        ("block", ("?!",), EditError, "punctuation"),
        ("block", ("kidney", "kidneys"), EditError, "already the same word"),
        ("remove", ("kidney", "renal"), EditError, "block it"),
        ("unblock", ("kidney",), EditError, "No edit blocks 'kidney'"),
        ("add", ("kidney", "oven", 0), OptionError, "strength"),
        ("add", ("kidney", "oven", float("nan")), OptionError, "strength"),
        ("add", ("kidney", "oven", "1"), OptionError, "strength"),
        ("add", ("kidney", " "), OptionError, "word or phrase"),
        ("add", ("kidney", "bad\ud800"), OptionError, "word or phrase"),
        ("add", ("kidney", "long " * 200), OptionError, "500"),
        ("block", (None,), OptionError, "word or phrase"),
    ],
)
def test_a_useless_edit_is_refused(ix, method, arguments, error, message):
    ix.thesaurus.block("comet")
    with pytest.raises(error, match=message):
        getattr(ix.thesaurus, method)(*arguments)
    assert len(ix.thesaurus.edits) == 1


def test_an_edit_reaches_a_searcher_that_is_open(edited):
    with edited.searcher() as searcher:
        assert not search(searcher, "nierchen")
        edited.thesaurus.add("nierchen", "kidney")
        assert search(searcher, "nierchen")


def test_an_edit_by_another_process_reaches_the_next_searcher(ix, directory):
    assert not found(ix, "nierchen")
    command = [sys.executable, "-m", "trsm_search", "thesaurus", "add", str(directory), "nierchen", "kidney"]
    subprocess.run(command, check=True, capture_output=True)
    assert found(ix, "nierchen")


def test_a_hand_edit_applies_and_keeps_its_comments(ix, tmp_path):
    config = tmp_path / "search.toml"
    ix = trsm_search.augment(ix, config=config)
    assert not found(ix, "nierchen")
    by_hand = '# Ours\n[thesaurus]\nrelations = [\n  ["nierchen", "kidney"],  # slang\n  ["the", "oven"],\n]\n'
    config.write_text(by_hand)
    assert found(ix, "nierchen")
    assert [bool(edit.problem) for edit in ix.thesaurus.edits] == [False, True]
    config.chmod(0o600)
    mode = config.stat().st_mode
    ix.thesaurus.remove("the", "oven")
    assert config.stat().st_mode == mode
    ix.thesaurus.add("nierchen", "kidney", 0.5)
    trsm_search.augment(ix)
    assert config.read_text().startswith(
        '# Ours\n[thesaurus]\nrelations = [\n  ["nierchen", "kidney", 0.5],  # slang\n]\n'
    )


def test_a_config_with_a_mistake_is_named_and_left_alone(ix, tmp_path):
    config = tmp_path / "search.toml"
    ix = trsm_search.augment(ix, config=config)
    for mistake in ('[thesaurus]\nrelations = [["kidney"]]', "[thesaurus]\nblock = []", "[thesaurus", "thesaurus = 1"):
        config.write_text(mistake)
        with pytest.raises(trsm_search.DamagedError, match=r"search\.toml"):
            ix.thesaurus.block("kidney")
        assert config.read_text() == mistake


def test_edits_survive_update_relearning_and_damage(edited, directory):
    edited.thesaurus.add("nierchen", "kidney")
    edited.thesaurus.block("kidney", "renal")
    edits = edited.thesaurus.edits

    def check(ix):
        assert ix.thesaurus.edits == edits and found(ix, "nierchen")
        assert "renal" not in ix.thesaurus.tolerance_class("kidney")

    support.add(edited.whoosh_index, support.documents(30, seed=1))
    edited.update()
    check(edited)
    check(trsm_search.augment(edited, theta=3))
    for path in directory.glob("*.npy"):
        path.unlink()
    copy = shutil.copytree(directory, directory.with_name("damaged"))  # this process has the arrays mapped
    assert trsm_search.open_dir(copy).status.state == "damaged"
    check(trsm_search.augment(trsm_search.open_dir(copy)))


def test_edits_survive_a_rebuilt_directory(ix, directory, tmp_path):
    ix.thesaurus.add("nierchen", "kidney")  # before there is a config file, which takes it over
    trsm_search.augment(ix, config=tmp_path / "search.toml").thesaurus.block("renal")
    shutil.rmtree(directory)
    rebuilt = trsm_search.augment(support.whoosh_index(directory), config=tmp_path / "search.toml")
    assert found(rebuilt, "nierchen") and "renal" not in rebuilt.thesaurus.graph


def test_import_adds_what_can_have_an_effect(edited, tmp_path):
    path, thesaurus = tmp_path / "synonyms.txt", edited.thesaurus
    path.write_text(
        "nierchen, kidney, kidneys\nstove, cooker => oven|0.5\nthe, comet\nstar => planet\nauto => car\nall alone\n"
    )
    thesaurus.block("planet", "star")
    thesaurus.add("car", "auto", 0.5)
    done = thesaurus.import_synonyms(path)
    assert (done[:3], [skipped.line for skipped in done.skipped]) == ((3, 1, 0), [1, 3, 4, 6])
    assert thesaurus.related("stove") == [("oven", 0.5)]
    assert thesaurus.related("auto") == [("car", 1)]
    assert thesaurus.import_synonyms(path)[:3] == (0, 0, 4)


def test_a_bad_file_imports_nothing(ix, tmp_path):
    (tmp_path / "synonyms.txt").write_text("nierchen, kidney\na => b => c\n")
    with pytest.raises(InputError, match="line 2"):
        ix.thesaurus.import_synonyms(tmp_path / "synonyms.txt")
    assert ix.thesaurus.edits == []
