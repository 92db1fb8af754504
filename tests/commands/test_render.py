"""--render: the links that a browser finds, and what becomes of its DOM."""

import json
import shutil
import struct
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from crawling import CRAWL, json_lines, logged, succeeded, totals
from listening import report_figures
from rendering import ALWAYS, AUTO, PROSE, data, docsify_site, explained, fetched, script, scripted, vue_site
from test_replay import LOAD, WORKER
from webs import Reply, page, redirect, wait_until


def test_a_vue_app_is_a_shell_until_it_is_rendered(seine, server, tmp_path):
    site = server(vue_site())
    told = succeeded(seine(*CRAWL, site.url()))
    assert "1 page looks like an empty shell" in told and "--render auto" in told
    assert site.targets() == ["/"]
    assert "--render auto" in explained(seine, site.url())["text"]

    told = succeeded(seine(*AUTO, site.url()))
    assert "7 pages were rendered for looking like an empty shell." in told and "crawl again" not in told
    assert fetched(tmp_path, site) == {"/", *(f"/item/{n}" for n in range(1, 7))}
    asked = Counter(site.targets())
    assert asked.pop("/") == 2 and set(asked.values()) == {1} and {"/vue.js", "/api/6"} <= set(asked)
    rendering = totals(seine)["rendering"]
    assert (rendering["rendered"], rendering["links"], rendering["requests"]) == (7, 6, 10)
    assert explained(seine, site.url("/item/1"))["rendering"] == {"rendered": True, "reason": "shell",
                                                                  "links": 2}

    assert '<a href="/item/3"' in succeeded(seine("cat", "crawl", site.url("/item/1")))
    assert succeeded(seine("cat", "crawl", site.url("/item/1"), "--response")) == site.routes["/"]
    rows = json_lines(succeeded(seine("export", "crawl", "--format", "jsonl")))
    assert {row["title"] for row in rows} == {f"Item {n}" for n in range(7)}
    assert len({row["digest"] for row in rows}) == 7
    figures = report_figures(tmp_path / "crawl")
    assert "Rendering found 6 links that the pages' HTML lacks." in figures["summary"]["rendering"]


@pytest.mark.parametrize("browser", ["chromium-headless-shell", "chromium"])
def test_the_routes_of_docsify_are_pages(seine, server, tmp_path, browser):
    site = server(docsify_site())
    succeeded(seine(*AUTO, site.url("/#/"), "--browser", browser))
    assert fetched(tmp_path, site) == {"/", *(f"/#/chapter-{n}" for n in range(4))}
    assert Counter(site.targets())["/docsify.js"] == Counter(site.targets())["/_sidebar.md"] == 1
    assert not any("#" in request.target + request.headers.get("referer", "") for request in site.log())

    chapter = site.url("/#/chapter-2")
    assert explained(seine, chapter)["path"][-1] == site.url("/#/chapter-1")
    assert explained(seine, chapter)["rendering"]["reason"] == "route"
    assert "The story of number 2" in succeeded(seine("cat", "crawl", chapter, "--markdown"))
    dom = seine("cat", "crawl", chapter).stdout
    assert "The story of number 2" in succeeded(seine("extract", "--base", chapter, stdin=dom))
    texts = {row["url"]: row["text"] for row in json_lines(succeeded(seine("export", "crawl", "--text")))}
    assert "The story of number 2" in texts[chapter]
    links = json_lines(succeeded(seine("export", "crawl", "--links", "--format", "jsonl")))
    assert any(link["from"] == chapter and link["to"] == site.url("/#/chapter-3") for link in links)


def test_an_offline_copy_shows_the_dom(seine, server, chromium, tmp_path):
    site = server(docsify_site(2))
    succeeded(seine(*AUTO, site.url()))
    site.stop()
    rows = json_lines(succeeded(seine("export", "crawl", "--pages", "copy", "--format", "jsonl")))
    files = {row["url"]: tmp_path / "copy" / row["file"] for row in rows}
    chromium.get(files[site.url("/#/chapter-0")].as_uri())
    following = chromium.find_element("link text", "Next").get_attribute("href")
    assert following == files[site.url("/#/chapter-1")].as_uri()
    chromium.get(following)
    assert "The story of number 1" in chromium.find_element("tag name", "body").text
    assert any("script-src 'none'" in entry["message"] for entry in chromium.get_log("browser"))


