"""Leave only what a message's sender wrote in it, or forwarded.

Quotations and signatures repeat from message to message, so their words would all seem related to one another.
"""

import re

_SIGNATURE_LINES = 12
_FOOTER_LINES = 25

_QUOTED = re.compile(r"[ \t]*>|[ \t]+[A-Za-z]{1,12}> ")
_QUOTE_MARKS = re.compile(r"^(?:> ?)+")
_ATTRIBUTION = re.compile(  # In any language, one that gives the writer's address has it in angle brackets.
    r"(?:\b(?:wrote|writes|said|menulis|schrieb|a écrit|escribió|schreef)\b|@[\w.-]+>).{0,100}:\s*$", re.I
)
_ATTRIBUTION_START = re.compile(r"(?:On|Pada|Am|Le|El|Op) .*\d|.*\d:\d\d.*<$")
_ORIGINAL = re.compile(r"\s*-{2,} ?(?:original message|pesan asli|ursprüngliche nachricht|message d'origine)", re.I)
_FROM = "from|dari|von|de|van"
_HEADER = re.compile(
    rf"\s*\*?(?:{_FROM}|sent|date|to|cc|subject|kepada|terkirim|tanggal|judul|gesendet|an|betreff|envoyé|à|objet"
    r"|enviado(?: el)?|para|asunto|verzonden|aan|onderwerp)\s?:",
    re.I,
)
_FIRST_HEADER = re.compile(rf"\*?(?:{_FROM})\s?:", re.I)
_FORWARDED = re.compile(
    r"[-\s]*+(?:begin |start of |anfang der |début du |inicio del )?"
    r"(?:forwarded (?:message|by)|pesan (?:yang di)?terus[a-z]+|weitergeleitete\w? nachricht"
    r"|message (?:transféré|réexpédié)|mensaje reenviado|doorgestuurd bericht|messaggio inoltrato"
    r"|mensagem encaminhada)",
    re.I,
)
_ANSWERS_BELOW = re.compile(
    r"\b(?:in-?line|in (?:red|blue|green|bold)|(?:answers|comments|replies)(?: are)? below)\b", re.I
)
_RULE = re.compile(r"\s*+(?!>)(?:[^\w\s] ?|_){3,}+\s*$")
_FOOTER = re.compile(
    r"mailing list\s*$|mailing list --|unsubscribe|listinfo|yahoo!|groups\.io links|berhenti berlangganan"
    r"|you received this message because|to (?:leave|sign off) th\w+ list",
    re.I | re.M,
)
_BARE_FOOTER = re.compile(
    r"\W*(?:to unsubscribe\b|you received this message because|[\w.-]+@?[\w.-]* mailing list(?:$| -- ))", re.I
)
_CONTACT = re.compile(r"\w@\w|\w at \w+\.\w|https?:|www\.|\d{3}[-. )]+\d{3}|\b(?:phone|fax|tel|telp)\b", re.I)
_FIRST_PERSON = re.compile(r"\bI(?: [a-z]|['’])")  # which no list uses of itself
_POSTSCRIPT = re.compile(r"P\.? ?S\b")
_BOILERPLATE = re.compile(
    r"(?:Sent from my|Dikirim dari|Get Outlook for) \w+.{0,30}$|\[\.\.\.\]$|\[snip\]$|<snip>$", re.I
)
_PGP = re.compile(r"^-----(?:BEGIN|END) PGP SIGN[A-Z ]+-----\n?(?:\w+: .*\n)*(?:\n(?:[\w+/=]+\n)+(?=-----END))?", re.M)
_SCRUBBED = re.compile(r"^-+ next part -+\n(?:An? [^\n]* scrubbed\.\.\.\n(?:[^\n]+\n?){0,6})?", re.M)


def own_words(body: str, sender: str = "", *, is_reply: bool = True, is_forward: bool = False) -> str:
    """The body without quotations, the lines that introduce them, the signature and the list's footer."""
    lines = [line.rstrip() for line in _PGP.sub("", _SCRUBBED.sub("", body)).split("\n")]
    lines = _without_footer(lines)
    start = _forwarded_start(lines, is_forward)
    runs = _unquoted(_above_original(lines[:start], is_reply), is_reply)
    # A signature is never a message's first line, but it may be the first line below a quotation.
    *earlier, last = ([""] * bool(at) + _squeezed(run) for at, run in enumerate(runs))
    # Some clients put the signature above the quotation, and their users then answer below it.
    own = [line for run in earlier for line in (_without_signature(run, sender) if "--" in run else run)]
    own += _without_signature(_without_footer(last), sender)
    forwarded = [_QUOTE_MARKS.sub("", line) for line in lines[start:]]
    return "\n".join(_squeezed([*own, *forwarded])).strip()


def _squeezed(lines: list[str]) -> list[str]:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip("\n").split("\n")


def _starts_original(lines: list[str], at: int) -> bool:
    """Outlook appends the earlier message below a rule or its headers, without marking its lines."""
    has_headers = _FIRST_HEADER.match(lines[at]) and sum(bool(_HEADER.match(x)) for x in lines[at : at + 5]) > 2
    return bool(has_headers or _ORIGINAL.match(lines[at]))


