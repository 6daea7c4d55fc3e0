"""What a Whoosh field holds, in terms that another search engine has too."""

from typing import Any

from whoosh import fields


def kind_of(field: Any) -> str:
    """One of date, integer, number, boolean, keyword and text."""
    if isinstance(field, fields.DATETIME):
        return "date"
    if isinstance(field, fields.NUMERIC):
        return "integer" if field.numtype is int and not field.decimal_places else "number"
    if isinstance(field, fields.BOOLEAN):
        return "boolean"
    return "keyword" if isinstance(field, fields.ID | fields.IDLIST | fields.KEYWORD) else "text"


def whole_values(field: Any, stored: Any) -> Any:
    """A stored value as the field indexes it: "alice bob" is two keywords, and "yes" is true."""
    if isinstance(field, fields.KEYWORD | fields.IDLIST) and isinstance(stored, str):
        return list(field.process_text(stored, mode="index"))
    return field.to_bytes(stored) == field.to_bytes(True) if isinstance(field, fields.BOOLEAN) else stored
