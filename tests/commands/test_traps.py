"""Endless sites end by themselves under the default limits, and large ones stay whole."""

import calendar
import datetime
import itertools
import json
import random
import re
import uuid
from urllib.parse import parse_qs, parse_qsl, quote, urlencode, urlsplit

import pytest

from crawling import CRAWL, totals, succeeded
from fetching import typed
from webs import Reply, page, redirect

BOUND = ["--max-pages", 3000]  # only so that an endless crawl fails soon
counter = itertools.count(1)


def shown(words, *links):
    """A page in a site's usual frame, which has a clock and a count of visitors."""
    return Reply(f"<title>The site</title><nav><a href=/about>About</a></nav><main>{words}</main>"
                 f"{page(*links).body}<footer>Made at {datetime.datetime.now():%H:%M:%S.%f}, "
                 f"for visitor {next(counter)}</footer>")


def value(target, name, default="1"):
    return parse_qs(urlsplit(target).query).get(name, [default])[0]


def number(target):
    return int(re.findall(r"-?\d+", target)[-1])


def word(n):
    return "".join("bcdfghklmn"[int(digit)] + "o" for digit in str(abs(n)))


def token():
    return uuid.UUID(int=random.Random(next(counter)).getrandbits(128)).hex


def month_path(n):
    return f"/events/{n // 12}/{n % 12 + 1:02}/"


def month_of(target):
    year, month = map(int, re.findall(r"\d+", target)[:2])
    return year * 12 + month - 1


