"""The warm start and the inheriting of ids, on random vectors."""

import numpy as np
import pytest

from tests.clusters.samples import planted, tree_of
from tests.clusters.test_tree import SHAPES, covers
from trsm_search.clusters import lineage
from trsm_search.clusters.continuing import continued
from trsm_search.clusters.neighbours import nearest_neighbours


def relearned(vectors, copies, old, new):
    """The tree of the vectors `old`, that of `new` after it, and the rows in each of the vectors that both hold."""
    order, before = tree_of(vectors[old], copies[old])
    rows = np.full(len(copies), -1)
    rows[old[order]] = np.cumsum(copies[old[order]]) - copies[old[order]]
    fresh = tree_of(vectors[new], copies[new])
    order, after = continued(before, rows[new], *fresh, nearest_neighbours(vectors[new], 15), copies[new])
    assert sorted(order) == list(range(len(new)))
    origins, firsts = rows[new[order]], np.cumsum(copies[new[order]]) - copies[new[order]]
    return before, after, origins[origins >= 0], firsts[origins >= 0]


@pytest.mark.parametrize("shape", list(SHAPES)[2:])
@pytest.mark.parametrize("seed", range(3))
def test_any_change_gives_a_sound_and_browsable_tree(shape, seed):
    vectors, rng = SHAPES[shape](), np.random.default_rng(seed)
    count = vectors.shape[0]
    copies, drawn = rng.integers(1, 3, count), rng.permutation(count)
    new = drawn[count * seed // 8 :]
    _, tree, _, _ = relearned(vectors, copies, drawn[: count * 3 // 4], new)
    assert tree.stop[0] == copies[new].sum() and (tree.parent < np.arange(2 * len(new) - 1)).all()
    assert covers(tree, tree.leaves) and all(covers(tree, tree.cut(k)) for k in range(1, min(len(new), 40)))
    for node in tree.browsable:
        children = tree.children(node)
        assert not len(children) if node in tree.leaves else covers(tree, children, node)
        assert len(children) <= (12 if node else 20)


@pytest.mark.parametrize("known", [150, 500])
def test_heirs_and_successors_are_those_that_sets_give(known):
    old, new, *rows = relearned(planted(600, 7)[0], np.ones(600, int), np.arange(known), np.arange(600))
    found = lineage.inherit(old, "id{}".format, lineage.NO_LINEAGE, new, *rows)

    def members(tree, own_rows, node):
        return set(np.flatnonzero((tree.start[node] <= own_rows) & (own_rows < tree.stop[node])).tolist())

    leaves = {leaf: members(new, rows[1], leaf) for leaf in new.leaves.tolist()}
    assert len(lineage.inherited_ids(found)) == (found.heirs >= 0).sum() < found.ids.size
    for node in lineage.lasting_nodes(old):
        place, had = found.ids.find(b"id%d" % node), members(old, rows[0], node)
        if (heir := found.heirs[place]) != lineage.RETIRED:
            assert len(had & members(new, rows[1], heir)) >= lineage.LEAST_KEPT * len(had)
            assert heir in new.browsable or node not in old.browsable
        else:
            expected = {leaf for leaf, has in leaves.items() if 2 * len(had & has) >= len(has) > 0}
            nodes = found.successors.at(place)[0]
            got = [leaf for leaf in leaves for each in nodes if new.start[each] <= new.start[leaf] < new.stop[each]]
            assert got and len(got) == len(set(got)) and expected <= set(got) and len(got) <= len(expected) + 1