def test_a_route_obeys_the_rules_and_outlasts_a_redirect(seine, server, tmp_path):
    app = scripted("add('#/other'); add('/app/logout#/now'); add('/app/login')")
    site = server({"/app": redirect("/app/"), "/app/": app, "/app/login": redirect("/app/#/form")})
    (tmp_path / "seeds.txt").write_text(site.url("/app#/start") + "  # a comment")
    succeeded(seine(*AUTO, "--seeds", "seeds.txt", "--scope", "prefix", "--exclude", "logout$"))
    assert fetched(tmp_path, site) == {"/app#/start", "/app/#/start", "/app/#/other", "/app/login",
                                       "/app/#/form"}
    assert explained(seine, site.url("/app#/start"))["location"] == site.url("/app/#/start")
    assert explained(seine, site.url("/app/logout#/now"))["rule"] == "--exclude logout$"
    succeeded(seine("forget", "crawl", "--missing"))
    assert totals(seine)["urls"]["queued"] == 0


def test_auto_sees_no_change_where_there_is_none(seine, server):
    site = server({"/": page(*(f"/{n}" for n in range(12)))},
                  default=scripted("document.body.append('Hi')", PROSE))
    succeeded(seine(*AUTO, site.url()))
    before = totals(seine)["rendering"]
    assert before["rendered"] > 0 and before["reasons"]["no_gain"] > 0
    succeeded(seine(*CRAWL, "--recrawl-after", 0, "--weight", "/1[01]$=9"))
    assert (totals(seine)["revisits"], totals(seine)["rendering"]) == ({"made": 13, "changed": 0}, before)


def test_without_a_browser_a_route_is_no_page(seine, server, tmp_path):
    site = server({"/": page("#/a", "/b#!/c"), "/b": page()})
    (tmp_path / "seeds.txt").write_text(site.url("/b#/d"))
    succeeded(seine(*CRAWL, site.url("/#/start"), "--seeds", "seeds.txt"))
    assert fetched(tmp_path, site) == {"/", "/b"}
    assert explained(seine, site.url("/#/start"))["state"] == "fetched"
    assert succeeded(seine("cat", "crawl", site.url("/b#/d"))) == page().body
    rows = json_lines(succeeded(seine("export", "crawl", "--seeds", "--format", "jsonl")))
    assert [row["status"] for row in rows] == [200, 200]


LINK_SOURCES = {
    "timer": "setTimeout(() => add('/found'), 4000)",
    "frames": "requestAnimationFrame(() => requestAnimationFrame(() => add('/found')))",
    "online": "navigator.onLine && add('/found')",
    "chain": "setTimeout(async () => { await fetch('/empty'); setTimeout(() => add('/found'), 900) }, 4900)",
    "unread body": "fetch('/large').then(() => setTimeout(() => add('/found'), 100))",
    "module": "import('/module.js').then((module) => add(module.default))",
    "worker": "new Worker('/worker.js').onmessage = ({data}) => add(data)",
    "database": """indexedDB.open("a").onupgradeneeded = ({target}) => { target.result.createObjectStore("b");
        target.onsuccess = () => target.result.transaction("b").objectStore("b").get(1).onsuccess =
            () => setTimeout(() => add('/found'), 500) }""",
    "digest": "crypto.subtle.digest('SHA-512', new Uint8Array(5e7)).then(() => add('/found'))",
    "open shadow": "add('/found', box.attachShadow({mode: 'open'}))",
    "closed shadow": "add('/found', box.attachShadow({mode: 'closed'}))",
    "blank frame": "add('/found', box.appendChild(document.createElement('iframe')).contentDocument.body)",
    "frame": "box.appendChild(document.createElement('iframe')).src = '/frame'",
    "pushState": "history.pushState({}, '', '/found'); history.pushState({}, '', location.origin + '/start')",
    "relative": "history.replaceState({}, '', '/start'); add('found')",
    "navigation": "onload = () => location.assign('/found')",
    "window": "window.open('/found')",
    "half an emoji": "box.append('😀'.slice(0, 1), '\\\\ud83d😀'); add('/found')",
    "scroll": """box.style.marginTop = "3500px"; box.style.marginBottom = "3500px"; box.append("x");
        new IntersectionObserver(([seen]) => seen.isIntersecting && add('/found')).observe(box)""",
    "panel with few rows": """box.style = "height: 400px; overflow: auto";
        box.innerHTML = "<div style='height: 2000px'><a></a></div>";
        box.onscroll = () => setTimeout(() =>
            box.querySelector("a").href = box.scrollTop === 800 ? '/found' : "")""",
}


