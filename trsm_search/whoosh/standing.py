"""What the model knows of a word or phrase, which is what explains why it has no related words."""

from typing import Any, NamedTuple

import numpy as np

from trsm_search.corpus.vocabulary import UNKNOWN


class Standing(NamedTuple):
    is_searched: bool  # False if the analyzer leaves nothing of it
    documents: int  # the live ones that hold it
    learned_from: int  # those of them that the model learned from
    is_loose: bool  # whether it is several words that were not learned as a phrase


def standing_of(searcher: Any, word: str) -> Standing:
    relation = searcher.view.engine().relation
    corpus, tolerance, entries = relation.corpus, relation.tolerance, relation.meanings(word)
    rows = np.unique(np.concatenate([np.zeros(0, np.int32), *(corpus.holders(*entry) for entry in entries)]))
    rows = rows[corpus.snapshot.live[rows]]
    learned_from = np.count_nonzero(tolerance.readable[rows[rows < corpus.snapshot.base_rows]])
    is_loose = all(len(entry) > 1 and tolerance.learned.number(entry) == UNKNOWN for entry in entries)
    return Standing(bool(entries), len(rows), int(learned_from), bool(entries) and is_loose)
