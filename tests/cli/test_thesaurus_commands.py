import json

from click.testing import CliRunner

from tests import support
from trsm_search.cli import main


def run(*arguments, code=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result


def test_related_shows_the_evidence(ix, directory):
    lines = [line.split("\t") for line in run("related", directory, "kidney").stdout.splitlines()]
    members = json.loads(run("related", directory, "kidney", "--json").stdout)["related"]
    assert [line[0] for line in lines] == [word for word, _ in ix.thesaurus.related("kidney")]
    assert members[0] == ix.thesaurus.evidence("kidney", lines[0][0]).to_json()
    assert lines[0][2:4] == ["learned", str(members[0]["shared"])] and "[kidney]" in lines[0][-2]
    assert lines[0][-1] == members[0]["kind"]
    assert "No document has it" in run("related", directory, "zebra").stderr


def test_related_for_one_pair_keeps_a_documents_text_as_text(ix, directory):
    support.add(ix, [{"id": "odd", "body": "zebra \x1b[2J okapi"}])
    output = run("related", directory, "zebra", "okapi").stdout
    assert "not related" in output and "Documents with both: 1 " in output
    assert "In odd: [zebra] \N{REPLACEMENT CHARACTER}[2J [okapi]" in output


def test_editing(directory, tmp_path):
    (tmp_path / "synonyms.txt").write_text("stove => oven\nthe, comet\n")
    run("thesaurus", "add", directory, "kidney", "nephro", "--strength", 0.5)
    run("thesaurus", "block", directory, "kidney", "renal")
    run("thesaurus", "block", directory, "stove")
    assert (
        run("thesaurus", "list", directory).stdout == "add\tkidney\tnephro\t0.5\nblock\tkidney\trenal\nblock\tstove\n"
    )
    run("thesaurus", "remove", directory, "kidney", "nephro")
    run("thesaurus", "unblock", directory, "kidney", "renal")
    run("thesaurus", "unblock", directory, "stove")
    imported = run("thesaurus", "import", directory, tmp_path / "synonyms.txt").stderr
    assert "line 2: 'the'" in imported and "1 added" in imported
    assert [edit["word"] for edit in json.loads(run("thesaurus", "list", directory, "--json").stdout)] == ["stove"]
    assert "stop word" in run("thesaurus", "add", directory, "the", "oven", code=1).stderr


def test_export(directory, tmp_path):
    run("export", directory, "-o", tmp_path / "pairs.csv")
    assert run("export", directory, "--format", "csv").stdout == (tmp_path / "pairs.csv").read_text()
    (tmp_path / "stop.txt").write_text("kidney\n")
    result = run(
        "export", directory, "--format", "opensearch", "--kind", "topic", "--stop-words", tmp_path / "stop.txt"
    )
    assert "renal =>" in result.stdout and "kidney" not in result.stdout and "'kidney'" in result.stderr
    assert "--format" in run("export", directory, code=2).stderr
