import re
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trsm_search.corpus.excerpts import Piece
from trsm_search.corpus.passages import Passage
from trsm_search.sources.outlines import Heading
from trsm_search.web.layout import treemap
from trsm_search.web.texts import laid_out


def test_the_squarified_example_worked_by_hand():
    # In a picture 6 by 4: a column of the two sixes, and then a row of the four and the three.
    boxes = treemap([6, 6, 4, 3, 2, 2, 1], 1.5)
    assert boxes[:2] == [pytest.approx((0, 0, 50, 50)), pytest.approx((0, 50, 50, 50))]
    assert boxes[2] == pytest.approx((50, 0, 50 * 4 / 7, 100 * 7 / 12))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 10**6), max_size=30), st.floats(0.01, 100))
def test_boxes_have_their_areas_and_fill_the_picture(sizes, shape):
    sizes.sort(reverse=True)
    boxes = treemap(sizes, shape)
    assert [box.width * box.height for box in boxes] == pytest.approx([10**4 * size / sum(sizes) for size in sizes])
    assert all(box.x + box.width < 100.001 and box.y + box.height < 100.001 for box in boxes)
    for a, b in combinations(boxes, 2):
        assert b.x > a.x + a.width - 0.001 or b.y > a.y + a.height - 0.001


@settings(derandomize=True, deadline=None)
@given(st.text("ab .\n", min_size=1), st.data())
def test_a_text_in_blocks_loses_no_character_and_no_mark(text, data):
    places = sorted(data.draw(st.lists(st.integers(0, len(text)), min_size=2, max_size=8)))
    headings = [Heading(start, stop, 2, None) for start, stop in zip(places[::2], places[1::2], strict=False)]
    start, stop = sorted(data.draw(st.tuples(*[st.integers(0, len(text))] * 2)))

    def mark(text):
        return [Piece(part, "typed" if "a" in part else "") for part in re.split("(a+)", text) if part]

    blocks = laid_out(text, headings, Passage(text[start:stop], None, None, start, stop), mark).blocks
    shown = [(letter, kind) for block in blocks for part, kind in block.pieces for letter in part if letter.strip()]
    assert shown == [(letter, "typed" if letter == "a" else "") for letter in text if letter.strip()]
    assert sum(block.is_target for block in blocks) == any(block.is_passage for block in blocks)
