"""Put an analyzer together: tokenize, normalise, respell, stop, stem.

Whoosh pickles the analyzer into the index. So that plain Whoosh can open it, a chain holds only Whoosh's classes and
the standard library's functions, unless `overrides`, `spellings` or the Sastrawi stemmer is asked for.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, partial, reduce
from itertools import groupby
from operator import or_
from typing import TYPE_CHECKING, Any, Literal

from trsm_search.analyzers import languages
from trsm_search.errors import OptionError

if TYPE_CHECKING:
    from whoosh.analysis import Analyzer

STEMMERS = ("snowball", "sastrawi")
LONGEST_WORD = 255

_FOLDED = ("en", "id", "fr", "es", "pt", "it", "ca")  # the languages that people often type without their accents
_NEVER_NAMES = {"the", "of", "and", "an", "to", "i"}  # in capitals, these are only part of a line that is all capitals
_NAME_MARK = "\u2060"  # carries a name past the stop list, and is in no token
# Chinese and Japanese have no spaces, so each character is a token and a word is a phrase of them.
_UNSPACED = "\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uf900-\ufaff\uff66-\uff9d\U00020000-\U0003ffff"


def analyzer(
    language: str = "en",
    *,
    stem: bool = True,
    stemmer: str = "snowball",
    stop_words: bool | Iterable[str] | None = True,
    fold_accents: bool | None = None,
    protected: Iterable[str] = (),
    overrides: Mapping[str, str] | None = None,
    spellings: Mapping[str, str] | None = None,
) -> "Analyzer":
    """A Whoosh analyzer for any schema. Threads may share it, and no token depends on text beyond a space.

    It splits the text into words, normalises Unicode (NFKC) and case, respells, removes stop words, and stems.

    - Hyphens and underscores split words. "3.11", "U.S.", "C++" and "C#" stay whole. English drops possessives and
      contractions, and reads "1,250.00" as "1250".
    - A stop word in capitals is kept as a name or a keyword: IT, WHO, NOT NULL, vitamin A. So is "May". A query or a
      title that has only stop words is read as if it were in capitals.
    - Digits and single letters are kept. Words over 255 characters are left out.
    - Each Chinese or Japanese character is a token, and nearness and order rank their words. Thai is not segmented.

    English has about 330 stop words. Thirteen more languages use Snowball's lists, and the rest Stopwords ISO's, except
    that Nepali, Serbian, Tamil and Yiddish have none.

    Args:
        language: An ISO 639-1 code, a locale or an English name. They are Snowball's: ar, ca, cs, da, de, el, en, eo,
            es, et, eu, fa, fi, fr, ga, hi, hu, hy, id, it, lt, ne, nl, no, pl, pt, ro, ru, sr, st, sv, ta, tr and yi.
            Some need a recent PyStemmer.
        stem: Whether to stem.
        stemmer: "snowball", or "sastrawi" for Indonesian confix stripping.
        stop_words: True for the language's list, False or None for no list, or the words themselves.
        fold_accents: Whether "café" is "cafe". By default it is in English, Indonesian and the Romance languages
            other than Romanian.
        protected: Words that are neither stemmed nor stopped.
        overrides: Word to the stem that it gets in place of the stemmer's.
        spellings: Colloquial spelling to the standard word or words, which are then stopped and stemmed.
    """
    import Stemmer
    from whoosh.analysis import CharsetFilter, PyStemmerFilter, StopFilter

    from trsm_search.analyzers import filters

    code = languages.language_code(language)
    algorithm = languages.LANGUAGES[code]
    if not isinstance(stem, bool):
        raise OptionError("stem", "True or False", stem)
    if stemmer not in STEMMERS or (stemmer == "sastrawi" and code != "id"):
        raise OptionError("stemmer", "'snowball', or 'sastrawi' for Indonesian", stemmer)
    if stem and algorithm not in Stemmer.algorithms():
        raise OptionError("language", f"one that PyStemmer {Stemmer.version()} stems (upgrade it)", language)
    if overrides and not stem:
        raise OptionError("stem", "True when there are overrides", stem)

    folds = code in _FOLDED if fold_accents is None else fold_accents
    # Where accents are part of the grammar, the stemmer needs to see them.
    folds_first, late_folding = folds and code in ("en", "id"), _folding() if folds and code not in ("en", "id") else []
    plain = _normalised_words(code, folds_first)
    if stop_words is True:
        stop_words = languages.stop_words(code)
    # Parts of a listed "berkali-kali" or "aujourd'hui" may be content words, so only whole entries count.
    entries = (_split(plain, word) for word in _listed("stop_words", stop_words or ()))
    stops = {words[0] for words in entries if len(words) == 1}
    kept = {_one_word(plain, "protected", word) for word in _listed("protected", protected)}
    stems = {word: _one_word(plain, "overrides", to) for word, to in _keyed(plain, "overrides", overrides).items()}

    stops -= kept | stems.keys()
    chain = _normalised_words(code, folds_first, _names_among(stops, code))
    if spellings:
        standard = {word: _split(plain, to) for word, to in _keyed(plain, "spellings", spellings).items()}
        chain |= filters.SpellingFilter(standard)
    chain |= StopFilter(stops, minsize=1, maxsize=LONGEST_WORD)
    chain |= CharsetFilter({ord(_NAME_MARK): None})
    if stem and stemmer == "snowball" and not stems:
        # PyStemmer's cache is slower than stemming again, and is state that threads would share.
        chain |= PyStemmerFilter(algorithm, ignore=kept, cachesize=0)
    elif stem:
        stems |= {word: word for word in kept}
        chain |= filters.OverridingStemFilter(algorithm if stemmer == "snowball" else stemmer, stems)
    return reduce(or_, late_folding, chain)


def _names_among(stops: set[str], code: str) -> list[str]:
    """The ways of writing a stop word that make it a name, an acronym or a keyword: IT, WHO, NOT NULL, vitamin A."""
    names = {word.upper() for word in stops - _NEVER_NAMES if word.isalpha() and word.upper() != word}
    return sorted(names | {"May"} if code == "en" and "may" in stops else names)


def _normalising(form: Literal["NFKD", "NFKC"]) -> Any:
    from whoosh.analysis import StemFilter

    # StemFilter is Whoosh's one filter that applies a function of our choice. Spelling must not skip this one.
    normalise = StemFilter(partial(unicodedata.normalize, form), cachesize=0)
    normalise.is_morph = False
    return normalise


def _folding() -> list[Any]:
    from whoosh.analysis import CharsetFilter

    return [_normalising("NFKD"), CharsetFilter(str.maketrans(_UNDECOMPOSED) | dict.fromkeys(range(0x300, 0x370)))]


def _normalised_words(code: str, fold_accents: bool, names: Iterable[str] = ()) -> "Analyzer":
    from whoosh.analysis import CharsetFilter, LowercaseFilter, RegexTokenizer, SubstitutionFilter

    # Python's \w lacks combining marks, and would cut up decomposed accents and every word of Hindi or Tamil.
    joiners = [f"[{_marks()}\u00ad\u200c\u200d]+[^\\W_]*", r"(?<=\d)\.\d[^\W_]*"]
    dropped = ["[\u00ad\u0300-\u036f]" if fold_accents else "\u00ad"]
    whole = [r"[^\W\d_](?:\.[^\W\d_]\b)+"]  # "U.S.", "e.g.", and initials, which as single letters match anything
    if code in ("en", "tr"):
        joiners.append(r"['’][^\W\d_]+")
        dropped.append(r"['’](?:s|d|m|ll|re|ve)$|['’]" if code == "en" else r"['’].*")
    if code == "id":
        # A doubled word is its plural: "buku-buku", "buku-bukunya", and in informal writing "buku2" and "buku2nya".
        clitic = f"(?:{'|'.join(languages.INDONESIAN_CLITICS)})?"
        whole.append(rf"(?i:([^\W\d_]{{2,30}})-\1{clitic})\b")
        dropped.append(rf"-.*|(?<=[a-z]{{4}})2{clitic}$")

    if code == "en":
        whole.append(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?![^\W_]|,\d)")
        dropped.append(r",|(?<=\d{3})\.00$")
    whole += [r"[^\W\d_]\+\+(?![+])|[A-Ga-gJj]#(?![^\W_])", f"[{_UNSPACED}][\u3099\u309a\uff9e\uff9f]?"]  # C++, C#
    word = rf"[^\W_{_UNSPACED}]+(?:{'|'.join(joiners)})*"
    chain = RegexTokenizer("|".join([*whole, word])) | _normalising("NFKD" if fold_accents else "NFKC")
    if names:
        chain |= SubstitutionFilter(f"^(?:{'|'.join(names)})$", rf"\g<0>{_NAME_MARK}")
    if code == "tr" and not fold_accents:
        chain |= CharsetFilter(str.maketrans("Iİ", "ıi"))
    chain |= LowercaseFilter()
    if fold_accents:
        chain |= CharsetFilter(str.maketrans(_UNDECOMPOSED))
    return chain | SubstitutionFilter("|".join(dropped), "")


# Letters that Unicode does not take apart into a base and an accent.
_UNDECOMPOSED = {"æ": "ae", "œ": "oe", "ß": "ss", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"}


@cache
def _marks() -> str:
    """The ranges of combining marks, for a character class. Those of emoji and ancient scripts lie past the end."""
    runs = groupby(map(chr, range(0x300, 0x3100)), lambda character: unicodedata.category(character) in ("Mn", "Mc"))
    marks = ("".join(run) for is_mark, run in runs if is_mark)
    return "".join(f"{re.escape(run[0])}-{re.escape(run[-1])}" for run in marks)


def _split(plain: "Analyzer", text: str) -> list[str]:
    return [token.text for token in plain(text)]


def _listed(option: str, words: Iterable[str]) -> list[str]:
    listed = list(words) if isinstance(words, Iterable) and not isinstance(words, str) else None
    if listed is None or not all(isinstance(word, str) for word in listed):
        raise OptionError(option, "a list of words", words)
    return listed


def _one_word(plain: "Analyzer", option: str, word: str) -> str:
    words = _split(plain, word)
    if len(words) != 1:
        raise OptionError(f"An entry of {option}", "a single word", word)
    return words[0]


def _keyed(plain: "Analyzer", option: str, mapping: Mapping[str, str] | None) -> dict[str, str]:
    """The mapping, keyed by words as the chain will meet them."""
    if not isinstance(mapping, Mapping | None):
        raise OptionError(option, "a mapping from word to word", mapping)
    mapping = mapping or {}
    _listed(option, [*mapping, *mapping.values()])
    # Where "kira2" and "kira" are both given, they are one word and the plain entry wins.
    return {_one_word(plain, option, word): mapping[word] for word in sorted(mapping, key=lambda w: (-len(w), w))}
