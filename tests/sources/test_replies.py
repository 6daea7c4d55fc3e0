import pytest

from trsm_search.sources.replies import own_words


@pytest.mark.parametrize(
    "rest",
    [
        "On Monday, Al wrote:\n> theirs\n>>> older\n> > old",
        "Pada 3 Mei 2011, Al\n<al@x.org> menulis:\n\n> theirs",
        "   Al> theirs",
        "-- \nJo\nInstitute of Things",
        "Jo Bloggs, PhD\nInstitute of Things\nPhone: 555 0100",
        "-- \nJo\n\n__________________\nThings mailing list\nthings@x.org",
        "-----Original Message-----\nFrom: Al\nSent: Monday\n\ntheirs",
        "From: Al\nSent: Monday\nTo: Jo\n\ntheirs",
        "-- \n---------\nJo Bloggs | jo@x.org\n---------",
        "-=-=-=-=-=-\nGroups.io Links: You receive all messages.\nView: https://x.org/1\n-=-=-=-=-=-",
        "> theirs\n\n-- \nJo",
        "> theirs\n-- \nJo",
        "--\nA day without coffee is a day that is lost.\nJo Bloggs",
        "Sent from my phone",
        "-----BEGIN PGP SIGNATURE-----\nVersion: 1\n\nabc+/\n=64gm\n-----END PGP SIGNATURE-----",
    ],
)
def test_what_is_cut(rest):
    assert own_words(f"Mine.\n\n{rest}\n", "Jo Bloggs") == "Mine."


@pytest.mark.parametrize(
    "body",
    [
        "Try this:\n>>> 1 + 1\n2",
        "As Knuth wrote:\npremature optimisation is bad",
        "First point.\n--\nThe second is that the boiler leaks badly.\nSend a plumber.",
        "How?\n\n-----\nI tried to unsubscribe at https://x.org but it fails.",
        "Results\n==========\nAll passed",
        "See http://x.org or call 555 0100",
        "Look\n---------- Forwarded message ----------\nFrom: Al\nDate: Monday\nTo: Jo\n\nNews",
    ],
)
def test_what_is_kept(body):
    assert own_words(body, "Jo Bloggs") == body


def test_replies_between_quotations_are_kept():
    body = "Hi\n-----Original Message-----\nFrom: Al\n\n> one?\nYes.\n> two?\nNo."
    assert own_words(body).split() == ["Hi", "Yes.", "No."]


def test_answers_below_a_signature_are_kept():
    assert own_words("See below.\n-- \nJo\n\n> one?\nYes.\n> two?\nNo.", "Jo").split() == [
        "See",
        "below.",
        "Yes.",
        "No.",
    ]