def test_each_way_to_make_a_link(seine, server, tmp_path):
    def own(request):
        """Each page has a directory of its own, so that its link is too."""
        _, number, name = (request.target + "/").split("/")[:3]
        if not number.isdigit():
            return Reply(status=404)
        source = list(LINK_SOURCES.values())[int(number)]
        pages = {"deep": scripted(source.replace("'/", f"'/{number}/"), "<div id=box></div>"),
                 "large": data("x" * 5_000_000), "module.js": script(f"export default '/{number}/found'"),
                 "worker.js": script("fetch('name').then((reply) => reply.json()).then(postMessage)"),
                 "name": data(f"/{number}/found"),
                 "frame": scripted("window === top || add('found')")}
        return pages.get(name, Reply("", 404))

    site = server(default=own)
    succeeded(seine(*ALWAYS, *(site.url(f"/{n}/deep/") for n in range(len(LINK_SOURCES))), timeout=120))
    found = fetched(tmp_path, site)
    assert [name for n, name in enumerate(LINK_SOURCES) if f"/{n}/found" not in found] == []
    assert totals(seine)["errors"] == {}


def test_endless_scrolling_has_a_limit(seine, server, tmp_path):
    feed = """let n = 0; const more = () => add("/post/" + n++, document.body.appendChild(
        Object.assign(document.createElement("div"), {style: "height: 1000px"})));
        more(); more(); onscroll = more"""
    site = server({"/": scripted(feed)})
    assert "1 page went on below the last scroll" in succeeded(seine(*ALWAYS, site.url(), "--max-scrolls", 4))
    assert fetched(tmp_path, site) == {"/", *(f"/post/{n}" for n in range(6))}


def test_a_feed_that_watches_its_end_gives_all_its_batches(seine, server, tmp_path):
    def feed(request):
        return scripted(f"""let n = 0;
            new IntersectionObserver((seen) => seen.at(-1).isIntersecting && n < 5 &&
            rows.insertAdjacentHTML("beforeend", `<p style="height: {request.target[1:]}px">ROW${{++n}}`))
            .observe(end)""", "<div id=rows></div><div id=end>More</div>")

    site = server({f"/{height}": feed for height in range(1100, 1900, 100)})
    succeeded(seine(*ALWAYS, *map(site.url, site.routes)))
    assert [target for target in site.routes if "ROW5" not in succeeded(seine("cat", "crawl",
                                                                              site.url(target)))] == []


def test_styles_that_only_the_browser_has_are_stored(seine, server):
    source = """document.head.appendChild(document.createElement("style")).sheet
        .insertRule("p { color: red }");
        const sheet = new CSSStyleSheet(); sheet.insertRule("b::after { content: '<" + "/style>' }");
        box.attachShadow({mode: "open"}).adoptedStyleSheets = [sheet]"""
    site = server({"/": scripted(source, "<div id=box></div>")})
    succeeded(seine(*ALWAYS, site.url()))
    dom = succeeded(seine("cat", "crawl", site.url()))
    assert "<style>p { color: red; }</style>" in dom
    assert r'''<style>b::after { content: "<\/style>"; }</style></template>''' in dom


def test_a_page_that_stays_empty_is_told_of(seine, server):
    site = server({"/": "<div id=root>Loading</div><script src=/gone.js></script>"})
    assert "1 page stayed empty" in succeeded(seine(*AUTO, site.url()))
    told = explained(seine, site.url())["text"]
    assert "It stayed empty" in told and "/gone.js (status 404)" in told
    site.routes["/gone.js"] = script("")
    for flags in [], ["--render", "auto"]:
        result = seine("check", site.url(), *flags)
        assert result.returncode == 3 and b"1 page has scripts and no content" in result.stdout


