"""Erasing deleted documents' words from the config, where each cluster's name is kept with that cluster's words."""

from collections.abc import Callable

from trsm_search.reading.analysis import Analysis
from trsm_search.storage.config import ConfigFile, Document

HasTerm = Callable[[bytes], bool]


def forget_words(file: ConfigFile, chains: list[Analysis], had: HasTerm, has: HasTerm) -> None:
    """Blank the words that the index had and no longer has. Their weights stay, so the rest count for no more."""

    def is_gone(word: object) -> bool:
        terms = [str(word).encode(errors="replace"), *(term for chain in chains for term in chain.terms(str(word)))]
        return bool(word) and any(map(had, terms)) and not any(map(has, terms))

    def listed(entry: Document) -> list[object]:
        return entry["words"] if isinstance(entry.get("words"), list) else []

    def blank(document: Document) -> None:
        for words in map(listed, document["clusters"]):
            for place in [place for place, word in enumerate(words) if is_gone(word)]:
                words[place] = ""

    if any(is_gone(word) for entry in file.load().clusters for word in listed(entry)):
        file.edit(blank)
