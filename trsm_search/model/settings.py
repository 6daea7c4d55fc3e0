"""What people decide, as against what is learned."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

from trsm_search.checks import is_count, is_share
from trsm_search.clusters.names import Name
from trsm_search.errors import OptionError
from trsm_search.thesaurus.edits import WrittenEdits

PRESETS = ("default", "paper")
SIMILARITIES = ("cosine", "dice", "jaccard")


@dataclass(frozen=True)
class Settings:
    """None leaves the choice to the data."""

    fields: list[str] | None = None
    preset: str = "default"
    theta: int | None = None
    prefix: str = ""
    learn_from: str | None = None  # a query, as the adapter writes it
    given_thesaurus: bool = False
    relearn: bool = True  # whether a model that has drifted is relearned unasked
    sigma: float = 0.1  # this and `similarity` are for the paper preset
    similarity: str = "cosine"

    def __post_init__(self) -> None:
        names = self.fields
        if names is not None and not (isinstance(names, list) and names and all(isinstance(n, str) for n in names)):
            raise OptionError("fields", "a list of one field name or more", names)
        if self.preset not in PRESETS:
            raise OptionError("preset", " or ".join(PRESETS), self.preset)
        if self.theta is not None and not is_count(self.theta):
            raise OptionError("theta", "a whole number, 1 or more", self.theta)
        if not isinstance(self.prefix, str) or not f"{self.prefix}x".isidentifier() or self.prefix.startswith("_"):
            raise OptionError("prefix", "letters, digits and underscores, starting with a letter", self.prefix)
        if not isinstance(self.learn_from, str | None):
            raise OptionError("learn_from", "a query", self.learn_from)
        if not isinstance(self.relearn, bool):
            raise OptionError("relearn", "True or False", self.relearn)
        if not is_share(self.sigma):
            raise OptionError("sigma", "a number from 0 to 1", self.sigma)
        if self.similarity not in SIMILARITIES:
            raise OptionError("similarity", "cosine, dice or jaccard", self.similarity)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Settings":
        known = [each.name for each in fields(cls)]
        for name in record.keys() - known:
            raise OptionError("A setting", "one of " + ", ".join(known), name)
        return cls(**record)

    def record(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        defaults = asdict(Settings())
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}


@dataclass(frozen=True, eq=False)
class Config:
    settings: dict[str, Any] | None = None  # None until the index has been augmented with this config
    edits: WrittenEdits = field(default_factory=WrittenEdits)
    names: list[Name] = field(default_factory=list)
