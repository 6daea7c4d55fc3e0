"""Documents as running text: each token's place, its spelling, and whether it is in a title or a heading."""

import zlib
from typing import NamedTuple

import numpy as np

from trsm_search.corpus.gaps import Gaps
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Array, Lists, frozen, mixed, starts_of

# A role is one of these, plus its number of tokens. A defined term is a heading, and ordinary text has 0.
HEADING, TITLE = 64, 128
LONGEST_ROLE = 63
FIELD_GAP = 100  # places between two fields, so that no window reaches from one into the next


class Text(NamedTuple):
    """The tokens of some documents, in order. A form is a term in one of its spellings."""

    starts: Array  # int64, by document
    places: Array  # int32, by token: the search engine's position, counted on through the fields
    forms: Array  # int32, by token
    roles: Array  # uint8, by token
    terms: Vocabulary  # by form, in no order
    spellings: Vocabulary  # by form; empty where no text is stored
    gaps: Gaps | None = None  # only in a text that has just been read

    def take(self, documents: Array) -> "Text":
        """Some documents, with no trace of the others' forms."""
        tokens = Lists(self.starts, self.forms, self.roles).entries(documents)
        forms = self.forms[tokens]
        is_used = np.bincount(forms, minlength=self.terms.size) > 0
        return Text(
            starts_of(np.diff(self.starts)[documents]),
            self.places[tokens],
            (is_used.cumsum(dtype=np.int32) - 1)[forms],
            self.roles[tokens],
            self.terms.where(is_used),
            self.spellings.where(is_used),
            self.gaps and self.gaps.take(tokens),
        )

    def hashes(self) -> Array:
        """By document: 64 bits that tell it from one with the same words in another order, spelling or setting."""
        pairs = zip(self.terms.terms(), self.spellings.terms(), strict=True)
        by_form = np.array([zlib.crc32(spelling, zlib.crc32(term)) for term, spelling in pairs], np.uint64)
        tokens = by_form[self.forms] << np.uint64(32)
        tokens |= self.places.view(np.uint32) << np.uint32(8) | self.roles
        if self.gaps:
            mixed(tokens)
            tokens += self.gaps.fillers
            tokens ^= self.gaps.marks
        sums = np.zeros(len(tokens) + 1, np.uint64)
        np.cumsum(mixed(tokens), out=sums[1:])
        return np.diff(sums[self.starts])


def joined_texts(parts: list[Text]) -> Text:
    if len(parts) == 1:
        return parts[0]
    parts = parts or [NO_TEXT]
    firsts = starts_of(np.array([part.terms.size for part in parts])).tolist()
    gaps = [part.gaps for part in parts if part.gaps]
    return Text(
        starts_of(np.concatenate([np.diff(part.starts) for part in parts])),
        np.concatenate([part.places for part in parts]),
        np.concatenate([part.forms + first for part, first in zip(parts, firsts, strict=False)]),
        np.concatenate([part.roles for part in parts]),
        Vocabulary.of([term for part in parts for term in part.terms.terms()]),
        Vocabulary.of([spelling for part in parts for spelling in part.spellings.terms()]),
        Gaps(*map(np.concatenate, zip(*gaps, strict=True))) if len(gaps) == len(parts) else None,
    )


_NONE = frozen((), np.int32)
NO_TEXT = Text(frozen([0], np.int64), _NONE, _NONE, frozen((), np.uint8), Vocabulary.of([]), Vocabulary.of([]))
