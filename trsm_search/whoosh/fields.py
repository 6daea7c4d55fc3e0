"""Which fields to model. Applications keep owners, states and checksums in TEXT fields too, and those are not prose."""

from itertools import islice
from math import sqrt
from typing import Any, NamedTuple

from whoosh import analysis, fields

from trsm_search.corpus.field_names import CLUSTER_FIELDS, is_named_for_access
from trsm_search.errors import OptionError, TrsmError
from trsm_search.model.settings import Settings
from trsm_search.whoosh.internals import declared_fields

# An attribute of the fields that we have written into an index. It is pickled with the schema, in the same commit.
WRITTEN_MARK = "trsm_cluster_field"
SAMPLED_TERMS, SAMPLED_DOCUMENTS = 200, 30
FEW_DOCUMENTS = 50  # below this, two fields of prose may well share no word
RUNNING_SHARE = 0.1  # of its terms repeated, or of its words function words, makes a field running text


def prose_fields(reader: Any) -> list[str]:
    """The fields to model: the one with the most words in common use, those that are like it, and those still empty."""
    schema = reader.schema
    names = _candidates(schema, schema.names())
    if not any(map(reader.field_length, names)):  # the text may all be in dynamic fields
        names = _candidates(schema, sorted({*names, *reader.indexed_field_names()}))
    if not names:
        raise TrsmError("The index has no field that looks like prose: name the fields to learn from with fields=.")
    samples = {name: _sample(reader, name) for name in names if reader.field_length(name)}
    main = max(
        samples,
        key=lambda name: (samples[name].term_count * (1 - samples[name].rare), reader.field_length(name)),
        default="",
    )
    return [name for name in names if name not in samples or name == main or _resembles(reader, name, main, samples)]


def relaxed_fields(reader: Any, settings: Settings, modelled: list[str]) -> list[str]:
    """The modelled fields that surely hold no permission: all, if the user named them."""
    return modelled if settings.fields else list(filter(None, [_running_text_field(reader, modelled)]))


def _running_text_field(reader: Any, modelled: list[str]) -> str | None:
    """The one field, among some that were chosen by a guess, that is surely prose and not a list of who may read.

    It has more different words than any other, and its documents repeat words or use function words, as lists do not.
    The only text field of an index needs no such evidence, since there is nothing else to search.
    """
    schema = reader.schema
    rivals = {name for name, field in schema.items() if isinstance(field, fields.TEXT | fields.NGRAM)}
    rivals = {name for name in rivals.union(modelled) if not is_named_for_access(name)}
    filled = rivals.intersection(reader.indexed_field_names()) or rivals
    if len(filled) == 1 and filled.issubset(modelled):
        return filled.pop()
    names = _candidates(schema, sorted(rivals))
    samples = {name: _sample(reader, name) for name in names if reader.field_length(name) > reader.doc_count_all()}
    main = max(samples, key=lambda name: (samples[name].term_count, reader.field_length(name)), default=None)
    if main is None or main not in modelled:
        return None
    return main if max(samples[main].repeated, _function_share(reader, main)) >= RUNNING_SHARE else None


def check_fields(schema: Any, names: list[str]) -> None:
    for name in names:
        if name not in schema:
            usable = ", ".join(other for other, field in schema.items() if _is_text(field)) or "none"
            raise OptionError("Each of fields", f"a text field of the index ({usable})", name)
        if not _is_text(schema[name]):
            raise OptionError("Each of fields", "a field of indexed words (n-grams, numbers and dates are not)", name)


def written_names(schema: Any) -> list[str]:
    """The cluster fields that `write_cluster_fields` has put into a schema."""
    return [name for name, field in declared_fields(schema).items() if getattr(field, WRITTEN_MARK, False)]


def check_prefix(schema: Any, prefix: str) -> None:
    for name in (prefix + kind for kind in CLUSTER_FIELDS):
        if name in schema.names() and name not in written_names(schema):
            raise OptionError("prefix", f"one that keeps clear of the index's own field {name!r}", prefix)


def _candidates(schema: Any, names: list[str]) -> list[str]:
    names = [name for name in names if name in schema and _is_text(schema[name]) and schema[name].scorable]
    names = [name for name in names if not isinstance(schema[name], fields.KEYWORD)]
    return [name for name in names if not is_named_for_access(name)]


def _is_text(field: Any) -> bool:
    analyzer = getattr(field, "analyzer", None)
    if not field.indexed or field.format is None or analyzer is None:
        return False
    if isinstance(field, fields.NUMERIC | fields.BOOLEAN | fields.SpellField):
        return False
    steps = getattr(analyzer, "items", [analyzer])
    return not any(isinstance(step, analysis.NgramFilter | analysis.NgramTokenizer) for step in steps)


class _Sample(NamedTuple):
    term_count: int
    terms: list[bytes]
    rare: float  # the share of them that only one document holds
    repeated: float  # the share of the others that some document holds twice


def _sample(reader: Any, name: str) -> _Sample:
    terms = list(islice(reader.lexicon(name), 50_000))
    sample = terms[:: max(1, len(terms) // SAMPLED_TERMS)]
    facts = [reader.term_info(name, term) for term in sample]
    once = getattr(reader.schema[name].format, "field_boost", 1.0)
    common = [info.max_weight() >= 1.99 * once for info in facts if info.doc_frequency() > 1]
    return _Sample(len(terms), sample, 1 - len(common) / max(len(facts), 1), sum(common) / max(len(common), 1))


def _resembles(reader: Any, name: str, main: str, samples: dict[str, _Sample]) -> bool:
    """Whether a field has many different words, rare ones among them, and shares a fair part with the main field."""
    length, sample = reader.field_length(name), samples[name]
    is_varied = sample.term_count >= min(2 * sqrt(length), length / 2, 1000) and 3 * sample.rare >= samples[main].rare
    if not is_varied and 4 * sample.term_count < samples[main].term_count:
        return False
    shared = sum((main, term) in reader for term in sample.terms) / len(sample.terms)
    return shared >= 0.2 or (reader.doc_count_all() < FEW_DOCUMENTS and length > reader.doc_count_all())


def _function_share(reader: Any, name: str) -> float:
    """The share of function words in the stored text of a field's first documents."""
    texts = (str(stored.get(name, "")) for stored in islice(reader.all_stored_fields(), SAMPLED_DOCUMENTS))
    words = [word for text in texts for word in text[:10_000].lower().split()]
    return sum(word in analysis.STOP_WORDS for word in words) / max(len(words), 1)
