"""An archive as ReplayWeb.page shows it: through wabac.js, a service worker in Chromium."""

import gzip
import hashlib
import json
import shutil
import time
import zipfile
from pathlib import Path

from crawling import CRAWL, json_lines, succeeded
from fetching import typed
from webs import Reply, page, redirect

WORKER = Path(__file__).parent / "warcio/node_modules/@webrecorder/wabac/dist/sw.js"

LOAD = """
const [file, done] = arguments;
const workers = navigator.serviceWorker;
workers.onmessage = ({data}) => (data.msg_type === "collAdded" || data.error) && done(data.error || "");
workers.oncontrollerchange = () => workers.controller.postMessage(
    {msg_type: "addColl", name: "crawl", file: {sourceUrl: location.origin + file}});
workers.register("/sw.js");
"""
REPLAY = """
const [url, done] = arguments;
fetch("/w/crawl/2999mp_/" + url).then(async (reply) => done([reply.status, await reply.text()]));
"""


def test_revisits_redirects_and_codings_replay(seine, server, chromium, tmp_path):
    def tagged(request):
        known = "if-none-match" in request.headers
        tagged = Reply("tagged", headers={"ETag": "1", "Content-Type": "text/plain"})
        return Reply(status=304) if known else tagged

    def moved(target):
        return Reply("Moved", 301, {"Location": target})

    pages = {"/tagged": tagged, "/to-a": moved("/a"), "/to-b": moved("/b"), "/a": typed("A", "text/plain"),
             "/b": typed("B", "text/plain"), "/copy": typed("A", "text/plain"),
             "/gone": Reply("B", 404, {"Content-Type": "text/plain"}),
             "/packed": typed(gzip.compress(b"packed"), "text/plain", "gzip")}
    site = server({"/": page(*pages), **pages})
    succeeded(seine(*CRAWL, site.url()))
    time.sleep(1)  # a WARC date has whole seconds, and a revisit in its original's second is passed over
    succeeded(seine(*CRAWL, "--recrawl-after", 0))
    assert [request.status for request in site.log() if request.target == "/tagged"] == [200, 304]
    site.stop()

    warc = b"".join(path.read_bytes() for path in sorted(tmp_path.glob("crawl/warc/*.warc.gz")))
    viewer = server({"/": "viewer", "/sw.js": typed(WORKER.read_bytes(), "text/javascript"),
                     "/crawl.warc.gz": typed(warc, "application/octet-stream")})
    chromium.get(viewer.url())
    assert chromium.execute_async_script(LOAD, "/crawl.warc.gz") == ""
    assert {target: chromium.execute_async_script(REPLAY, site.url(target)) for target in pages} == {
        "/tagged": [200, "tagged"], "/to-a": [200, "A"], "/to-b": [200, "B"], "/a": [200, "A"],
        "/b": [200, "B"],
        "/copy": [200, "A"], "/gone": [404, "B"], "/packed": [200, "packed"]}


def test_a_wacz_replays_from_a_server_that_sends_ranges(seine, server, nginx, chromium, tmp_path):
    many = [f"/Page/{n}?b={n}&a=%C3%A9" for n in range(1100)]  # more than one block of the index
    site = server(
        {
            "/": page(*many, "/moved", "/copy").body + "<title>The start</title>",
            "/moved": redirect("/copy"),
            "/copy": typed(many[0], "text/plain"),
            **{target: typed(target, "text/plain") for target in many},
        }
    )
    succeeded(seine(*CRAWL, site.url(), "--warc-size", "300K", "--max-fruitless", 0))
    site.stop()
    (tmp_path / "viewer").mkdir()
    assert "with 1 page in" in succeeded(seine("export", "crawl", "--wacz", "viewer/crawl.wacz"))
    assert b"exists already" in seine("export", "crawl", "--wacz", "viewer/crawl.wacz").stderr
    assert [file.name for file in (tmp_path / "viewer").iterdir()] == ["crawl.wacz"]

    with zipfile.ZipFile(tmp_path / "viewer/crawl.wacz") as wacz:
        def digest(name):
            return "sha256:" + hashlib.sha256(wacz.read(name)).hexdigest()
        listed = json.loads(wacz.read("datapackage.json"))["resources"]
        assert {one["path"]: (one["hash"], one["bytes"]) for one in listed} == {
            one.filename: (digest(one), one.compress_size) for one in wacz.infolist()[:-2]}
        assert json.loads(wacz.read("datapackage-digest.json"))["hash"] == digest("datapackage.json")
        pages = json_lines(wacz.read("pages/pages.jsonl").decode())
        assert [line["title"] for line in pages] == ["All Pages", "The start"]
        index = gzip.decompress(wacz.read("indexes/index.cdx.gz")).splitlines()
        assert index == sorted(index) and len(index) == 1104 and len(listed) > 4

    shutil.copy(WORKER, tmp_path / "viewer")
    (tmp_path / "viewer/index.html").write_text("viewer")
    chromium.get(nginx(tmp_path / "viewer").url())
    assert chromium.execute_async_script(LOAD, "/crawl.wacz") == ""
    for target, body in [("/moved", many[0]), *((target, target) for target in many[::50] + many[990:1000])]:
        assert chromium.execute_async_script(REPLAY, site.url(target)) == [200, body]
