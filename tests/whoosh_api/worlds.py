"""Random schemas, histories and query trees, and a plain evaluator to check searches against."""

import random

from whoosh import analysis, fields, query
from whoosh.filedb.filestore import RamStorage

import trsm_search
from tests import support

WORDS = sorted({word for words in support.TOPICS.values() for word in words.split()} | set(support.COMMON))


class World:
    """An index that was augmented part of the way through a history of commits."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        analyzer = rng.choice([analysis.StemmingAnalyzer, analysis.StandardAnalyzer])()
        schema = fields.Schema(
            id=fields.ID(stored=True, unique=True),
            title=fields.TEXT(analyzer=analyzer, stored=rng.random() < 0.5, field_boost=rng.choice([1.0, 2.5])),
            body=fields.TEXT(analyzer=analyzer, stored=rng.random() < 0.5, chars=rng.random() < 0.3),
            topic=fields.KEYWORD(stored=True, scorable=rng.random() < 0.5, sortable=True),
            owner=fields.TEXT(stored=True),
            year=fields.NUMERIC(stored=True, sortable=True),
        )
        self.plain = RamStorage().create_index(schema)
        self.modelled = rng.choice([["title", "body"], ["body"], ["body", "title"]])
        self._known, self._batches = [], 0
        self._commit(rng.randint(60, 120))
        for _ in range(rng.randint(0, 2)):
            self._commit(rng.randint(1, 30))
        self.ix = trsm_search.augment(self.plain, fields=self.modelled, strict=True)
        for _ in range(rng.randint(0, 4)):
            self._commit(rng.randint(0, 20))
            if rng.random() < 0.3:
                self.ix.update()
        self._analyzer = analyzer

    def _commit(self, count):
        rng, writer = self.rng, self.plain.writer()
        self._batches += 1
        for name in rng.sample(self._known, min(len(self._known), rng.choice([0, 2, 15]))):
            writer.delete_by_term("id", name)
        for doc in support.documents(count, seed=rng.randrange(10**6)):
            if rng.random() < 0.1:
                del doc["title"]
            if rng.random() < 0.1:
                doc["_boost"] = 1.5
            if rng.random() < 0.05:
                doc |= {"title": "kidney report", "body": "renal failure study"}
            self._known.append(doc["id"])
            writer.add_document(**doc)
        writer.commit(optimize=rng.random() < 0.2)

    def stem(self, word):
        return next(token.text for token in self._analyzer(word))

    def word(self):
        topic = self.rng.choice([support.TOPICS["kidney"].split(), support.TOPICS["heart"].split(), WORDS, ["xyzzy"]])
        return self.stem(self.rng.choice(topic))

    def leaf(self):
        rng = self.rng
        field, boost = rng.choice(["title", "body", "body"]), rng.choice([1.0, 1.0, 0.5, 3.0])
        return rng.choices(
            [
                query.Term(field, self.word(), boost=boost),
                query.Term("owner", rng.choice(["alice", "bob"])),
                query.Term("topic", rng.choice(list(support.TOPICS)), boost=boost),
                query.Phrase("body", [self.word() for _ in range(rng.randint(2, 3))], rng.randint(1, 4), boost),
                query.Prefix(field, self.word()[: rng.randint(1, 3)]),
                query.Wildcard(field, "*" + self.word()[1:3] + "*", boost=boost),
                query.FuzzyTerm(field, self.word() + "x"),
                query.TermRange(field, "c", "e"),
                query.NumericRange("year", 2002, rng.randint(2002, 2009)),
                query.Every(rng.choice([None, "title"]), boost=boost),
                query.Term("nowhere", "kidney"),
                query.NullQuery,
            ],
            weights=[30, 3, 2, 4, 2, 1, 1, 1, 2, 1, 0.3, 0.3],
        )[0]

    def tree(self, depth=3):
        rng = self.rng
        if depth == 0 or rng.random() < 0.2:
            return self.leaf()
        kind = rng.choices(range(10), weights=[6, 8, 1, 1, 1, 1, 1, 1, 1, 1])[0]
        parts = [self.tree(depth - 1) for _ in range(rng.randint(2, 3))]
        boost = rng.choice([1.0, 1.0, 2.0])
        return [
            query.And(parts[:2], boost=boost),
            query.Or(parts, boost=boost),
            query.And([parts[0], query.Not(parts[1])]),
            query.AndNot(*parts[:2]),
            query.AndMaybe(*parts[:2]),
            query.Require(*parts[:2]),
            query.DisjunctionMax(parts, boost=boost),
            query.Or(parts, minmatch=2),
            trsm_search.Exact(parts[0]),
            query.ConstantScoreQuery(parts[0], 0.7),
        ][kind]


def scores(searcher, q):
    """docnum -> score. Stock Whoosh scores each leaf; they are combined here as its documentation says."""
    if q.is_leaf():
        return {docnum: score for score, docnum in searcher.search(q, limit=None).top_n}
    parts = [scores(searcher, child) for child in q.children()]
    first, every = parts[0], set().union(*parts)
    match type(q):
        case query.And:
            return {d: q.boost * sum(part[d] for part in parts) for d in every if all(d in part for part in parts)}
        case query.Or:
            enough = [d for d in every if sum(d in part for part in parts) >= q.minmatch]
            return {d: q.boost * sum(part.get(d, 0) for part in parts) for d in enough}
        case query.DisjunctionMax:
            return {d: q.boost * max(part.get(d, 0) for part in parts) for d in every}
        case query.Not:
            return {d: 1.0 for d in searcher.reader().all_doc_ids() if d not in first}
        case query.AndNot:
            return {d: score for d, score in first.items() if d not in parts[1]}
        case query.AndMaybe:
            return {d: score + parts[1].get(d, 0) for d, score in first.items()}
        case query.Require:
            return {d: score for d, score in first.items() if d in parts[1]}
        case query.ConstantScoreQuery:
            return dict.fromkeys(first, q.score)
    assert type(q) is trsm_search.Exact
    return first


def relaxed(world, q):
    """The query with each bare word replaced by that word or one of its members."""
    if type(q) is query.Term and q.fieldname in world.modelled:
        shown = " ".join(world.ix.thesaurus.tolerance_class(q.text)).split()
        members = [*map(world.stem, shown), *shown]  # stems are shown where no text is stored
        return query.Or([q, *(query.Term(q.fieldname, member) for member in members)])
    if type(q) in (query.AndNot, query.Require):
        return type(q)(relaxed(world, q.a), q.b)
    if type(q) is query.Or:
        return query.Or([relaxed(world, part) for part in q], minmatch=q.minmatch)
    if type(q) in (query.And, query.DisjunctionMax, query.AndMaybe):
        return q.apply(lambda part: relaxed(world, part))
    return q
