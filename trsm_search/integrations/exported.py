"""Which pairs an export takes, what it wrote, and what its user should know."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from trsm_search.checks import listed
from trsm_search.errors import OptionError
from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.pairs import Pairs
from trsm_search.thesaurus.relation import Kind

KINDS = list(map(str, Kind))


@dataclass
class Exported:
    count: int = 0
    unit: str = "relations"  # or "rules" or "documents"
    notes: list[str] = field(default_factory=list)

    def note_stems(self, forms: list[list[str]]) -> None:
        """Given the spellings that were found for each word."""
        if stems := forms.count([]):
            self.notes.append(f"No stored text spells {stems:,} of the words, so they are written as indexed.")


def chosen_pairs(pairs: Pairs, kinds: Iterable[str], min_strength: float) -> Array:
    """Beside `pairs.classes.ids`: whether the pair is of one of some kinds, and strong enough."""
    kinds = list(listed(kinds))
    if not kinds or not all(kind in KINDS for kind in kinds):
        raise OptionError("kinds", f"some of {', '.join(KINDS)}", kinds)
    return np.isin(pairs.kinds, list(map(KINDS.index, kinds))) & (pairs.classes.weights >= np.float32(min_strength))
