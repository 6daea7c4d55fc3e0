"""A Whoosh query as JSON text, so that `learn_from` is remembered without a pickle."""

import json
from datetime import datetime
from decimal import Decimal
from typing import Any

from whoosh import query

from trsm_search.errors import OptionError

_ALLOWED = "a query made of the classes in whoosh.query"


def query_to_text(q: Any) -> str:
    if not isinstance(q, query.Query):
        raise OptionError("learn_from", _ALLOWED, q)
    return json.dumps(q, default=_encoded, sort_keys=True)


def query_from_text(text: str) -> Any:
    try:
        q = json.loads(text, object_hook=_decoded)
    except (ValueError, KeyError, TypeError):
        q = None
    if not isinstance(q, query.Query):
        raise OptionError("learn_from", "a query as augment wrote it", text)
    return q


def _encoded(value: Any) -> dict[str, Any]:
    if value is query.NullQuery:
        return {"class": "Or", "subqueries": [], "boost": 1.0, "minmatch": 0, "scale": None}
    if isinstance(value, query.Query) and getattr(query, type(value).__name__, None) is type(value):
        return {"class": type(value).__name__, **vars(value)}
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, datetime | Decimal):
        return {type(value).__name__: str(value)}
    raise OptionError("learn_from", _ALLOWED, value)


def _decoded(record: dict[str, Any]) -> Any:
    if "class" not in record:
        ((kind, text),) = record.items()
        return {"bytes": bytes.fromhex, "datetime": datetime.fromisoformat, "Decimal": Decimal}[kind](text)
    kind = vars(query)[record.pop("class")]
    if not issubclass(kind, query.Query):
        raise TypeError(kind)
    q = object.__new__(kind)
    vars(q).update(record)
    return q
