"""Opening an index that a person has named, with an error in plain words for each way in which that can fail."""

import traceback
from pathlib import Path

from whoosh import index

from trsm_search.errors import InputError
from trsm_search.whoosh.index import Index, attach

_FILE_READERS = ("whoosh.filedb", "whoosh.codec", "whoosh.columns", "trsm_search.whoosh.segments")


def open_index(directory: Path, name: str | None = None, config: Path | None = None, *, strict: bool = True) -> Index:
    """With `strict`, an index without a usable model is an error."""
    names = sorted({path.name[1:].rpartition("_")[0] for path in directory.glob("_*_*.toc")})
    if not names:
        problem = "holds no Whoosh index" if directory.is_dir() else "is not a directory"
        raise InputError(directory, f"this {problem}; `trsm-search index DIR FILE...` makes an index.")
    name = name or (names[0] if len(names) == 1 else "MAIN")
    if name not in names:
        raise InputError(directory, f"choose one of its indexes with --index-name: {', '.join(names)}.")
    try:
        ix = index.open_dir(str(directory), indexname=name)
    except (ImportError, AttributeError) as error:
        problem = f"its schema needs the application's own code ({error}); put that on PYTHONPATH."
        raise InputError(directory, problem) from None
    except OSError:
        raise
    except Exception as error:  # Whoosh unpickles its files, and damage can raise anything
        raise InputError(directory, f"Whoosh cannot open the index ({error!r}); rebuild it.") from None
    return attach(ix, config=config, strict=True) if strict else Index(ix, config=config)


def arose_in_whooshs_files(error: Exception) -> bool:
    """Whoosh checks nothing that it reads, so damage can raise anything, at any time."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(error.__traceback__))
    return any(name.startswith(_FILE_READERS) for name in modules)
