import pytest

from trsm_search.sources import read_documents


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents(tmp_path / name, **options))

    return read


@pytest.fixture
def read_folder(tmp_path, monkeypatch):
    """Writes files into the folder `in`, and returns its documents by id and the notes about it."""
    monkeypatch.chdir(tmp_path)

    def read_folder(files, **options):
        for name, content in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "in" / name).write_bytes(content.encode() if isinstance(content, str) else content)
        notes = []
        documents = {
            each.id[3:] if each.id.startswith("in/") else each.id: each
            for each in read_documents("in", on_skip=notes.append, **options)
        }
        return documents, list(map(str, notes))

    return read_folder
