from email.message import EmailMessage

import pytest

from tests.sources import made


def mail(body, subject="Re: Pears", headers="", kind="plain"):
    return f"From: Jo Bloggs <jo@x.org>\nSubject: {subject}\nContent-Type: text/{kind}\n{headers}\n{body}"


HEADERS = "From: Al\nSent: Monday\nTo: Jo\nSubject: Pears\n\n"


@pytest.mark.parametrize(
    ("subject", "kind", "rest"),
    [
        ("Fwd: Pears", "plain", f"-- \nJo, Institute\n\n---------- Forwarded message ---------\n{HEADERS}Ripe."),
        ("Look", "plain", "Begin forwarded message:\n\n> From: Al\n>\n> Ripe."),
        ("Fwd: Pears", "plain", "> Begin forwarded message:\n>\n> Ripe."),
        ("FW: Pears", "plain", f"-----Original Message-----\n{HEADERS}Ripe."),
        ("[fruit] FW: Re: Pears", "plain", f"________________\n{HEADERS}Ripe."),
        ("WG: Birnen", "plain", "Von: Al\nGesendet: Montag\nAn: Jo\n\nRipe."),
        ("Re: Pears", "plain", f"----- Forwarded by Jo Bloggs on 01/02/2004 -----\n{HEADERS}> Ripe."),
        ("Re: Pears", "plain", f"My answers are inline.\n\n{HEADERS}How are they?\nRipe."),
        ("Re: Pears", "plain", "-- \nJo, Institute\n\nP.S. Ripe."),
        ("Re: Pears", "plain", "--------\nShould I unsubscribe? Ripe."),
        ("Pears", "plain", "> state(pears)  # Ripe.\n[1] TRUE"),
        ("Fwd: Pears", "html", '<div>Begin forwarded message:</div><blockquote type="cite">Ripe.</blockquote>'),
        ("Re: Pears", "html", '<blockquote style="border:none">Ripe.</blockquote>'),
        ("Re: Pears", "html", '<div class="footer">Ripe.</div>'),
    ],
)
def test_what_the_sender_wrote_or_forwarded_is_kept(read, subject, kind, rest):
    (document,) = read("a.eml", mail(f"Mine.\n\n{rest}", subject, kind=kind))
    assert ("Mine." in document.text, "Ripe." in document.text, "Institute" in document.text) == (True, True, False)


@pytest.mark.parametrize(
    "quoted",
    [
        '<div>On 1 May, Al wrote:</div><blockquote class="gmail_quote">Theirs</blockquote>',
        "<div>On 1 May, Al wrote:</div><blockquote><p>Forwarded message</p><p>Theirs</p></blockquote>",
        "<hr><div><b>From:</b> Al<br><b>Sent:</b> Monday<br><b>To:</b> Jo</div><p>Theirs</p>",
    ],
)
def test_quotations_in_html_are_cut(read, quoted):
    assert read("a.eml", mail(f"<p>Mine.</p>{quoted}", kind="html"))[0].text == "Mine."


@pytest.mark.parametrize("rule", ["#" * 72, "-=" * 20, "--~--~-----~--~---", "* * * * *", "─" * 30, "+" * 9, "---", ""])
@pytest.mark.parametrize("subject", ["Re: Pears", "Fwd: Pears"])
def test_a_lists_footer_is_cut_however_it_is_ruled(read, rule, subject):
    footer = f"{rule}\n\nTo unsubscribe from FRUIT-L, use this address:\nhttp://lists.example.org/leave\n\n{rule}"
    assert read("a.eml", mail(f"Mine.\n\n{footer}\n", subject))[0].text == "Mine."


@pytest.mark.parametrize(
    ("charset", "word"), [("cp932", "日本語"), ("utf-7", "café"), ("latin-1", "café"), ("iso-2022-kr", "한국")]
)
def test_charsets(read, charset, word):
    assert (
        read("a.eml", f"Content-Type: text/plain; charset={charset}\n\n".encode() + word.encode(charset))[0].text
        == word
    )


def test_headers_are_columns(read):
    headers = (
        "To: =?utf-8?q?M=C3=BCller=2C_Al?= <al@x.org>,\n bo@x.org\nBcc: secret@x.org\nDate: soon\nX-Gmail-Labels: A,B\n"
    )
    (document,) = read("a.eml", mail("Mine.", "=?utf-8?q?Z=C3=BCrich?=\n that week", headers))
    assert (document.title, document.topics) == ("Zürich that week", ("A", "B"))
    assert document.extra == {
        "subject": "Zürich that week",
        "from": "Jo Bloggs <jo@x.org>",
        "to": ["Müller, Al <al@x.org>", "bo@x.org"],
        "unread-date": "soon",
    }


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_thunderbirds_bare_separators(read, name):
    box = "".join(f"From \r\nMessage-ID: <{n}@x>\r\n\r\nbody {n}\r\n\r\n" for n in range(2))
    assert [each.text for each in read(name, box)] == ["body 0", "body 1"]


def test_apple_mail(read):
    message = mail("Mine.\n")
    assert read("1.emlx", f"{len(message)}    \n{message}<?xml?><plist/>")[0].text == "Mine."


def test_a_header_with_endless_parameters_is_cut_short(read):
    assert read("a.eml", mail("Mine.", kind='plain; a="' + ";" * 1_000_000))[0].text == "Mine."


def test_attachments_are_documents_and_an_attached_message_is_forwarded_text(read_folder):
    inner, message = EmailMessage(), EmailMessage()
    inner["Subject"] = "Pears"
    inner.set_content("> Ripe.")
    inner.add_attachment(made.word(), maintype="application", subtype="octet-stream", filename="a.docx")
    message["Message-ID"], message["From"] = "<m@x>", "jo@x.org"
    message.set_content("Use HTML.")
    message.add_alternative("<p>Here is all that I have on the boiler.</p><p>-- <br>Jo</p>", subtype="html")
    message.add_attachment(inner)
    for data in (made.pdf(), made.pdf([("Second",)]), made.pdf(encrypt="x")):
        message.add_attachment(data, maintype="application", subtype="pdf", filename="a.pdf")
    message.add_attachment("café", charset="latin-1", filename="a.txt")
    documents, (note,) = read_folder({"a.eml": message.as_bytes()})
    assert list(documents) == ["m@x", "m@x/a.docx", "m@x/a.pdf", "m@x/a.pdf#2", "m@x/a.txt"]
    assert documents["m@x"].text.split("\n\n") == [
        "Here is all that I have on the boiler.",
        "Subject: Pears",
        "> Ripe.",
    ]
    assert documents["m@x/a.pdf"].extra == {"from": "jo@x.org", "attached-to": "m@x"}
    assert (documents["m@x/a.txt"].text, "'a.pdf' was left out: this PDF is encrypted" in note) == ("café", True)


def test_a_message_attached_as_a_file_is_forwarded_text(read):
    message = EmailMessage()
    message.set_content("Mine.")
    message.add_attachment(b"Subject: Pears\n\nRipe.", maintype="application", subtype="octet-stream", filename="a.eml")
    assert [each.text.split() for each in read("a.eml", message.as_bytes())] == [
        ["Mine.", "Subject:", "Pears", "Ripe."]
    ]


def test_a_lone_from_in_a_body_does_not_start_a_message(read):
    assert len(read("a.mbox", "From jo Thu Nov  1 11:19:12 2001\nSubject: a\n\nFrom \nhere on.\n")) == 1
