"""From stems back to words, read from the stored text of documents that hold them.

Nothing is kept on disk, so a spelling that only a deleted or hidden document has can never be shown.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from trsm_search.corpus.corpus import Corpus
from trsm_search.corpus.source import Analyzer, Entry
from trsm_search.corpus.vocabulary import UNKNOWN
from trsm_search.numerics.arrays import Array

DOCUMENTS_ASKED = 5
LONG_DOCUMENT = 5000  # different words; even loading its text is slow, so it is asked only if no other is
PART_CHARACTERS = 20_000


class Spelling(NamedTuple):
    usual: str
    forms: list[str]  # every one that was seen; none if no stored text holds the term


def spellings_for(corpus: Corpus, terms: Iterable[bytes], readable: Callable[[Array], Array]) -> dict[bytes, Spelling]:
    """How each term is spelled in a few of its own documents, among the rows that `readable` marks.

    Where no text is stored, a term stands for itself.
    """
    counts: dict[bytes, Counter[str]] = {term: Counter() for term in terms}
    wanted: dict[int, dict[str, list[bytes]]] = defaultdict(dict)  # by row and field
    for term in counts:
        for field in corpus.stored_names:
            rows = corpus.rows_holding(field, term)
            rows = rows[readable(rows)]
            asked = rows[:: max(1, len(rows) // DOCUMENTS_ASKED)][:DOCUMENTS_ASKED].tolist()
            for row in [row for row in asked if not _is_long(corpus, row)] or asked[:1]:
                wanted[row].setdefault(field, []).append(term)
    for row, by_field in wanted.items():
        values = corpus.stored_fields(row)
        for field, its_terms in by_field.items():
            if isinstance(values.get(field), str):
                found = _spellings_in(analyzer := corpus.source.analyzer(field), values[field], its_terms)
                for term, word in {(term, as_shown(analyzer, word, (term,))) for term, word in found}:
                    counts[term][word] += 1
    return {
        term: Spelling(usual_spelling(seen) or term.decode(errors="replace"), sorted(seen))
        for term, seen in counts.items()
    }


def as_shown(analyzer: Analyzer, text: str, entry: Entry) -> str:
    """In lower case, unless that would lose a word: SQL's WHERE is a term, and "where" is a stop word."""
    lowered = folded(text, b"".join(entry))
    return text if lowered != text and len(analyzer.terms(lowered)) < len(entry) else lowered


def _is_long(corpus: Corpus, row: int) -> bool:
    return bool(corpus.collection.field_count) and len(corpus.collection.bags.vector(row)[0]) > LONG_DOCUMENT


def _spellings_in(analyzer: Analyzer, text: str, terms: list[bytes]) -> set[tuple[bytes, str]]:
    """A long text is read in parts, and only until each term has been met.

    A word nearly always begins as its term does, so the parts that have such a beginning are read first.
    """
    if len(text) <= PART_CHARACTERS:
        return analyzer.spellings(text, terms)
    found, missing, unlikely = set[tuple[bytes, str]](), set(terms), list[str]()

    def likeliest_first() -> Iterator[str]:
        for part in parts_of(text, PART_CHARACTERS):
            lowered = part.lower()
            if any(term.decode(errors="ignore").lower()[:-1] in lowered for term in missing):
                yield part
            else:
                unlikely.append(part)
        yield from unlikely

    for part in likeliest_first():
        found |= analyzer.spellings(part, list(missing))
        missing -= {term for term, _ in found}
        if not missing:
            break
    return found


def parts_of(text: str, length: int) -> Iterator[str]:
    """Parts of a text that are at most so long. Each ends at a space, if it has one."""
    start = 0
    while start < len(text):
        stop = start + length
        if stop < len(text):
            stop = max(text.rfind(" ", start, stop), text.rfind("\n", start, stop)) + 1 or stop
        yield text[start:stop]
        start = stop


def entry_for(corpus: Corpus, text: str) -> Entry:
    """The terms that a user most likely means by a word or phrase; none for a stop word."""
    return next(iter(meanings_of(corpus, text)), ())


def meanings_of(corpus: Corpus, text: str) -> list[Entry]:
    """What a word or phrase is under each analyzer, those that the index has first.

    A stem that we showed for want of stored text stands for itself, since stemming it again may change it.
    """
    find, analysed = corpus.collection.find, list(filter(None, dict.fromkeys(corpus.entries(text))))
    known = [entry for entry in analysed if UNKNOWN not in map(find, entry)]
    stem = stem_shown_as(corpus, text)
    if stem and stem not in known and not any(len(entry) == 1 and _is_stored(corpus, entry[0]) for entry in known):
        return [stem]
    # A term copied from a parsed query or from the index's lexicon may not survive a second stemming either.
    literal = text.encode(errors="replace")
    return known or ([(literal,)] if analysed and find(literal) != UNKNOWN else analysed)


def stem_shown_as(corpus: Corpus, text: str) -> Entry:
    """The text as it stands, if it is a term that the index has only in fields that are not stored."""
    term = text.encode(errors="replace")
    is_unstored = len(corpus.stored_names) < len(corpus.fields) and not _is_stored(corpus, term)
    return (term,) if is_unstored and corpus.collection.find(term) != UNKNOWN else ()


def _is_stored(corpus: Corpus, term: bytes) -> bool:
    return any(len(corpus.rows_holding(field, term)) for field in corpus.stored_names)


def folded(word: str, term: bytes) -> str:
    """A word in lower case, unless the index keeps the capitals of its term."""
    return word.lower() if term == term.lower() else word


def usual_spelling(spellings: Counter[str]) -> str | None:
    """The shortest of the common spellings: "kidney", though "kidneys" may be a little more frequent."""
    common = [word for word, count in spellings.items() if 3 * count >= max(spellings.values())]
    return min(common, key=lambda word: (len(word), -spellings[word], word), default=None)
