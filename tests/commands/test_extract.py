"""`seine extract`. GitHub's own Markdown parser reads what it writes."""

import html
import json
import random
import re
from html.parser import HTMLParser
from pathlib import Path

import cmarkgfm
import pytest
from cmarkgfm.cmark import Options

from crawling import succeeded

BASE = "https://example.org/docs/page"
PROSE = ("A frontier holds the addresses that a crawler has yet to fetch, and hands them out so that no host "
         "gets more requests than it can bear. ")
FURNITURE = {
    "before": '<header><a href="/">Logo</a><nav><ul><li><a href="/a">Menu item</a><li><a href="/b">Pricing'
              '</a></ul></nav></header><div class="cookie-banner"><p>We use cookies to improve your visit, '
              'and by going on you agree to all of them.</p><button>Accept all</button></div>',
    "inside": '<div class="ad"><p>Buy our fine shoes, and get a second pair at half the price.</p></div>'
              '<p hidden>Nobody sees this sentence, although it stands in the middle of the text.</p>',
    "after": '<aside class="sidebar"><h3>Related</h3><ul><li><a href="/c">Other story</a></ul></aside>'
             '<footer><p>Copyright of the publisher, who reserves all rights to all of this.</p></footer>',
}


@pytest.fixture
def extract(seine):
    def run(page, *flags):
        page = page.encode() if isinstance(page, str) else page
        return succeeded(seine("extract", "--base", BASE, *flags, stdin=page))
    return run


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.targets = [], "", []
        self.feed(cmarkgfm.markdown_to_html_with_extensions(
            markdown, Options.CMARK_OPT_UNSAFE, ["table", "strikethrough", "tasklist"]))
        self.close()

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.targets += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize("wrapper", ["<main><article>{}</article></main>", "<div id=content>{}</div>", "{}"])
@pytest.mark.parametrize("length", [1, 20])
def test_structure_survives_and_furniture_does_not(extract, wrapper, length):
    prose = (PROSE * length).strip()
    content = f"""<h1>Frontiers<a class=headerlink href=#top>¶</a></h1>
        <p>{prose} See <a href="../guide?a=1&amp;b=2#part">the <em>guide</em></a>.{FURNITURE["inside"]}
        <h2>Steps</h2><ol start=3><li>Seed<ul><li>By <code>hand</code><li>By list</ul><li><b>Fetch</b></ol>
        <table><tr><th>Name<th>Size<tr><td rowspan=2>a|b<td>1<tr><td>2</table>
        <pre><code class="language-python">if a &lt; b:\n    print("```")\n</code></pre>
        <blockquote><p>One.<p>Two.</blockquote>
        <figure><img data-src=/i.png src="data:," alt="A queue"><figcaption>Its lanes</figcaption></figure>
        <p>The end of it all comes when the last of the queues is empty.<br>That is all."""
    assert extract(FURNITURE["before"] + wrapper.format(content) + FURNITURE["after"]) == f"""# Frontiers

{prose} See [the *guide*](https://example.org/guide?a=1&b=2#part).

## Steps

3. Seed
   - By `hand`
   - By list
4. **Fetch**

| Name | Size |
| --- | --- |
| a\\|b | 1 |
|  | 2 |

````python
if a < b:
    print("```")
````

> One.
>
> Two.

![A queue](https://example.org/i.png)

Its lanes

The end of it all comes when the last of the queues is empty.\\
That is all.
"""


@pytest.mark.parametrize(
    "page, markdown",
    [
        ("<code><a href=/v>Vec</a>&lt;<b>T</b>></code>", "[`Vec`](https://example.org/v)`<T>`"),
        ("10<sup>6</sup> on the 1<sup>st</sup>, <del>$20</del> $10", "10^6 on the 1st, ~~$20~~ $10"),
        ("<math><mfrac> <mn>1</mn> <mn>2</mn></mfrac></math>", "1 /2"),
        ("<p>Click <button>Save</button> now", "Click Save now"),
        ("<h3>Why?</h3><div role=region hidden>Because.</div>", "### Why?\n\nBecause."),
        (
            "<table><tr><th>h<th>i<tr><td><ul><li>a<li>b</ul><td><pre>c\n d</pre></table>",
            "| h | i |\n| --- | --- |\n| • a • b | `c d` |",
        ),
        ("<ol><li value=5>a<li>b</ol>", "5. a\n6. b"),
        ("<span>Price</span><span>12</span>", "Price 12"),
        (
            "<table><tr><th>h<th>i<tr><td rowspan=2>r<td>s<tr><td><tr><td>m<td>n</table>",
            "| h | i |\n| --- | --- |\n| r | s |\n| m | n |",
        ),
    ],
)
def test_the_meaning_survives(extract, page, markdown):
    assert extract(page, "--whole") == markdown + "\n"


