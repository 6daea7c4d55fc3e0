"""Synonyms and opposites from WordNet 3 (Princeton University). It is used only to score, never to learn."""

from collections import defaultdict
from pathlib import Path

import Stemmer

stem = Stemmer.Stemmer("english").stemWord


class WordNet:
    """Nouns, verbs and adjectives, from a folder of the database's files. Debian's wordnet-base has one."""

    def __init__(self, folder: Path) -> None:
        self.synonyms, self.opposites = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)  # of stems
        self.usual = defaultdict[str, set[str]](set)  # by word: the words of its commonest sense in each part of speech
        for part in ("noun", "verb", "adj"):
            records = {row[0]: row for row in _rows(folder / f"data.{part}")}
            senses = {key: [word.lower().partition("(")[0] for word in _words(row)] for key, row in records.items()}
            for key, row in records.items():
                stems = list(map(stem, senses[key]))
                for word in stems:
                    self.synonyms[word].update(other for other in stems if other != word)
                for at in (at for at, symbol in enumerate(row) if symbol == "!"):
                    own, other = divmod(int(row[at + 3], 16), 256)
                    self.opposites[stems[own - 1]].add(stem(senses[row[at + 1]][other - 1]))
            for row in _rows(folder / f"index.{part}"):
                self.usual[row[0]].update(senses[row[-int(row[2])]])


def _rows(path: Path) -> list[list[str]]:
    """Each record's fields, up to its gloss. The licence's lines start with a space."""
    return [line.partition("|")[0].split() for line in path.read_text("latin-1").splitlines() if line[0] != " "]


def _words(row: list[str]) -> list[str]:
    return row[4::2][: int(row[3], 16)]
