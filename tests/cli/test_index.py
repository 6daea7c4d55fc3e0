import json

import pytest
from click.testing import CliRunner

import trsm_search
from trsm_search.cli import main

TEXTS = ["kidney renal dialysis", "wing lift drag", "library catalogue books"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.csv", range(30))
    return lambda command: CliRunner().invoke(main, command.split(), catch_exceptions=False)


def write(path, numbers):
    path.write_text("id,text\n" + "".join(f"{n},{TEXTS[n % 3]} item{n}\n" for n in numbers))


def hits(run, query):
    return [hit["id"] for hit in json.loads(run(f"search ix {query} --no-expand --json").stdout)["hits"]]


def test_first_run_learns_and_later_ones_update_until_the_index_drifts(run, tmp_path):
    first = run("index ix a.csv --theta 3")
    assert (first.exit_code, first.stdout) == (0, "")
    assert "30 documents added." in first.stderr
    assert "Learned from 30 documents (title, text)" in first.stderr

    write(tmp_path / "a.csv", range(32))
    assert run("index ix a.csv").stderr == "Indexed ix: 2 documents added, 30 unchanged.\n"
    assert hits(run, "item31") == ["31"]

    write(tmp_path / "a.csv", range(10, 90))
    assert "Learned from 80 documents" in run("index ix a.csv --prune").stderr
    ix = trsm_search.open_dir("ix")
    assert (ix.status, ix.info()["theta"], hits(run, "item3")) == ("ready", 3, [])


def test_bad_records_stop_the_run_unless_skipped(run, tmp_path):
    (tmp_path / "b.csv").write_text("id,text\n7,again\nb,fine\n")
    failed = run("index ix a.csv b.csv")
    assert failed.exit_code == 1
    assert "b.csv, line 2" in failed.stderr
    assert not (tmp_path / "ix").exists()
    assert "b.csv, line 2" in run("index ix a.csv b.csv --skip-bad").stderr
    assert hits(run, "fine") == ["b"]


@pytest.mark.parametrize("option", ["--theta 0", "--language xx", "--format pdf", "--protected missing.txt"])
def test_a_bad_option_is_refused_before_any_work(run, tmp_path, option):
    assert run(f"index ix a.csv {option}").exit_code == 1
    assert not (tmp_path / "ix").exists()


def test_a_config_files_fields_survive_a_rebuild(run, tmp_path):
    (tmp_path / "trsm.toml").write_text('[settings]\nfields = ["text"]\n')
    assert "documents (text)" in run("index ix a.csv --config trsm.toml").stderr


def test_indonesian_word_lists_and_the_lexicon_report(run, tmp_path):
    (tmp_path / "id.tsv").write_text("1\tSaya nulis di Jakarta\n2\ttulisan download Jakarta\n")
    (tmp_path / "slang.txt").write_text("nulis => menulis\n")
    assert run("index ix id.tsv --language id --stemmer sastrawi --spellings slang.txt").exit_code == 0
    assert sorted(hits(run, "ditulis")) == ["1", "2"]
    assert run("lexicon ix").stdout.splitlines()[1:] == ["jakarta\t2\t100%", "download\t1\t0%"]


def test_the_lexicon_report_in_other_languages(run, tmp_path):
    run("index ix a.csv --stop-words none")
    assert "--words" in run("lexicon ix").stderr
    (tmp_path / "words").write_text("kidneys renal dialysis wing lift drag library book")
    found = json.loads(run("lexicon ix --words words --limit 1 --json").stdout)
    assert found == [{"word": "catalogue", "documents": 10, "capitalised": 0}]


def test_written_cluster_fields_do_not_make_documents_look_changed(run):
    run("index ix a.csv")
    run("write-fields ix")
    assert run("index ix a.csv").stderr == "Indexed ix: 0 documents added, 30 unchanged.\n"


def test_a_source_is_read_as_it_last_was(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/b.csv").write_bytes("id,text,notes\nb,plain,café\n".encode("cp1252"))
    run("index ix in/b.csv --text-column notes --encoding windows-1252")
    for again in ("in/b.csv", "./in", "in/b.csv --id-column id"):
        assert "0 documents added, 1 unchanged" in run(f"index ix {again}").stderr
    assert (hits(run, "cafe"), hits(run, "plain")) == (["b"], [])

    assert "30 documents added" in run("index ix a.csv").stderr
    assert "different --encoding" in run("index ix a.csv in").stderr
    assert run("index ix in/b.csv --text-column missing").exit_code == 1
    assert "1 unchanged" in run("index ix in/b.csv").stderr
    assert "1 replaced" in run("index ix in/b.csv --text-column=").stderr
    assert (hits(run, "cafe"), hits(run, "plain")) == ([], ["b"])


def test_a_mistyped_config_file_is_not_taken_for_an_empty_one(run, tmp_path):
    run("index ix a.csv")
    failed = run("search ix kidney --config typo.toml")
    assert (failed.exit_code, failed.stdout) == (1, "")
    assert run("thesaurus add ix kidney wing --config new.toml").exit_code == 0
    assert run("search ix kidney --config new.toml").exit_code == 0


def test_learn_from_can_be_undone(run):
    run("index ix a.csv")
    assert "from 1 document (" in run("augment ix --learn-from id:1").stderr
    assert "from 30 documents" in run("augment ix --learn-from *:*").stderr


@pytest.mark.parametrize("command", ["search ix kidney", "augment ix", "check ix", "index ix a.csv"])
def test_damage_to_whooshs_own_files_is_one_sentence(run, tmp_path, command):
    run("index ix a.csv")
    segment = next((tmp_path / "ix").glob("*.seg"))
    segment.write_bytes(segment.read_bytes()[:500])
    failed = run(command)
    assert (failed.exit_code, failed.stderr.count("\n")) == (1, 1)
    assert "rebuild" in failed.stderr


def test_patterns_are_remembered_and_the_indexs_name_hides_nothing(run, tmp_path):
    for name in ("in/ix/kept.md", "in/drafts/b.md", "in/c.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("kidney")
    run("index ix in --include *.md --exclude drafts")
    run("index ix in")
    assert hits(run, "kidney") == ["in/ix/kept.md"]
    assert "1 document added" in run("index ix in --exclude=").stderr