def test_the_end_of_a_long_manual_survives(extract):
    text = extract(Path("/usr/share/doc/python3.11/html/library/itertools.html").read_bytes())
    assert "def nth_combination(" in text and "Previous topic" not in text


def test_a_long_link_around_many_paragraphs_is_not_repeated_without_end(extract):
    assert len(extract(f"<a href=mailto:{'a' * 9000}>" + "<p>.</p>" * 20_000, "--whole")) < 100_000


def test_the_whole_page_has_all_that_is_shown(extract):
    text = extract("".join(FURNITURE.values()) + "<script>code</script><template>later</template>", "--whole")
    assert all(words in text for words in ["Menu item", "We use cookies", "fine shoes", "Copyright"])
    assert not any(words in text for words in ["Nobody", "code", "later"])


def test_a_web_component_reads_as_it_is_shown(seine):
    page = """<x-card><template shadowrootmode=open><h2>Card: <slot name=title>Untitled</slot></h2>
        <x-box><template shadowrootmode=open><p>Before</p><slot></slot>
        <p><slot name=end>After</slot></template><slot></slot></x-box></template>
        <p>Body</p><span slot=title>Fish</span><p slot=none>Unseen</p></x-card>"""
    markdown = succeeded(seine("extract", "--base", BASE, "--whole", stdin=page.encode()))
    assert markdown.split("\n\n") == ["## Card: Fish", "Before", "Body", "After\n"]


def test_notices_are_known_by_their_words(extract):
    page = """<div><p>Wir verwenden Cookies, um Ihren Besuch zu verbessern.</p><button>Ja</button></div>
        <h1>Kontakt</h1><blockquote><p>Gut.</p><footer>Ein Kunde</footer></blockquote>
        <div>© 2026 Der Verlag</div>"""
    assert extract(page) == "# Kontakt\n\n> Gut.\n>\n> Ein Kunde\n"


def test_a_page_about_cookies_is_no_banner(extract):
    page = f"<section id=cookies><h1>Cookies</h1><p>{PROSE}</section>"
    page += f"<div class=section id=ads><p>On ads. {PROSE}"
    assert extract(page, "--format", "text") == f"Cookies\n\n{PROSE.strip()}\n\nOn ads. {PROSE.strip()}\n"


PIECES = [*"\\`*_[]()<>#+-=|~&!:.1 \n", "```", "1. ", "1) ", "&amp;", "amp;", "<script>", "![a](b)", "[a]: b",
          "---", "    ", "word", "é", "[ ] ", "<!--", "\t", "__"]


@pytest.mark.parametrize("outer, tags", [
    ("<p>{}</p>", {"p"}), ("<h2>{}</h2>", {"h2"}), ("<ul><li>{}</li></ul>", {"ul", "li"}),
    ("<blockquote>{}</blockquote>", {"blockquote", "p"}), ("<ol><li><pre>{}</pre></ol>", {"ol", "li", "pre"}),
    ("<table><tr><th>{}<th></table>", {"table", "thead", "tr", "th"})])
def test_text_cannot_turn_into_markup(extract, outer, tags):
    chance = random.Random(outer)
    wrappers = ["{}", "{}", "<span>{}</span>", "<b>{}</b>", "<i>{}</i>", "<code>{}</code>", "{}<br>",
                "<a href=/(l)>{}</a>", "<a href=/(l)><code>{}</code></a>", "<b><code>{}</code></b>",
                "<code><a href=/(l)>{}</a></code>", "<s>{}</s>"]
    texts = [["".join(chance.choices(PIECES, k=chance.randint(1, 3))) for _ in range(chance.randint(1, 4))]
             for _ in range(3000)]
    page = "<h6>next</h6>".join(
        outer.format("".join(chance.choice(wrappers).format(html.escape(text)) for text in row))
        for row in texts
    )
    for row, markdown in zip(texts, extract(page, "--whole").split("###### next\n"), strict=True):
        shown = Rendered(markdown)
        assert set(shown.tags) <= tags | {"p", "a", "br", "code", "del", "em", "strong"}, markdown
        assert re.sub(r"\s", "", shown.text) == re.sub(r"\s", "", "".join(row)), markdown
        assert set(shown.targets) <= {"https://example.org/%28l%29"}, markdown


