"""The steps of learning the relation, in order."""

import numpy as np

from trsm_search.corpus.text import NO_TEXT, Text
from trsm_search.corpus.vocabulary import Vocabulary
from trsm_search.numerics.arrays import Matrix, frozen
from trsm_search.thesaurus.learning.acronyms import find_definitions
from trsm_search.thesaurus.learning.cooccurrence import TopicalPairs, chosen_theta, find_topics
from trsm_search.thesaurus.learning.entries import Entries
from trsm_search.thesaurus.learning.passages import cut_passages
from trsm_search.thesaurus.learning.phrases import find_phrases, noun_shares, phrase_uses
from trsm_search.thesaurus.learning.prose import Prose
from trsm_search.thesaurus.learning.substitutes import find_substitutes
from trsm_search.thesaurus.relation import Passages, Relation


def learn_relation(counts: Matrix, terms: list[bytes], text: Text | None, theta: int | None = None) -> Relation:
    """From distinct documents, as counts by word and as text. The relation names documents by their numbers here."""
    prose = Prose(text or NO_TEXT._replace(starts=np.zeros(counts.shape[0] + 1, np.int64)), terms)
    definitions = find_definitions(prose)
    entries = Entries(prose, {*find_phrases(prose), *(long for _, long in definitions if len(long) > 1)})
    phrases = phrase_uses(prose, entries.phrases)

    passages, documents = cut_passages(prose, phrases, entries.count, counts)
    theta = chosen_theta(theta, passages.size)
    classes, holders = find_topics(passages, entries.count, theta, entries.overlap)
    del passages
    substitutes = find_substitutes(prose, entries, phrases, TopicalPairs(classes, holders, documents), definitions)

    fresh_shares = (prose.counts + 1) / (prose.count(slice(None)) + 1)
    return Relation(
        classes,
        theta,
        Vocabulary.of(entries.terms[len(terms) :]),
        substitutes,
        Passages(holders.starts, holders.ids, documents),
        frozen(noun_shares(prose) * fresh_shares, np.float32),
    )
