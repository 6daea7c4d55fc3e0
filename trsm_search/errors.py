"""Every error that the package raises on purpose."""

from os import PathLike


class TrsmError(Exception):
    """The base of all our errors. The message is one sentence that says what to do."""


class OptionError(TrsmError, ValueError):
    """An option has a value that it cannot take."""

    def __init__(self, option: str, allowed: str, given: object) -> None:
        super().__init__(f"{option} must be {allowed}, not {given!r}.")
        self.option, self.allowed, self.given = option, allowed, given


def located(path: str | PathLike[str], line: int | str | None) -> str:
    """In a file that has no lines, `line` is the place in words, such as "item 3"."""
    return f"{path}" if line is None else f"{path}, line {line}" if isinstance(line, int) else f"{path}, {line}"


class InputError(TrsmError):
    """A user's file cannot be read, or holds a bad record."""

    def __init__(self, path: str | PathLike[str], problem: str, line: int | str | None = None) -> None:
        super().__init__(f"{located(path, line)}: {problem}")
        self.path, self.problem, self.line = path, problem, line


class UnreadableError(InputError):
    """A whole file gives no documents: it is binary, scanned, encrypted or broken. A folder is read without it."""

    ids_start = ""  # what the ids of the file's documents would start with, if that is known


class EvaluationError(TrsmError):
    """Queries, judgements and the index's documents do not fit together."""


class LimitError(TrsmError):
    """The work is past a stated limit of size."""


class MissingExtraError(TrsmError, ImportError):
    """A feature needs an optional dependency."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the [{extra}] extra: install trsm-search[{extra}].")
        self.extra = extra


class StoredFileError(TrsmError):
    """One of our files in the index directory cannot be used. `state` is what `ix.status` reports."""

    state = "damaged"

    def __init__(self, path: str, problem: str, remedy: str) -> None:
        super().__init__(f"{path} {problem}: {remedy}.")
        self.path, self.problem, self.remedy = path, problem, remedy


class DamagedError(StoredFileError):
    """A file is missing, cut short or altered."""

    def __init__(self, path: str, problem: str, remedy: str = "run augment to rebuild it") -> None:
        super().__init__(path, problem, remedy)


class TooNewError(StoredFileError):
    """A later release wrote the file."""

    state = "too new"

    def __init__(self, path: str, found: int, supported: int) -> None:
        problem = f"has format {found}, and this release reads format {supported}"
        super().__init__(path, problem, "upgrade trsm-search")
        self.found, self.supported = found, supported


class NotAugmentedError(StoredFileError):
    """The index has no model."""

    state = "not augmented"

    def __init__(self, path: str, problem: str = "has no thesaurus or clusters yet", remedy: str = "") -> None:
        super().__init__(path, problem, remedy or "call trsm_search.augment(ix) or run `trsm-search augment DIR`")


class WriteError(TrsmError, OSError):
    """Our files could not be written. What was stored before is unchanged."""

    def __init__(self, path: str, cause: object) -> None:
        super().__init__(f"Could not write {path} ({cause}); what was stored before is unchanged.")
        self.path = path


class UnknownClusterError(TrsmError, KeyError):
    """No cluster has this id, and none has taken over its documents."""

    def __init__(self, cluster_id: object) -> None:
        super().__init__(
            f"No cluster has the id {cluster_id!r}: it is mistyped, its documents have all gone, "
            "or the clusters have been learned afresh."
        )
        self.cluster_id = cluster_id

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote it


class EditError(TrsmError, ValueError):
    """An edit to the thesaurus would have no effect, or undoes nothing."""


class ExportError(TrsmError):
    """The target could not take the index's documents without losing some."""


class ServerError(TrsmError):
    """OpenSearch refused a request, or gave no whole answer however often it was asked. `status` is as in HTTP."""

    def __init__(self, index: str, problem: str, status: int | None = None) -> None:
        super().__init__(f"The OpenSearch index {index} {problem}.")
        self.index, self.problem, self.status = index, problem, status
