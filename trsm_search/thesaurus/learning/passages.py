"""Cutting documents into passages, since all the words of a long page have little to do with each other."""

import numpy as np

from trsm_search.numerics.arrays import Array, Lists, Matrix, starts_of
from trsm_search.numerics.compiled import kernel
from trsm_search.thesaurus.learning.prose import Prose, Uses

PASSAGE_WORDS = 100  # at most; a document is cut into equal parts


def cut_passages(prose: Prose, phrases: Uses, entry_count: int, counts: Matrix) -> tuple[Lists, Array]:
    """The fresh words and phrases of each passage, with their counts; and each passage's document.

    `counts` is by document and word. A word of a field that keeps no positions joins its document's last passage.
    """
    parts = np.maximum(-(-np.diff(prose.starts) // PASSAGE_WORDS), 1)
    room = len(phrases.entries) + counts.nnz + len(prose.words)
    starts, ids, uses = np.zeros(parts.sum() + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32)
    text, bags = (prose.starts, prose.words, prose.is_fresh), Lists.from_matrix(counts)
    _cut(text, phrases.entries, phrases.firsts, bags, starts_of(parts), entry_count, starts, ids, uses)
    return Lists.of(starts, ids[: starts[-1]], uses[: starts[-1]]), np.arange(len(parts), dtype=np.int32).repeat(parts)


@kernel
def _cut(
    text: tuple[Array, Array, Array],
    phrases: Array,
    firsts: Array,
    bags: Lists,
    first_passages: Array,
    entry_count: int,
    starts: Array,
    ids: Array,
    uses: Array,
) -> None:
    (bounds, words, is_fresh), size, phrase = text, 0, 0
    places, last_documents = np.full(entry_count, -1), np.full(entry_count, -1)
    for document in range(len(bounds) - 1):
        token, length = bounds[document], bounds[document + 1] - bounds[document]
        parts = first_passages[document + 1] - first_passages[document]
        for part in range(parts):
            start, stop = size, bounds[document] + length * (part + 1) // parts
            while token < stop:
                if phrase < len(firsts) and firsts[phrase] == token:
                    entry, phrase, counts = phrases[phrase], phrase + 1, True
                else:
                    entry, token, counts = words[token], token + 1, is_fresh[token]
                last_documents[entry] = document
                if counts:
                    if places[entry] < start:
                        places[entry], ids[size], uses[size], size = size, entry, 0, size + 1
                    uses[places[entry]] += 1
            starts[first_passages[document] + part + 1] = size
        for held in range(bags.starts[document], bags.starts[document + 1]):
            if last_documents[bags.ids[held]] != document:
                ids[size], uses[size], size = bags.ids[held], bags.weights[held], size + 1
        starts[first_passages[document + 1]] = size