def _forwarded_start(lines: list[str], is_forward: bool) -> int:
    """Some clients forward a message just as they quote one, and then only the subject tells the two apart."""
    for at, line in enumerate(lines):
        is_quoting = _starts_original(lines, at) or (is_forward and _QUOTED.match(line))
        if _FORWARDED.match(line) or (is_forward and is_quoting):
            return at
        if is_quoting:  # A later mark of forwarding belongs to the quoted message.
            return len(lines)
    return len(lines)


def _above_original(lines: list[str], is_reply: bool) -> list[str]:
    """A message that answers none has no original: headers in it were pasted there by its sender."""
    at = next((at for at in range(len(lines)) if is_reply and _starts_original(lines, at)), None)
    if at is None:
        return lines
    # With nothing above it, the reply is somewhere below; and marked lines can be told apart one by one.
    above = "\n".join(line for line in lines[:at] if not _RULE.match(line))
    below = next((x for x in lines[at + 1 : at + 20] if x and not _HEADER.match(x)), "")
    if above.strip() and not _QUOTED.match(below) and not _ANSWERS_BELOW.search(above):
        return lines[:at]
    return lines[:at] + [x for x in lines[at + 1 :] if not _HEADER.match(x)]


def _unquoted(lines: list[str], is_reply: bool) -> list[list[str]]:
    """The runs of the sender's own lines, between the quotations. There is always one."""
    marked = [bool(_QUOTED.match(line)) for line in lines]
    prompts = [line.lstrip().startswith(">>> ") for line in lines]
    if not is_reply and not any(_ATTRIBUTION.search(line[-300:]) for line in lines):
        # With no one to quote, a marked line that more text follows is a program's prompt or a pasted passage.
        last = max((at for at, line in enumerate(lines) if line and not marked[at]), default=len(lines))
        marked[:last] = [False] * last
    # ">>> " is Python's prompt, unless it stands among other quoted lines.
    quoted = [mark and not prompt for mark, prompt in zip(marked, prompts, strict=True)]
    for order, step in ((range(1, len(lines)), -1), (range(len(lines) - 2, -1, -1), 1)):
        for at in order:
            quoted[at] |= prompts[at] and quoted[at + step]

    runs: list[list[str]] = [[]]
    for at, line in enumerate(lines):
        if quoted[at] and any(runs[-1]):
            runs.append([])
        if quoted[at] or _BOILERPLATE.match(line.strip()):
            continue
        introduces = any(quoted[at + 1 : at + 4]) or at == len(lines) - 1
        if introduces and len(line) < 300 and _ATTRIBUTION.search(line):
            if runs[-1] and _ATTRIBUTION_START.match(runs[-1][-1][:300]):  # It was wrapped over two lines.
                runs[-1].pop()
        else:
            runs[-1].append(line)
    return list(filter(any, runs)) or [[]]


def _without_footer(lines: list[str]) -> list[str]:
    """A footer says how to reach or leave the list, below a rule of any kind or in a last paragraph of its own."""
    end = max((at for at, line in enumerate(lines, 1) if line), default=0)
    for at in range(end - 1, max(end - _FOOTER_LINES, 0), -1):
        below = [line for line in lines[at:end] if line and not _RULE.match(line)]
        if any(map(_QUOTED.match, below)):
            break
        text = "\n".join(line[:300] for line in below)
        is_ruled = _RULE.match(lines[at]) and _FOOTER.search("\n".join(text.split("\n")[:4]))
        is_bare = not lines[at - 1] and _BARE_FOOTER.match(lines[at][:300]) and all(lines[at:end])
        if (is_ruled or is_bare) and _CONTACT.search(text) and not _FIRST_PERSON.search(text):
            end = at
    return lines[:end]


def _without_signature(lines: list[str], sender: str) -> list[str]:
    start = len(lines)
    for _ in range(4):  # a signature may have a rule below it, a rule above it, and "--" above that
        start = _signature_start(lines[:start], sender)
    postscript = next((at for at in range(start, len(lines)) if _POSTSCRIPT.match(lines[at])), len(lines))
    return lines[:start] + lines[postscript:]


def _signature_start(lines: list[str], sender: str) -> int:
    """The line where the closing block begins, or the number of lines if there is none."""
    surname = re.compile(rf"\W*(?:\w+\W+){{0,3}}{re.escape(sender.split()[-1])}\b") if sender.split() else None
    for at in range(len(lines) - 1, max(len(lines) - _SIGNATURE_LINES - 2, 0), -1):
        line = lines[at]
        if len(line) > 7 and _RULE.match(line) and not any(lines[at + 1 :]):
            return at
        if line.strip() == "--" and not _is_more_prose(list(filter(None, lines[at + 1 :])), surname):
            return at
        # A card: the sender's name over contact details, with no sentence among them.
        if (
            surname
            and surname.match(line)
            and _CONTACT.search("\n".join(lines[at:]))
            and not any(map(_is_sentence, lines[at:]))
        ):
            return at
    return len(lines)


def _is_more_prose(below: list[str], surname: re.Pattern[str] | None) -> bool:
    """People also divide what they write with "--". Then sentences follow, and nothing says who they are."""
    if not any(map(_is_sentence, below)) or any(_CONTACT.search(x) or (surname and surname.match(x)) for x in below):
        return False
    return below[0][0].isalpha() and len(below[0].split()) > 6


def _is_sentence(line: str) -> bool:
    return len(line.split()) > 6 and line.endswith((".", "?", "!"))
