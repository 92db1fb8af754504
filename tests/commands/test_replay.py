"""An archive as ReplayWeb.page shows it: through wabac.js, a service worker in Chromium."""

import gzip
import time
from pathlib import Path

from crawling import CRAWL, succeeded
from fetching import typed
from webs import Reply, page

WORKER = Path(__file__).parent / "warcio/node_modules/@webrecorder/wabac/dist/sw.js"

LOAD = """
const done = arguments[0];
const workers = navigator.serviceWorker;
workers.onmessage = ({data}) => (data.msg_type === "collAdded" || data.error) && done(data.error || "");
workers.oncontrollerchange = () => workers.controller.postMessage(
    {msg_type: "addColl", name: "crawl", file: {sourceUrl: location.origin + "/crawl.warc.gz"}});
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
    assert chromium.execute_async_script(LOAD) == ""
    assert {target: chromium.execute_async_script(REPLAY, site.url(target)) for target in pages} == {
        "/tagged": [200, "tagged"], "/to-a": [200, "A"], "/to-b": [200, "B"], "/a": [200, "A"],
        "/b": [200, "B"],
        "/copy": [200, "A"], "/gone": [404, "B"], "/packed": [200, "packed"]}
