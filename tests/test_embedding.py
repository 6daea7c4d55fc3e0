import re
import runpy
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_embedding_example_finds_related_articles_and_hides_the_staffs(capsys):
    runpy.run_path(str(ROOT / "demo" / "help_desk.py"), run_name="__main__")
    added, *hits = capsys.readouterr().out.splitlines()
    assert "login" in added
    assert [hit.split()[0] for hit in hits] == ["match"] * 3 + ["related"]
    assert any("passkey" in hit for hit in hits)
    assert not any("admin" in hit for hit in hits)


def test_the_guide_names_every_dependency_for_users_of_a_fork():
    required = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    listed = re.search(r"--no-deps \.\npip install (.*)", (ROOT / "docs" / "embedding.md").read_text("utf-8"))[1]
    assert {*listed.split(), "Whoosh"} == {re.match(r"[\w.-]+", line)[0] for line in required}
