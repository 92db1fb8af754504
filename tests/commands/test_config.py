"""`--config FILE`, and the profiles in configs/."""

from pathlib import Path

import pytest

from fetching import Crawl, typed
from webs import page

CONFIGS = Path(__file__).parents[2] / "configs"
PAGES = {"/", "/a?utm_source=x", "/logout", "/gone"}
ASSETS = {"/s.css", "/i.png"}

# What each asks for, whether it downloads an image, and whether it leaves the site.
PROFILES = {
    "one-site": ({"/", "/a", "/gone", "/photo"}, True, False),
    "broad": ({"/", "/a", "/logout", "/gone", "/photo"}, False, True),
    "archive": (PAGES | ASSETS | {"/photo"}, True, False),
    "link-check": (PAGES | ASSETS | {"/photo"}, False, False),
}


@pytest.mark.parametrize("profile", sorted(CONFIGS.glob("*.toml")), ids=lambda path: path.stem)
def test_a_profile_does_what_it_says(server, tmp_path, profile):
    other = server(address="127.0.0.2", default="elsewhere")
    site = server({"/": page(*PAGES, "/photo", other.url()).body + "<link rel=stylesheet href=s.css>",
                   "/s.css": typed("a { b: url(i.png) }", "text/css"), "/photo": typed("image", "image/png")})
    crawl = Crawl(tmp_path, site.url(), "--config", profile, "--allow-private")
    done = (set(site.targets()), crawl.line("/photo")["bytes"] > 0, other.log() != [])
    assert done == PROFILES[profile.stem]
    assert (crawl.line("/gone")["status"], crawl.line("/gone")["via"]) == (404, site.url())
    assert any(crawl.folder.glob("warc/*")) == (profile.stem != "link-check")


def test_the_sample_seed_list(server, tmp_path):
    """A proxy that refuses every tunnel stands in for the web."""
    crawl = Crawl(tmp_path, "--seeds", CONFIGS / "seeds.txt", "--proxy", server().url(), status=3)
    assert {line["url"] for line in crawl.lines} == {
        "https://example.org/", "https://www.example.com/docs/", "https://example.net/"}
    assert "no seeds" not in crawl.output


SETTINGS = r"""# A comment
urls = ["{url}"]
user-agent = "survey, \"#2\" \u00e9"  # and another
header = [
  "From: a, b",  # within a list
  'X-Path: C:\new',
]
exclude = ["\\.pdf$", '/[0-9]{{2,}}$']
include = []
Max_Depth = 1
max-pages = 1_000
error-rate = 1e-7
assets = true
no-warc = false
proxy = ""
"""


@pytest.mark.parametrize("save", [
    str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.encode("utf-16"), lambda text: ("[crawl]\n" + text.rstrip()).encode()],
    ids=["plain", "windows", "utf-16", "section"])
def test_values_are_read_as_toml(server, tmp_path, monkeypatch, save):
    site = server({"/": page("/a", "/a.pdf", "/apdf", "/42").body + "<img src=i>", "/a": page("/deep")})
    monkeypatch.setenv("http_proxy", server().url())
    (tmp_path / "c.toml").write_bytes(save(SETTINGS.format(url=site.url())))
    crawl = Crawl(tmp_path, "--config", "c.toml")
    assert sorted(site.targets()) == ["/", "/a", "/apdf", "/i"]
    headers = site.log()[-1].headers
    assert [headers[name].encode("latin-1").decode() for name in ("user-agent", "from", "x-path")] == [
        'survey, "#2" é', "a, b", r"C:\new"]
    assert crawl.totals()["filter"]["error_rate_limit"] == 1e-7
    assert any(crawl.folder.glob("warc/*"))


def test_the_command_line_wins(server, tmp_path):
    site = server({"/": page("/a", "/b")})
    (tmp_path / "c.toml").write_text('max-depth = 0\nexclude = ["/a"]\nurls = ["http://site.invalid/"]\n')
    crawl = Crawl(tmp_path, site.url(), "--config", "c.toml", "--max-depth", 1, "--exclude", "/b")
    assert [line["url"] for line in crawl.lines] == [site.url(), site.url("/a")]


@pytest.mark.parametrize("line, said", [
    ("dealy = 2", 'unknown key "dealy"'), ("max-page = 2", 'unknown key "max-page"'),
    ("[politeness]\ndelay = 2", 'unknown key "politeness"'), ('config = "c.toml"', 'unknown key "config"'),
    ("max-depth = 2", "max-depth"), ("max_depth = 2", "given twice"), ("max-pages = -1", "max-pages"),
    ("max-pages = 1.5", "max-pages"), ("max-pages = [1, 2]", "one value"), ("max-pages = true", "a number"),
    ('scope = "site"', "host, domain, prefix or any"), ('assets = "no"', "true or false"),
    ("max-time = 0,5", "numbers as 0.5"), ("max-time = 2h", "in quotes"), ("max-time: 2", "key = value"),
    (r'exclude = ["\.pdf"]', "single quotes"), ('user = "ann:walnut', "in quotes")])
def test_a_mistake_is_named_with_its_line(tmp_path, line, said):
    (tmp_path / "c.toml").write_text(f"max-depth = 1\n\n{line}\n")
    output = Crawl(tmp_path, "http://site.invalid/", "--config", "c.toml", status=2).output
    assert "c.toml, line 3: " in output and said in output and "walnut" not in output


def test_a_missing_file_is_named(tmp_path):
    assert "none.toml" in Crawl(tmp_path, "http://site.invalid/", "--config", "none.toml", status=2).output


def test_a_path_may_begin_with_the_home_folder(seine, server, tmp_path):
    (tmp_path / "home.toml").write_text('dir = "~/mine"')
    seine("crawl", server().url(), "--delay", 0, "--config", "home.toml", env={"HOME": str(tmp_path / "me")})
    assert (tmp_path / "me/mine/crawl.jsonl").exists()


@pytest.mark.parametrize("content, times, words", [
    ('exclude = ["/docs\\b"]', 1, b"single quotes"), ("delay = 0", 2, b"takes one file")])
def test_what_would_be_ignored_is_refused(seine, tmp_path, content, times, words):
    (tmp_path / "a.toml").write_text(content)
    result = seine("crawl", "http://127.0.0.1:1/", *["--config", "a.toml"] * times)
    assert result.returncode == 2 and words in result.stderr
