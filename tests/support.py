"""Small real indexes for tests. The corpus is invented: six topics, each with its own words."""

import random

from whoosh import analysis, fields, index
from whoosh.filedb.filestore import RamStorage

TOPICS = {
    "kidney": "kidney renal nephrectomy dialysis urine failure transplant nephron bladder creatinine",
    "heart": "heart cardiac artery valve pulse failure ventricle aorta infarction rhythm",
    "car": "car automobile engine wheel driver brake highway garage petrol clutch",
    "music": "music choir melody singer concert harmony orchestra rhythm rehearsal soprano",
    "space": "planet orbit telescope galaxy comet astronomer rocket satellite nebula engine",
    "cooking": "recipe oven flour butter dough pastry baking sugar yeast kitchen",
}
TREC_NAMES = {"nDCG@10": "ndcg_cut_10", "MAP": "map", "P@10": "P_10", "R@100": "recall_100", "MRR": "recip_rank"}
COMMON = ["report", "study", "people", "today", "result", "general", "number", "small", "large", "early"]


def documents(count=240, seed=0):
    """Each has `id`, `title`, `body`, `topic`, `owner` (alice, bob or carol) and `year`."""
    rng = random.Random(seed)
    made = []
    for number in range(count):
        topic = list(TOPICS)[number % len(TOPICS)]
        words = TOPICS[topic].split()
        body = rng.choices(words, k=rng.randint(4, 9)) + rng.choices(COMMON, k=rng.randint(2, 8))
        rng.shuffle(body)
        made.append(
            {
                "id": f"{topic}-{seed}-{number}",
                "title": " ".join(rng.sample(words, 2)),
                "body": " ".join(body),
                "topic": topic,
                "owner": rng.choice(["alice", "bob", "carol"]),
                "year": rng.randint(2000, 2009),
            }
        )
    return made


def schema(stored=True):
    stemming = analysis.StemmingAnalyzer()
    return fields.Schema(
        id=fields.ID(stored=True, unique=True),
        title=fields.TEXT(analyzer=stemming, stored=stored),
        body=fields.TEXT(analyzer=stemming, stored=stored),
        topic=fields.ID(stored=True, sortable=True),
        owner=fields.TEXT(stored=True),
        year=fields.NUMERIC(stored=True, sortable=True),
    )


def whoosh_index(directory=None, docs=None, **options):
    """A plain Whoosh index of `docs`, in a directory or else in memory."""
    if directory is None:
        ix = RamStorage().create_index(schema(**options))
    else:
        directory.mkdir(parents=True, exist_ok=True)
        ix = index.create_in(str(directory), schema(**options))
    add(ix, documents() if docs is None else docs)
    return ix


def add(ix, docs, **commit):
    writer = ix.writer()
    for doc in docs:
        writer.add_document(**doc)
    writer.commit(**commit)


def ids(results):
    return [hit["id"] for hit in results]


def rounded(top_n):
    return [(round(score, 9), docnum) for score, docnum in top_n]
