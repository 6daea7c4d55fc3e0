import pytest

from trsm_search.sources.htmltext import html_page


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('<div role="navigation"><div>Prev</div>Next</div><p>Body</p><div id="footer">Legal</div>', "Body"),
        ('<h2>Locks<a class="headerlink" href="#l">¶</a></h2>', "Locks"),
        ('<h2><a class="header-anchor" href="#l"><span>Locks</span></a></h2>', "Locks"),
        ('<div class="section" id="navigation"><h2>Navigation</h2>By the stars</div>', "Navigation\nBy the stars"),
        ('<div class="toc">Never closed<p>Body', "Never closed\nBody"),
    ],
)
def test_furniture_is_left_out_and_content_never_is(source, text):
    assert html_page(source)["text"] == text