def test_pages_keep_their_encoding_and_share_no_storage(seine, server, tmp_path):
    source = """<meta charset="windows-1251"><body><script>document.body.append("Привет, " +
        [localStorage.n, sessionStorage.n, document.cookie, name].join(""), ".");
        localStorage.n = sessionStorage.n = name = "old"; document.cookie = "n=old"</script><a href=/b></a>"""
    site = server({"/": source.encode("cp1251"), "/b": source.encode("cp1251")})
    succeeded(seine(*ALWAYS, site.url(), "--tabs", 1))
    for target in "/", "/b":
        dom = seine("cat", "crawl", site.url(target)).stdout
        text = succeeded(seine("extract", "--base", site.url(), "--whole", "--format", "text", stdin=dom))
        assert text.strip() == "Привет, ."


def test_auto_learns_which_pages_gain(seine, server, tmp_path):
    notice = """<script>document.write("<p>" + "This site would like to set cookies. ".repeat(9) +
        "<a href=/privacy>Privacy</a>" +
        "<a href='http://127.0.0.2:1/share?" + location + "'>Share</a>")</script>"""

    def answer(request):
        kind, _, number = request.target[1:].partition("/")
        if kind != "story":
            return Reply(PROSE)
        n = int(number)
        comments = f"<div id=comments></div><script>comments.innerHTML = '<a href=/reply/{n}>'</script>"
        return Reply(f"{PROSE}<p>Story {n}</p>{notice}" + (comments if n % 10 == 7 else ""))

    site = server({"/": page(*(f"/story/{n}" for n in range(200)))}, default=answer)
    succeeded(seine(*AUTO, site.url(), timeout=120))
    assert {f"/reply/{n}" for n in range(7, 200, 10)} | {"/privacy"} <= fetched(tmp_path, site)
    reasons = totals(seine)["rendering"]["reasons"]
    assert reasons["no_scripts"] == 22 and reasons["no_gain"] >= 155 and reasons["gain"] >= 17
    assert "because rendering added links or text" in explained(seine, site.url("/story/197"))["text"]

    succeeded(seine(*CRAWL, "--render", "always", "--max-time", 0))
    assert totals(seine)["urls"]["queued"] >= reasons["no_gain"] - 1


def test_a_revisit_sees_what_only_the_scripts_change(seine, server, tmp_path):
    def shell(request):
        body = """fetch("/api").then((reply) => reply.json())
            .then((name) => { add(name); document.body.append(name) })"""
        return Reply(status=304) if "if-none-match" in request.headers else scripted(body,
                                                                                     headers={"ETag": "1"})

    site = server({"/": shell, "/api": [data("/first"), data("/second")]})
    succeeded(seine(*ALWAYS, site.url()))
    succeeded(seine(*CRAWL, "--recrawl-after", 0))
    assert fetched(tmp_path, site) == {"/", "/first", "/second"}
    stats = totals(seine)
    assert stats["revisits"]["changed"] == 1 and stats["rendering"]["rendered"] == 1


def test_screenshots_and_assets(seine, server, tmp_path):
    dot = Reply('<svg xmlns="http://www.w3.org/2000/svg"/>', headers={"Content-Type": "image/svg+xml"})
    styled = """document.head.appendChild(document.createElement("style")).sheet
        .insertRule("body { background: url(/dot.svg); height: 2500px; margin: 0 }"); add("/plain")"""
    site = server({"/": scripted(styled), "/plain": Reply(PROSE), "/dot.svg": dot})
    assert b"needs --render" in seine(*CRAWL, site.url(), "--screenshots").stderr
    assert b"--no-warc" in seine(*AUTO, site.url(), "--screenshots", "--no-warc").stderr
    succeeded(seine(*AUTO, site.url()))
    succeeded(seine(*AUTO, site.url(), "--screenshots", "--assets"))
    assert fetched(tmp_path, site) == {"/", "/plain", "/dot.svg"}

    rows = json_lines(succeeded(seine("export", "crawl", "--screenshots", "pictures", "--format", "jsonl")))
    pictures = {row["url"]: (tmp_path / "pictures" / row["file"]).read_bytes() for row in rows}
    assert {url: (png[1:4], struct.unpack(">II", png[16:24])) for url, png in pictures.items()} == {
        site.url(): (b"PNG", (1280, 2500)), site.url("/plain"): (b"PNG", (1280, 1000))}
    assert seine("cat", "crawl", site.url(), "--screenshot").stdout == pictures[site.url()]
    assert b"has no screenshot" in seine("cat", "crawl", site.url("/dot.svg"), "--screenshot").stderr


