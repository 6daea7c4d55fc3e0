"""The fragments that Whoosh's ContextFragmenter would cut from a text, without analysing all of the text again."""

from typing import Any

import numpy as np
from whoosh import analysis, highlight

from trsm_search.numerics.arrays import Array
from trsm_search.numerics.compiled import kernel
from trsm_search.whoosh.analysis import FieldAnalyzer
from trsm_search.whoosh.chunks import tokens_in

READ_PAST_LIMIT = 200  # characters; Whoosh ends its last fragment with the first token past its limit


def best_fragments(analyzer: FieldAnalyzer, fragmenter: Any, text: str, words: set[str], count: int) -> Any:
    """The `count` fragments with most matches times different words, the earliest among equals.

    None where only Whoosh can tell: for an analyzer that reads across spaces, a very long text, or matches that touch.
    """
    limit = fragmenter.charlimit or len(text)
    end = text.find(" ", limit + READ_PAST_LIMIT)
    tokens = tokens_in(analyzer, text[:end] if end >= 0 else text) if analyzer.is_chunkwise else None
    if tokens is None or (end >= 0 and tokens[-1:, 1].sum() <= limit):
        return None
    by_hash = {hash(word): word for word in words}
    hashes = np.array(sorted(by_hash), np.int64)
    matches, cuts, touch = _cut(tokens, hashes, float(fragmenter.maxchars), float(fragmenter.surround), int(limit))
    if touch:
        return None
    fragments = []
    for _, start, stop, first, last in sorted(cuts.tolist())[:count]:
        marked = [
            analysis.Token(text=by_hash[key], startchar=left, endchar=right, boost=1.0, matched=True)
            for left, right, key in matches[first:last].tolist()
        ]
        fragments.append(highlight.Fragment(text, marked, start, stop))
    return fragments


@kernel
def _cut(tokens: Array, hashes: Array, longest: float, surround: float, limit: int) -> tuple[Array, Array, bool]:
    """ContextFragmenter.fragment_tokens, step for step. It measures a fragment by its tokens, without the gaps.

    Returns each match as (start, stop, hash); each fragment as (minus its merit, start, stop, first match, last match);
    and whether two matches touch.
    """
    matches, cuts = np.empty((len(tokens), 3), np.int64), np.empty((len(tokens), 5), np.int64)
    leads, oldest, newest = np.empty(len(tokens), np.int64), 0, 0  # a queue of where the tokens before a match start
    seen_in = np.full(len(hashes), -1)  # for each word, the last fragment that had it
    found = made = first = size = different = start = stop = 0
    countdown, matched_to, touch = -1.0, -1, False
    for token in range(len(tokens)):
        left, stop, key = tokens[token, 0], tokens[token, 1], tokens[token, 2]
        length, word = stop - left, np.searchsorted(hashes, key)
        is_match = word < len(hashes) and hashes[word] == key
        if is_match:
            touch, matched_to = touch or left == matched_to, stop
        if stop > limit:
            break
        if countdown < 0 and not is_match:
            leads[newest] = left
            newest += 1
            while oldest < newest and stop - leads[oldest] > surround:
                oldest += 1
        elif size + length > longest:
            countdown = 0.0
        elif is_match:
            countdown = surround
            if found == first:
                start, countdown = (leads[oldest], surround) if oldest < newest else (left, 2 * surround)
            matches[found] = left, stop, key
            found, different, seen_in[word] = found + 1, different + (seen_in[word] != made), made
        if countdown >= 0:
            size, countdown = size + length, countdown - length
            if countdown <= 0:
                cuts[made] = (first - found) * different, start, stop, first, found
                made, first, oldest, size, different = made + 1, found, newest, 0, 0
    if found > first:
        cuts[made] = (first - found) * different, start, stop, first, found
        made += 1
    return matches[:found], cuts[:made], touch
