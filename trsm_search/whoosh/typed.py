"""What people type and paste, in the terms of Whoosh's syntax and of the index's own spellings."""

import fnmatch
import re
from typing import Any

from whoosh import query
from whoosh.qparser.common import get_single_text

from trsm_search.corpus.positions import loose
from trsm_search.whoosh.column_fields import checked_field, find_field
from trsm_search.whoosh.queries import Exact

# A question mark that ends a word, and a star on its own, are punctuation and not wildcards.
_PUNCTUATION = re.compile(r"\?+(?=[!.,)]{0,5}(?:\s|$))|(?<![^\s(])\*+(?![^\s)])")
_QUOTES = str.maketrans(dict.fromkeys("“”„‟«»", '"'))
_PIECES = re.compile(
    r"""(?P<kept>"[^"]*"|[\[{][^\]}]*[\]}])
    | (?<![^\s(]) (?:
        (?P<whole> [a-zA-Z][\w+.-]*://[^\s")]+ | (?=[\w/.-]*\d) \w[\w.]*(?:[-/]\w[\w.]*)+ (?![^\s),]) )
        | (?P<minus> -(?=[^\W\d]|") )
        | (?P<keyword> NOT (?=\s+(?P<next>[A-Z]{2,})\b) )
    )
    | (?: (?<![^\s(]) | (?<=[\s(]-) ) (?P<field> [^\W\d][\w-]* ) :(?=[^\s:])""",
    re.X,
)


def in_whooshs_syntax(text: str, searcher: Any) -> str:
    """Curly quotes make a phrase, as do the parts of a URL or a code. -word excludes. NOT NULL may be two words."""
    text, schema = text.translate(_QUOTES), searcher.schema

    def rewritten(piece: re.Match[str]) -> str:
        name = piece["field"]
        # A word with a hyphen, such as x-ray, is taken for a field only if there is one of that name.
        if name and not searcher.is_id(text) and ("-" not in name or find_field(schema, name)):
            return checked_field(schema, name, "Each field in the query") + ":"
        if piece["whole"] and all(schema[name].supports("positions") for name in searcher.text_fields):
            return f'"{piece[0]}"'
        if piece["minus"] and text[: piece.start()].strip():  # on its own it is more likely an option, such as -v
            return "NOT "
        return "'NOT'" if piece["keyword"] and _is_written(f"NOT {piece['next']}", searcher) else piece[0]

    return _PUNCTUATION.sub("", _PIECES.sub(rewritten, text))


def respelled(atom: Any, written: str, searcher: Any) -> Any:
    """A wildcard or a fuzzy word also finds the terms whose spellings it fits, and a phrase itself in capitals."""
    corpus, field = searcher.view.search_engine().corpus, atom.field() if atom.is_leaf() else ""
    if field not in corpus.collection.field_numbers:
        return atom
    if isinstance(atom, query.Phrase) and searcher.schema[field].supports("positions"):
        phrases = (text for text in re.findall(r'"([^"]*)"', written) if _terms(text, field, searcher) == atom.words)
        # Stop words in capitals are indexed, as in IF NOT EXISTS.
        words = _terms(next(phrases, "").upper(), field, searcher)
        return (
            query.Or([atom, query.Phrase(field, words, atom.slop, atom.boost)])
            if len(words) > len(atom.words)
            else atom
        )
    if not isinstance(atom, query.FuzzyTerm | query.Prefix | query.Wildcard):
        return atom
    # The parser has analysed the pattern, and may have stemmed it, so the one that was typed is looked for.
    speller, typed = corpus.collection.speller, ""
    for pattern in dict.fromkeys(re.findall(r"[\w*?]+~?", written)):
        if pattern.isalnum() or (loose(pattern.lower())[:2] != loose(atom.text)[:2] and len(atom.text) > 1):
            continue
        analysed = get_single_text(
            searcher.schema[field],
            pattern.rstrip("~" if isinstance(atom, query.Wildcard) else "~*"),
            tokenize=False,
            removestops=False,
        )
        typed = pattern.lower() if analysed == atom.text else typed
    if not typed:
        return atom
    if isinstance(atom, query.FuzzyTerm):
        near = speller.near(typed.partition("~")[0], b"", min(atom.maxdist, 2))
        forms = [
            form
            for form, _ in near
            if any(form.numbers) and form.text[: atom.prefixlength] == typed[: atom.prefixlength]
        ]
    else:
        parts = re.split("([*?])", typed)
        fits = re.compile(fnmatch.translate("".join(part if part in "*?" else loose(part) for part in parts))).match
        forms = [form for form in speller.starting(parts[0]) if form.text.isalnum() and fits(loose(form.text))]
    used = {
        form.word for form, (count, _) in zip(forms, speller.uses(forms, corpus.snapshot.live), strict=True) if count
    }
    terms = set(map(corpus.collection.term, used)).difference(
        term for _, term in atom.expanded_terms(searcher.reader())
    )
    more = [query.Term(field, term.decode(), boost=atom.boost) for term in sorted(terms)]
    return query.Or([atom, Exact(query.Or(more))]) if more else atom


def _terms(text: str, field: str, searcher: Any) -> list[str]:
    return list(searcher.schema[field].process_text(text, mode="query"))


def _is_written(phrase: str, searcher: Any) -> bool:
    corpus = searcher.view.search_engine().corpus
    return any(
        len(entry) == 2 and corpus.snapshot.live[corpus.holders(*entry)].any() for entry in corpus.entries(phrase)
    )