def empty_month(target):
    n = month_of(target)
    days = calendar.HTMLCalendar().formatmonth(n // 12, n % 12 + 1)
    return shown(days, month_path(n - 1), month_path(n + 1))


def empty_day(target):
    day = datetime.date.fromisoformat(value(target, "date"))
    others = (day + datetime.timedelta(days) for days in (-7, -1, 1, 7))
    return shown(f"Nothing on {day:%A, %d %B %Y}.", *(f"?date={other}" for other in others))


def with_session(name):
    def answer(_):
        session = token()
        return shown("Welcome", *(name.format(path, session) for path in ("home", "news", "shop")))
    return answer


def echo(target):
    back = quote(target, safe="")
    return shown(f"Sign in to see {target}", f"/login?next={back}", f"/register?next={back}")


def past_the_end(target):
    n = int(value(target, "page"))
    posts = [f"/post/{word(n)}"] if n <= 3 else []
    return shown(f"Page {n} of 3", *posts, *(f"?page={other}" for other in range(max(n - 2, 1), n + 3)))


def through_redirects(target):
    n = number(target)
    return redirect(f"/list/{n}") if "go" in target else shown("Empty", f"/go/{n + 1}")


def with_menu(target):
    session, path = token(), urlsplit(target).path
    return shown(f"On {word(sum(path.encode()))}", *(f"/{word(n)}?zz={session}" for n in range(20)))


FILTERS = {"colour": "red blue green white", "size": "small medium large", "make": "acme bolt cora dune",
           "cloth": "wool silk linen", "order": "price name age", "view": "grid list", "money": "euro pound"}


def filtered(target):
    chosen = dict(parse_qsl(urlsplit(target).query))
    return shown("Ten shirts", *("?" + urlencode(sorted({**chosen, name: choice}.items()))
                                 for name, choices in FILTERS.items() for choice in choices.split()))


def french_month(target):
    names = "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre".split()
    year, name = target.split("/")[2:]
    n = int(year) * 12 + names.index(name)
    others = (n + step for step in (-1, 1))
    return shown(f"Rien en {name}", *(f"/agenda/{other // 12}/{names[other % 12]}" for other in others))


def next_and_login(target):
    if "login" in target:
        return shown("Sign in")
    return shown("No posts", f"/?page={number(target) + 1}", f"/login?next={quote(target, safe='')}")


# The seed, what answers a target, and the most requests.
ENDLESS = {
    "a known session id": ("/home", with_session("/{};jsessionid={}"), 5),
    "a known session id in the query": ("/home", with_session("/{}?PHPSESSID={}"), 5),
    "an unknown session id": ("/home", with_session("/{}?visit={}"), 300),
    "a session id as a folder": ("/home", with_session("/s/{1}/{0}"), 300),
    "links that echo the URL": ("/", echo, 300),
    "a session id in a long menu": ("/bo", with_menu, 800),
    "filters": ("/shop", filtered, 1200),
    "next beside a login link": ("/?page=1", next_and_login, 300),
    "months in another language": ("/agenda/2026/mai", french_month, 300),
    "a name that grows": ("/a", lambda target: shown("Home", target + "x"), 30),
    "ten relative links": ("/", lambda _: shown("Not found", *(f"{word(n)}/" for n in range(10))), 600),
    "one relative link": ("/", lambda _: shown("Home", "more/"), 30),
    "three relative links": ("/a/", lambda _: shown("Home", "css/", "img/", "www.other.test/"), 500),
    "a query that grows": ("/list?p=1", lambda target: shown("List", target + "&amp;p=2"), 30),
    "next past the last page": ("/blog?page=1", past_the_end, 300),
    "an offset": ("/find?from=0", lambda t: shown("No results", f"?from={number(t) + 25}"), 150),
    "months": (month_path(2026 * 12), empty_month, 300),
    "days": ("/agenda?date=2026-06-01", empty_day, 300),
    "through redirects": ("/list/1", through_redirects, 300),
    "a header's next": ("/api?page=1", lambda target: Reply("[]", headers={
        "Content-Type": "application/json", "Link": f"<?page={number(target) + 1}>; rel=next"}), 150),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_an_endless_site_ends(seine, server, kind):
    seed, answer, most = ENDLESS[kind]
    site = server({"/robots.txt": Reply(status=404), "/about": "About us"},
                  default=lambda request: "A post" if "/post/" in request.target else answer(request.target))
    succeeded(seine(*CRAWL, site.url(seed), *BOUND))
    assert 3 < len(site.targets()) <= most
    assert totals(seine)["urls"]["queued"] == 0


def chain(body, last=400):
    """Pages that link only the next one."""
    return {f"/p/{n}": shown(body(n), *([f"/p/{n + 1}"] if n < last else [])) for n in range(1, last + 1)}


def table(n):
    rows = random.Random(n)
    return "".join(f"<td>{rows.randrange(100)}" for _ in range(60))


def archive(first_year, years, has_story=lambda n: True):
    months = range(first_year * 12, (first_year + years) * 12)
    routes = {month_path(n): shown("Archive", *([f"/story/{word(n)}"] if has_story(n) else []),
                                   *([month_path(n - 1)] if n - 1 in months else []))
              for n in reversed(months)}
    return routes | {f"/story/{word(n)}": "A story" for n in months if has_story(n)}


def manual(versions, chapters):
    """The same text under many paths."""
    routes = {"/": page(*(f"/v{version}/" for version in range(versions)))}
    for version in range(versions):
        routes[f"/v{version}/"] = shown("Contents", f"{word(0)}.html")
        for n in range(chapters):
            following = [f"{word(n + 1)}.html"] if n + 1 < chapters else []
            routes[f"/v{version}/{word(n)}.html"] = shown(f"On {word(n + 500)}", *following)
    return routes


def tree(path, names, depth):
    """Only its leaves have any text."""
    if depth == 0:
        return {path: shown(word(int.from_bytes(path.encode(), "big") % 10**12))}
    routes = {path: shown(f"Index of {path}", *(f"{name}/" for name in names))}
    for name in names:
        routes |= tree(f"{path}{name}/", names, depth - 1)
    return routes


# The first route is the seed.
FINITE = {
    "words": chain(lambda n: f"The tale of {word(n)}"),
    "another script": chain(lambda n: "第" + chr(0x4E00 + n) + "話"),
    "words after a long menu": chain(lambda n: "<li>Menu</li>" * 1000 + word(n)),
    "pictures": chain(lambda n: f"<img src=/strips/{n}.png>"),
    "pictures in srcset": chain(lambda n: f"<picture><source srcset='/{word(n)}.jpg 2x'></picture>"),
    "pictures in a style": chain(lambda n: f"<p style='background: url(/{word(n)}.jpg)'>"),
    "a tree of letters": tree("/t/", "ab", 8),
    "a tree of numbers": tree("/t/", "0123", 4),
    "tables of numbers": chain(table),
    "text in a script": chain(lambda n: f'<script>show({{"title": "{word(n)}"}})</script>'),
    "a long gap": chain(lambda n: "" if 50 < n < 140 else word(n)),
    "numbered items": {f"/list?page={n}": shown("Items", f"/item/{n * 7}", *[f"?page={n + 1}"] * (n < 300))
                       for n in range(1, 301)} | {f"/item/{n * 7}": "An item" for n in range(1, 301)},
    "files of the page's number": {f"/p/{n}": shown("Get it", f"/file/{n}", *[f"/p/{n + 1}"] * (n < 300))
                                   for n in range(1, 301)}
    | {f"/file/{n}": typed(f"%PDF {n:05}", "application/pdf") for n in range(1, 301)},
    "an old archive": archive(1850, 25),
    "a yearly archive": archive(1960, 30, lambda n: n % 12 == 0),
    "a manual in many versions": manual(30, 25),
}


@pytest.mark.parametrize("kind", FINITE)
def test_a_finite_site_stays_whole(seine, server, kind):
    routes = FINITE[kind]
    site = server({**routes, "/about": "About us"})
    succeeded(seine(*CRAWL, site.url(next(iter(routes))), "--no-warc"))
    assert set(site.targets()) == {*routes, "/about"}
    assert totals(seine)["links"]["skipped"]["trap"] == 0


@pytest.mark.parametrize("flags", [[], ["--no-warc"]], ids=["with an archive", "without"])
def test_what_was_set_aside_is_named_and_can_be_released(seine, server, flags):
    site = server(chain(lambda _: "", 250))
    summary = succeeded(seine(*CRAWL, site.url("/p/1"), *flags))
    found = totals(seine)
    [family] = found["set_aside"]
    first = site.url(f"/p/{max(number(target) for target in site.targets() if target != '/about') + 1}")
    assert family == {"first_url": first, "links": 1}
    assert found["links"]["traps"]["fruitless"] == found["links"]["skipped"]["trap"] == 1
    assert first in summary and "--max-fruitless" in summary and first in succeeded(seine("stats", "crawl"))
    explained = json.loads(succeeded(seine("explain", "crawl", first, "--json")))
    assert (explained["trap"], "nothing new" in explained["text"]) == ("fruitless", True)

    succeeded(seine(*CRAWL, "--max-fruitless", 0))
    assert sorted(site.targets()) == sorted({*site.routes, "/about"})
    found = totals(seine)
    assert (found["links"]["skipped"]["trap"], found["set_aside"]) == (0, [])


def test_a_seed_releases_one_link(seine, server):
    site = server(chain(lambda _: "", 150))
    succeeded(seine(*CRAWL, site.url("/p/1")))
    succeeded(seine(*CRAWL, totals(seine)["set_aside"][0]["first_url"]))
    assert "/p/150" in site.targets()
    assert (totals(seine)["links"]["skipped"]["trap"], totals(seine)["set_aside"]) == (0, [])


def test_a_small_tree_is_crawled_breadth_first(seine, server):
    site = server({**tree("/t/", "ab", 5), "/about": "About us"})
    succeeded(seine(*CRAWL, site.url("/t/"), "--threads", 1))
    depths = [target.count("/") for target in site.targets() if target != "/about"]
    assert depths == sorted(depths)


def test_short_runs_end_a_trap_too(seine, server):
    site = server(chain(lambda _: ""))
    for pages in range(30, 300, 30):
        succeeded(seine(*CRAWL, site.url("/p/1"), "--max-pages", pages))
    assert totals(seine)["links"]["skipped"]["trap"] == 1


def test_session_ids(seine, server):
    site = server({"/?PHPSESSID=mine": page("/a;JSESSIONID=1?x=1", "/a?x=1&CFID=2&cftoken=3", "/b?sid=7",
                                            "/c"),
                   "/c": redirect("/c;jsessionid=4"), "/c;jsessionid=4": page("/d;jsessionid=4")})
    succeeded(seine(*CRAWL, site.url("/?PHPSESSID=mine")))
    assert sorted(site.targets()) == ["/?PHPSESSID=mine", "/a?x=1", "/b?sid=7", "/c", "/c;jsessionid=4", "/d"]
    for typed_in, known in [("/d;jsessionid=9", "/d"), ("/?PHPSESSID=mine", "/?PHPSESSID=mine")]:
        found = json.loads(succeeded(seine("explain", "crawl", site.url(typed_in), "--json")))
        assert (found["state"], found["url"]) == ("fetched", site.url(known))

    succeeded(seine(*CRAWL, "--keep-session-ids"))
    assert "/d;jsessionid=4" in site.targets()
