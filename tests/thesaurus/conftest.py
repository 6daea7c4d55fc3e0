"""An invented manual, with one pair of each kind in it."""

import random

import pytest
from whoosh import fields
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support
from trsm_search.analyzers import analyzer

LICENCE = "Permission is hereby granted without merchantability warranty or fitness guarantees whatsoever."
# The words of a slot keep the same company. The second slot's are also listed together, as opposites are.
SLOTS = [["folder", "directory"], ["upper", "lower"], ["colour", "color"], ["dict", "dictionary"], ["Alice", "Bob"]]
SLOTS += [[f"thing{letter}"] for letter in "abcdefghijklmn"]


def sentence(rng):
    slot = rng.randrange(len(SLOTS))
    before, after = (" ".join(f"{side}{slot}x{rng.randrange(12)}" for side in sides) for sides in ("pq", "rs"))
    return f"{before} {rng.choice(SLOTS[slot])} {after}."


def pages():
    rng = random.Random(0)
    texts = [" ".join(sentence(rng) for _ in range(20)) for _ in range(120)]
    for number in range(0, 120, 10):
        texts[number] += f" Use upper or lower n{number}. Boot the Virtual Machine, m{number} hypervisor h{number}."
    texts[5] += " The write-ahead log (WAL) is kept."
    texts += ["Archive the WAL daily.", "Archive the write-ahead log daily.", "Archive the ahead log, write daily."]
    return [{"id": str(n), "text": f"{text}\n{LICENCE}", "owner": f"o{n % 10}"} for n, text in enumerate(texts)]


@pytest.fixture
def make():
    def made(docs=None, language="en", stored=True):
        text = fields.TEXT(analyzer(language), stored=stored)
        ix = RamStorage().create_index(fields.Schema(id=fields.ID(stored=True), text=text, owner=fields.ID))
        support.add(ix, pages() if docs is None else docs)
        return trsm_search.augment(ix, fields=["text"])

    return made


@pytest.fixture
def manual(make):
    return make()
