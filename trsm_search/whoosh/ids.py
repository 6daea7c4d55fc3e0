"""From docnums to the ids that people, runs and judgements name documents by."""

from typing import Any

from whoosh import analysis, fields

from trsm_search.errors import EvaluationError, OptionError
from trsm_search.whoosh.internals import sole_holders

# A stored id is unpacked with its whole document. After one document in SPARED, reading all the ids' terms is cheaper.
SPARED, SAMPLE = 20, 200


def document_id(stored: dict[str, Any], schema: Any, docnum: int) -> str:
    """The stored field `id`, or else a stored unique field, or else the document's number."""
    name = id_field(stored, schema)
    return str(stored[name] if name else docnum)


def id_field(stored: dict[str, Any], schema: Any) -> str | None:
    names = ("id", *(name for name, field in schema.items() if field.unique))
    return next((name for name in names if stored.get(name) is not None), None)


class DocumentIds(dict[int, str | None]):
    """A reader's ids by docnum, each read once, when it is first needed."""

    def __init__(self, reader: Any, field: str | None = None) -> None:
        stored = reader.schema.stored_names()
        if field is None:
            unique = (name for name in stored if reader.schema[name].unique)
            field = "id" if "id" in stored else next(unique, None)
            if field is None:
                raise EvaluationError(
                    "The index has no stored field that is named id or is unique: name the one that identifies "
                    f"documents with --id-field or id_field (it stores {', '.join(stored) or 'nothing'})."
                )
        elif field not in stored:
            raise OptionError("id_field", f"a stored field ({', '.join(stored) or 'there is none'})", field)
        self.reader, self.field = reader, field
        kind = reader.schema[field]
        as_stored = isinstance(kind, fields.ID) and kind.unique and type(kind.analyzer) is analysis.IDTokenizer
        self._bulk_after = max(SAMPLE, reader.doc_count_all() // SPARED) if as_stored else None

    def __missing__(self, docnum: int) -> str | None:
        if len(self) == self._bulk_after:
            self._bulk_after = None
            self._read_terms()
            return self[docnum]
        value = self.reader.stored_fields(docnum).get(self.field)
        text = value.decode(errors="replace") if isinstance(value, bytes) else value
        self[docnum] = found = None if text in (None, "") else str(text)
        return found

    def everyone(self) -> set[str]:
        """The ids of all live documents."""
        return set(filter(None, map(self.__getitem__, self.reader.all_doc_ids())))

    def ranking(self, hits: list[tuple[float, int]]) -> dict[str, float]:
        """Scores by id, best first. Documents that share an id, as the passages of one text may, count once."""
        scores: dict[str, float] = {}
        for score, docnum in hits:
            name = self[docnum]
            if name is None:
                raise EvaluationError(f"Document number {docnum} has no {self.field!r}: give every document an id.")
            if name not in scores:
                scores[name] = score
        return scores

    def _read_terms(self) -> None:
        """Take ids from the field's terms, unless the stored ones read so far show that the two differ."""
        found = {
            offset + docnum: term.decode(errors="replace")
            for reader, offset in self.reader.leaf_readers()
            for docnum, term in sole_holders(reader, self.field)
            if term
        }
        if all(found.get(docnum, name) == name for docnum, name in self.items()):
            self.update(found)