def test_check_follows_the_dom(seine, server, tmp_path):
    source = "fetch('links.json').then((reply) => reply.json()).then((all) => all.map((one) => add(one)))"
    files = {"index.html": scripted(source).body, "links.json": '["gone.html", "b.html#made", "b.html#not"]',
             "b.html": scripted("document.body.id = 'made'").body}
    (tmp_path / "site").mkdir()
    for name, text in files.items():
        (tmp_path / "site" / name).write_text(text)
    site = server({f"/{name}": text for name, text in files.items()})
    succeeded(seine(*ALWAYS, site.url("/index.html")))
    assert seine("check", "site").returncode == 3
    for target in ["site", "--render", "auto"], [site.url("/index.html"), "--render", "auto"], ["crawl"]:
        broken = json.loads(seine("check", *target, "--format", "json").stdout)["broken"]
        assert {link["url"].rpartition("/")[2] for link in broken} == {"gone.html", "b.html#not"}


def test_the_archive_replays_and_repairs(seine, server, chromium, tmp_path):
    site = server(docsify_site(2))
    succeeded(seine(*AUTO, site.url(), "--screenshots"))
    site.stop()
    before = totals(seine)
    shutil.rmtree(tmp_path / "crawl/state")
    succeeded(seine("repair", "crawl"))
    after = totals(seine)
    assert (after["urls"], after["links"]) == (before["urls"], before["links"])
    assert after["rendering"] == {**before["rendering"], "requests": 0}
    assert "The story of number 1" in succeeded(seine("cat", "crawl", site.url("/#/chapter-1")))

    warcs = sorted(tmp_path.glob("crawl/warc/*.warc.gz"))
    read = subprocess.check_output(["node", Path(__file__).parent / "warcio/read.js", *warcs])
    records = [record["warc"] for record in json.loads(read)["records"]]
    records = [{name.lower(): value for name, value in record.items()} for record in records]
    by_id = {record["warc-record-id"]: record for record in records}
    dom = next(one for one in records if one.get("warc-target-uri") == "urn:dom:" + site.url("/#/chapter-1"))
    response = by_id[dom["warc-concurrent-to"]]
    assert (response["warc-target-uri"], response["seine-route"]) == (site.url(), "#/chapter-1")

    succeeded(seine("export", "crawl", "--wacz", "crawl.wacz"))
    warc = Reply(b"".join(path.read_bytes() for path in warcs), headers={"Content-Type": "application/warc"})
    viewer = server({"/": "viewer", "/sw.js": script(WORKER.read_bytes()), "/crawl.warc.gz": warc})
    chromium.get(viewer.url())
    assert chromium.execute_async_script(LOAD, "/crawl.warc.gz") == ""
    chromium.execute_script("document.body.appendChild(document.createElement('iframe')).src = arguments[0]",
                            "/w/crawl/2999mp_/" + site.url("/#/chapter-1"))
    wait_until(lambda: "The story of number 1" in chromium.execute_script(
        "return frames[0].document.body?.textContent || ''"))
    chromium.get("about:blank")
    chromium.get_log("browser")  # which a later test would take for its own


def test_the_dashboard_says_what_was_rendered(seine, server, tab, tmp_path):
    site = server(vue_site(2))
    succeeded(seine(*AUTO, site.url()))
    tab.open((tmp_path / "crawl/report.html").as_uri())
    assert "3 pages were rendered" in tab.text("#rendering")
    assert "Rendered for looking like an empty shell: 2 more links" in tab.texts("#pages-rows .rendered")
    assert [line["rendering"]["links"] for line in logged(tmp_path)] == [2, 0, 0]
