"""Whether an index's model is in use and up to date, and what to do if not."""


class Status(str):
    """The word "ready", or else a state, its cause and the remedy in one line."""

    state: str  # "ready", "not augmented", "drifted", "behind", "stale fields", "damaged" or "too new"
    remedy: str

    @property
    def has_model(self) -> bool:
        """Whether there are a thesaurus and clusters to use."""
        return self.state in ("ready", "drifted", "behind", "stale fields")

    def __new__(cls, state: str, cause: str = "", remedy: str = "") -> "Status":
        status = super().__new__(cls, f"{state}: {cause}: {remedy}." if cause else state)
        status.state, status.remedy = state, remedy
        return status