def test_only_harmless_links_and_characters_come_through(extract):
    page = ('<base href=//other.org/a/><p><a href="javascript:go()">a</a> <a href="data:text/html,b">b</a> '
            '<a href="c d">c</a> <a href="mailto:d@example.org">d</a> e\x1b[2J\u202e&#x9d; '
            '<img src=t width=1><pre class="language-a`b">\x1b</pre>')
    assert extract(page, "--whole") == "a b [c](https://other.org/a/c%20d) [d](mailto:d@example.org) e\\[2J\n"


@pytest.mark.parametrize(
    "page, flags",
    [
        ("<meta charset=koi8-r><p>Привет".encode("koi8-r"), []),
        ("<p>Привет".encode("utf-16"), []),
        ("<p>Привет".encode(), []),
        ("<p>Привет".encode("cp1251"), ["--content-type", "text/html; charset=cp1251"]),
    ],
)
def test_the_encoding_is_that_of_a_browser(extract, page, flags):
    assert extract(page, *flags) == "Привет\n"


def test_json_has_the_metadata_and_the_selected_fields(extract):
    page = f"""<html lang=en_GB><title>Queues | The Site</title><meta name=keywords content="a, b">
        <meta property=article:modified_time content=2026-02-03T10:00:00+01:00>
        <script type=application/ld+json>{{"@graph": [{{"datePublished": "2026-01-02",
          "author": [{{"name": "The desk"}}, "A reader"]}}]}}</script>
        <h1>Queues</h1><p>{PROSE}<footer><b class="big price">9 €</b><b class=priced>no</b><a href=a x>1</a>
        <div><div><a href=/b>2</a>"""
    fields = ["price=footer > .price", "links[]=footer a, div a@href", "keywords=meta[name=keywords]",
              "none=#none", "empty[]=[x=y]"]
    assert json.loads(extract(page, *(f"--select={field}" for field in fields))) == {
        "url": BASE,
        "title": "Queues",
        "language": "en-GB",
        "author": "The desk, A reader",
        "published": "2026-01-02",
        "modified": "2026-02-03T09:00:00.000Z",
        "text": f"Queues\n\n{PROSE.strip()}",
        "truncated": False,
        "price": "9 €",
        "links": ["https://example.org/docs/a", "https://example.org/b"],
        "keywords": "a, b",
        "none": None,
        "empty": [],
    }


@pytest.mark.parametrize(
    "flags, words",
    [
        (["--select", "p"], "NAME=CSS"),
        (["--select", "a=p >"], "not a CSS selector"),
        (["--select", "a=..b"], "not a CSS selector"),
        (["--select", "text=p"], "another name"),
        (["--select", "a=p", "--format", "text"], "--format json"),
        (["--format", "pdf"], "markdown, text or json"),
    ],
)
def test_a_wrong_flag_is_named(seine, flags, words):
    result = seine("extract", "--base", BASE, *flags)
    assert result.returncode == 2 and words in result.stderr.decode()


@pytest.mark.parametrize(
    "unit, count, is_cut",
    [
        ("<div>x", 1500, False),
        ("<div>", 200_000, True),
        ("<b><p>x", 200_000, True),
        ("<p>word", 100_000, False),
        ("<ul><li>x", 900, False),
        ("<table><tr><td>x", 50_000, True),
        ("x</stray>", 500_000, True),
    ],
)
def test_an_odd_page_costs_little_and_says_if_it_was_cut(seine, unit, count, is_cut):
    result = seine("extract", "--base", BASE, stdin=("<p>first</p>" + unit * count).encode())
    assert result.returncode == 0 and (b"incomplete" in result.stderr) == is_cut
    assert len(result.stdout) < 20 * len(unit) * count
