"""What the thesaurus finds, and what it is worth: python -m benchmarks.thesaurus DATA_DIR SETS_DIR WORDNET_DIR

Rewrites the tables in docs/results.md.
"""

import argparse
import random
import re
import tempfile
from collections import Counter
from contextlib import chdir
from pathlib import Path
from typing import Any

import networkx
import numpy as np

import trsm_search
from benchmarks import everyday, quality
from benchmarks.tables import rewrite, table
from benchmarks.wordnet import WordNet, stem
from trsm_search.analyzers import stop_words
from trsm_search.building.indexing import TEXT_FIELDS, index_files
from trsm_search.sources import read_documents, read_judgements, read_queries

SCORED = ["python", "postgres", "packages", "bbc", "scifact"]
RANKED = [*everyday.NAMES, *quality.NAMES[: quality.FIVE]]
USED, COMMON = 20, 50  # uses of a word that the collection has, and of one that is tested
SKIPPED, TESTED, SUGGESTED = 50, 600, 5  # of the commonest words; and of each one's synonyms


class Collection:
    def __init__(self, folder: Path, directory: Path) -> None:
        self.folder, documents = folder, read_documents(folder / "corpus.jsonl")
        with chdir(folder):  # so that a page's id is pages/PATH
            built = index_files(directory, "pages" if Path("pages").is_dir() else "corpus.jsonl")
        self.ix = trsm_search.augment(built.index, fields=TEXT_FIELDS)
        self.count_words(f"{document.title}. {document.text}" for document in documents)

    def count_words(self, texts: Any) -> None:
        sentences = dict.fromkeys(sentence for text in texts for sentence in re.split(r"(?<=[.!?])\s+", text.lower()))
        self.spellings = Counter(re.findall("[a-z][a-z0-9]*", " ".join(sentences)))
        self.stems, self.usual = Counter[str](), dict[str, str]()
        for word, count in self.spellings.most_common():
            self.stems[stem(word)] += count
            self.usual.setdefault(stem(word), word)

    def share_suggested(self, wanted: dict[str, set[str]]) -> float:
        """Of the common words that have a wanted word in the collection: those with one among their first synonyms."""
        common = [word for word, count in self.stems.most_common()[SKIPPED:] if count >= COMMON and len(word) > 2]
        tested = [word for word in common if any(self.stems[other] >= USED for other in wanted[word])][:TESTED]
        found = (self.ix.thesaurus.synonyms(self.usual[word])[:SUGGESTED] for word in tested)
        return np.mean(
            [any(stem(s) in wanted[word] for s, _ in each) for word, each in zip(tested, found, strict=True)]
        )

    def share_with_class(self) -> float:
        words = [self.usual[word] for word, _ in self.stems.most_common() if self.usual[word] not in stop_words()]
        return np.mean([bool(self.ix.thesaurus.related(word)) for word in [w for w in words if len(w) > 2][:500]])

    def swapped(self, queries: dict[str, str], wordnet: WordNet) -> dict[str, str]:
        """The queries in which a word can be swapped for a synonym of its usual sense, with one such word swapped."""
        found, chance = {}, random.Random(0)
        for name, text in queries.items():
            words = [word for word in re.findall(r"\b[a-z]+\b", text.lower()) if word not in stop_words()]
            used = ((word, other) for word in words for other in sorted(wordnet.usual.get(word, ())))
            swaps = [(a, b) for a, b in used if self.spellings[b] >= USED and stem(b) not in map(stem, words)]
            if swaps := [(word, other) for word, other in swaps if other not in stop_words()]:
                word, other = chance.choice(swaps)
                found[name] = re.sub(rf"(?i)\b{word}\b", other, text)
        return found

    def worth(self, wordnet: WordNet) -> list[float]:
        """nDCG@10 with the thesaurus and with none: for the judged queries, and for those with a word swapped."""
        judgements, queries = read_judgements(self.folder / "qrels.tsv"), read_queries(self.folder / "queries.jsonl")
        queries = {name: text for name, text in queries.items() if name in judgements}

        def scores() -> list[float]:
            judged = ((each, {name: judgements[name] for name in each}) for each in (queries, swapped))
            return [
                trsm_search.evaluate(self.ix, *each, systems={"": {}}, depth=10).summary[""]["nDCG@10"]
                for each in judged
            ]

        swapped = self.swapped(queries, wordnet)
        with_it, self.ix = scores(), trsm_search.augment(self.ix, thesaurus=networkx.Graph(), fresh=True)
        return [*np.column_stack([with_it, scores()]).ravel(), len(swapped)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "sets", "wordnet"):
        parser.add_argument(name, type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    wordnet, shares, worth = WordNet(arguments.wordnet), {}, {}
    for name in dict.fromkeys(SCORED + RANKED):
        with tempfile.TemporaryDirectory() as scratch:
            each = Collection((arguments.sets if name in everyday.NAMES else arguments.data) / name, Path(scratch))
            if name in SCORED:
                shares[name] = (
                    *map(each.share_suggested, (wordnet.synonyms, wordnet.opposites)),
                    each.share_with_class(),
                )
            if name in RANKED:
                worth[name] = each.worth(wordnet)
    rows = zip(
        ["a synonym found", "an opposite offered", "has a class"], np.transpose(list(shares.values())), strict=True
    )
    rows = [[name, f"{row.mean():.1%}", *(f"{share:.0%}" for share in row)] for name, row in rows]
    rewrite("synonyms", table(["", "mean", *SCORED], rows))
    scores = np.array([worth[name] for name in RANKED])
    rows = []
    for name, (with_it, without) in {"as judged": scores.T[:2], "a word swapped": scores.T[2:4]}.items():
        cells = (f"{a:.3f} / {b:.3f}".replace("0.", ".") for a, b in zip(with_it, without, strict=True))
        rows.append([name, f"{np.mean(with_it / without) - 1:+.1%}", *cells])
    rows.append(["queries swapped", "", *scores[:, 4].astype(int)])
    rewrite("worth", table(["", "mean gain", *RANKED], rows))


if __name__ == "__main__":
    main()
