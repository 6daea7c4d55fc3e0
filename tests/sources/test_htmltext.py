import pytest

from trsm_search.errors import InputError
from trsm_search.sources.htmltext import html_page
from trsm_search.sources.outlines import LINKS


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('<div role="navigation"><div>Prev</div>Next</div><p>Body</p><div id="footer">Legal</div>', "Body"),
        ('<h2>Locks<a class="headerlink" href="#l">¶</a></h2>', "Locks"),
        ('<h2><a class="header-anchor" href="#l"><span>Locks</span></a></h2>', "Locks"),
        ('<div class="section" id="navigation"><h2>Navigation</h2>By the stars</div>', "Navigation\nBy the stars"),
        ('<div id="hd"><h1><a href="/">Site</a></h1><div id="global-nav">A | B</div></div><p>Body', "Body"),
        ('<div id="banner"><a href="/">Buy</a></div><ul class="docnav top"><li>Book</ul><p>The body', "The body"),
        ('<div class="banner">Closed today</div><div class="left-nav"><a href="a">A</a></div>', "Closed today"),
        ('<div class="toc">Never closed<p>Body', "Never closed\nBody"),
    ],
)
def test_furniture_is_left_out_and_content_never_is(source, text):
    assert html_page(source)["text"] == text


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            "<header><h1>Site</h1></header><p>The body</p><aside>Ads</aside><footer>A long legal notice</footer>",
            "The body",
        ),
        (
            "<title>T</title><header><h1>T</h1>Abstract</header><p>The whole of the body</p>",
            "T\nAbstract\nThe whole of the body",
        ),
        ("<article><header>Lead</header><aside>Note</aside><footer>End</footer></article>", "Lead\nNote\nEnd"),
        ("<div>Sign in</div><main>The content</main>", "The content"),
        ("<main>Hi</main><p>Misplaced content", "Hi\nMisplaced content"),
        ("<nav>Never closed<main>Body</main>", "Body"),
        ('<div class="sidebar"><a href="a">Home</a></div><div class="sidebar">Tip</div><p>Body', "Tip\nBody"),
        ("<title>Never closed<p>Body</p><textarea><p>More", "Body\nMore"),
        ('<script src="a"/><p>XHTML</p></body></html><p>After', "XHTML\nAfter"),
        ("<p>A&#" + "1" * 5000 + ";", "A\ufffd"),
        ("", ""),
    ],
)
def test_the_content_of_a_page(source, text):
    assert html_page(source)["text"] == text


def test_links_in_furniture_do_not_count():
    page = html_page('<nav><a href="n.html">Next</a></nav><p>See <a href="b.html#x">row <b>locks</b></a>')
    assert page[LINKS] == [("b.html", "row locks")]


def test_nesting_past_the_limit_is_refused(read):
    with pytest.raises(InputError, match=r"a\.html: .*nested more than 2,000"):
        read("a.html", "<ul><li>" * 100_000)


@pytest.mark.parametrize(
    ("head", "saved", "option"),
    [
        ('<!-- <meta charset="iso-8859-1"> --><meta charset="utf-8">', "utf-8", None),
        ('<meta name="description" content="set charset=latin1">', "utf-8", None),
        ('<meta charset="x-user-defined">', "cp1252", None),
        ('<?xml version="1.0" encoding="iso-8859-15"?>', "iso-8859-15", None),
        ('<meta charset="utf-8">', "cp1252", "windows-1252"),
        ('<meta charset="utf-8">', "utf-8", "windows-1252"),
        ('<meta charset="latin1">', "utf-8", "utf-8"),
        ('<meta charset="latin1">', "utf-16", None),
    ],
)
def test_charsets(read, head, saved, option):
    assert read("a.html", f"{head}<p>café".encode(saved), encoding=option)[0].text == "café"
