"""Pairs of words that are spelled so alike that they may be one word. Only their use can confirm that."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations

from trsm_search.analyzers import stop_words
from trsm_search.corpus.affixes import shared_start
from trsm_search.numerics.arrays import Array
from trsm_search.thesaurus.learning.prose import SHORTEST, Prose

SHORTEST_CLIPPING = 3
COMMON_WORD = 10  # uses
IDENTIFIER = 0.3  # the share of its uses in which one has several capitals
LEAST_ALIKE = 3  # pairs that have the same two endings, for those to count as grammar
LEAST_PREFIXED = 10  # words that the analyzer takes a prefix from, for it to count as grammar
LONGEST_PREFIX, LONGEST_SUFFIX = 6, 3

# What differs between spellings of one word: colour, anaemia, traveller, sulphur, centre, licence, catalogue.
_SILENT = re.compile(r"(?<=\w\w[o])u(?=[rl])|[ao](?=e\w\w)|(?<=\w)(\w)(?=\1)|(?<=og)ue$")
_SOUNDS = str.maketrans("zy", "si")
_ENDINGS = {"re": "er", "ce": "se", "sk": "sc"}

Pair = tuple[int, int]  # words, the lesser first


def respellings(prose: Prose) -> Iterator[Pair]:
    """colour and color; organise and organize."""
    by_sound = defaultdict[str, set[int]](set)
    for word, spelling in prose.plain_spellings:
        sound = _SILENT.sub("", spelling).replace("ph", "f").translate(_SOUNDS)
        by_sound[sound[:-2] + _ENDINGS.get(sound[-2:], sound[-2:])].add(word)
    return (pair for words in by_sound.values() if len(words) > 1 for pair in combinations(sorted(words), 2))


def prefixed(prose: Prose) -> Iterator[Pair]:
    """masuk and memasuki: the stemmer takes such a prefix from other words, and has failed to find this one's root.

    In a language whose stemmer leaves prefixes alone, they change a word's meaning, and there are no such pairs.
    """
    spellings, terms = prose.plain_spellings, [term.decode() for term in prose.terms]
    cut = Counter(spelling[: max(spelling.find(terms[word]), 0)] for word, spelling in spellings)
    prefixes = {prefix for prefix, count in cut.items() if prefix and count >= LEAST_PREFIXED}
    # Where the root starts with the prefix's last letter, the two share it.
    prefixes |= {prefix[:-1] for prefix in prefixes if len(prefix) > 2}
    roots = {spelling: word for word, spelling in spellings if spelling == terms[word]} if prefixes else {}
    for word, spelling in spellings if prefixes else ():
        starts = [at for at in range(1, LONGEST_PREFIX + 1) if spelling[:at] in prefixes]
        parts = (spelling[at : len(spelling) - suffix] for at in starts for suffix in range(LONGEST_SUFFIX + 1))
        root = roots.get(max(filter(roots.__contains__, parts), key=len, default=""), word)
        if root != word and len(terms[root]) >= len(terms[word]) and spelling in prose.written[word][:2]:
            yield min(word, root), max(word, root)


def sharing_a_root(prose: Prose, firsts: Array, seconds: Array) -> tuple[list[Pair], list[Pair]]:
    """Among some pairs: those with endings that many pairs have, as economy and economic; and clippings, as dict."""
    whole = {spelling for word, spelling in prose.plain_spellings if prose.counts[word] >= COMMON_WORD}
    by_endings, clippings = defaultdict[tuple[str, str], list[Pair]](list), []
    for pair in zip(firsts.tolist(), seconds.tolist(), strict=True):
        short, long = sorted((prose.written[word][0] for word in pair), key=len)
        shared = shared_start(short, long)
        # A compound, such as timeout or an identifier, is another thing than its first part.
        is_compound = any(long[shared:stop] in whole for stop in range(shared + SHORTEST, len(long) + 1))
        is_compound |= long[shared:] in stop_words("en") or prose.in_capitals[list(pair)].max() > IDENTIFIER
        if long == f"{short}s":
            by_endings["", "s"].append(pair)
        elif short.isalpha() and long.isalpha() and short != long and not is_compound:
            if shared >= SHORTEST and len(short) - shared <= LONGEST_SUFFIX and shared >= len(long) / 2:
                by_endings[short[shared:], long[shared:]].append(pair)
            if shared >= SHORTEST_CLIPPING and short[shared:] in ("", "s"):
                clippings.append(pair)
    return [pair for pairs in by_endings.values() if len(pairs) >= LEAST_ALIKE for pair in pairs], clippings
