"""What a crawl writes to warc/, as another implementation reads it: npm's warcio."""

import base64
import gzip
import hashlib
import json
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

from crawling import log_lines
from fetching import raw
from webs import BUILD, Reply, page, wait_until

WARCIO = Path(__file__).parent / "warcio"
REAL_SITE = Path("/usr/share/doc/python3.11/html")
CRAWL = ["crawl", "--dir", "c", "--delay", "0", "--retries", "0"]

needs_real_site = pytest.mark.skipif(not REAL_SITE.exists(), reason="needs Debian's python3.11-doc")


def sha1(data):
    return hashlib.sha1(data).hexdigest()


class Archive:
    """Reads a folder, and checks what holds of every archive."""

    def __init__(self, crawl):
        assert (WARCIO / "node_modules").exists(), "warcio is not installed; `./run test` installs it"
        self.folder = crawl / "warc"
        self.files = sorted(self.folder.glob("*.warc.gz"))
        for file in self.files:
            gzip.decompress(file.read_bytes())  # warcio passes over a torn end in silence
        read = subprocess.run(["node", WARCIO / "read.js", *self.files], capture_output=True, timeout=120)
        assert (read.returncode, read.stderr) == (0, b"")
        found = json.loads(read.stdout)
        self.records = found["records"]
        self.replies = self.of_type("response", "revisit")
        self.by_id = {record["warc"]["WARC-Record-ID"]: record for record in self.records}
        self.by_url = {record["warc"]["WARC-Target-URI"]: record for record in self.replies}
        self._check_records()
        self._check_index(found["index"])

    def of_type(self, *types):
        return [record for record in self.records if record["warc"]["WARC-Type"] in types]

    def body_of(self, url):
        """The SHA-1 of the decoded body that a replay of the last visit gives."""
        record = self.by_url[url]
        return self.by_id.get(record["warc"].get("WARC-Refers-To"), record)["content"]

    def _check_records(self):
        assert len(self.by_id) == len(self.records)
        assert [(info["file"], info["offset"]) for info in self.of_type("warcinfo")] == [
            (file.name, 0) for file in self.files]
        assert [self.by_id[request["warc"]["WARC-Concurrent-To"]] for request in self.of_type("request")] == (
            self.replies)
        for record in self.of_type("response"):
            digest = base64.b32encode(bytes.fromhex(record["payload"])).decode()
            assert record["warc"]["WARC-Payload-Digest"] == "sha1:" + digest
            assert int(record["http"].get("Content-Length", record["length"])) == record["length"]
            assert "transfer-encoding" not in map(str.lower, record["http"])
        for record in self.of_type("revisit"):
            original = self.by_id[record["warc"]["WARC-Refers-To"]]["warc"]
            assert (record["length"], original["WARC-Type"]) == (0, "response")
            assert record["warc"]["WARC-Payload-Digest"] == original["WARC-Payload-Digest"]
            assert record["warc"]["WARC-Refers-To-Target-URI"] == original["WARC-Target-URI"]

    def _check_index(self, theirs):
        names = ["url", "status", "digest", "filename", "offset", "length"]
        ours = []
        for file in self.files:
            lines = (self.folder / file.name.replace(".warc.gz", ".cdxj")).read_text().splitlines()
            assert lines == sorted(lines)
            for _, time, entry in (line.split(" ", 2) for line in lines):
                ours.append([time, *map(json.loads(entry).get, names)])
        assert sorted(ours) == sorted(
            [entry["timestamp"], *(str(entry[name]) for name in names)] for entry in theirs)
        assert len(list(self.folder.iterdir())) == 2 * len(self.files)


def check_real_site(crawl):
    archive = Archive(crawl)
    pages = {line["url"] for line in log_lines(crawl) if line["status"] == 200}
    paths = set()
    for url in pages:
        path = REAL_SITE / unquote(urlsplit(url).path[1:] or "index.html")
        assert archive.body_of(url) == sha1(path.read_bytes()), url
        paths.add(path)
    # Nothing links to a few pieces that are only there to be included.
    assert len(set(REAL_SITE.rglob("*.html")) - paths) <= 4
    return archive


@needs_real_site
def test_a_real_site_over_http2(seine, nginx, tmp_path):
    site = nginx(REAL_SITE, tls=True)
    assert seine(*CRAWL, site.url(), "--assets", "--per-host", 4, "--ca-file", site.ca_file).returncode == 0
    archive = check_real_site(tmp_path / "c")
    assert {(record["warc"]["WARC-Protocol"], record["start_line"][:9]) for record in archive.replies} == {
        ("h2", "HTTP/1.1 ")}
    assert archive.by_url[site.url("/index.html")]["warc"]["WARC-Type"] == "revisit"


@needs_real_site
def test_a_real_site_chunked_and_killed_twice(seine, nginx, tmp_path):
    site = nginx(REAL_SITE, directives="gzip on;")
    command = [*CRAWL, site.url(), "--warc-size", "1M"]
    for requests in (100, 300):
        with subprocess.Popen([BUILD / "seine", *command, "--delay", "0.005"], cwd=tmp_path,
                              stderr=subprocess.DEVNULL) as crawl:
            try:
                wait_until(lambda: len(site.log()) >= requests, seconds=60)
            finally:
                crawl.kill()
        assert crawl.returncode == -9
    assert seine(*command).returncode == 0

    archive = check_real_site(tmp_path / "c")
    assert len(archive.files) > 5
    front = archive.by_url[site.url()]["http"]
    assert (front["X-Crawler-Transfer-Encoding"], front["Content-Encoding"]) == ("chunked", "gzip")
    assert seine("cat", "c", site.url("/index.html")).stdout == (REAL_SITE / "index.html").read_bytes()


def test_stored_heads_are_true_of_their_bodies(seine, server, tmp_path):
    ok = b"HTTP/1.1 200 OK\r\nConnection: close\r\n"
    cases = {
        "/chunks": (ok + b"Transfer-Encoding: chunked\r\n\r\n"
                    b"3;x\r\n2\r\n\r\n4\r\nab\r\n\r\n0\r\nX-End: 1\r\n\r\n", b"2\r\nab\r\n", None),
        "/early": (b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n" + ok + b"\r\nhinted", b"hinted", None),
        "/old": (b"HTTP/1.0 200 OK\nX-Folded: a\n b\n\n\r\n\r\nWARC/1.1\0", b"\r\n\r\nWARC/1.1\0", None),
        "/type": (ok + b'Content-Type: a/"\\\xff\r\n\r\ntyped', b"typed", None),
        "/short": (ok + b"Content-Length: 99\r\n\r\nstart", b"start", "disconnect"),
        "/long": (ok + b"\r\n" + b"x" * 3000, b"x" * 2000, "length"),
    }
    site = server({"/": page(*cases), **{target: raw(case[0]) for target, case in cases.items()}})
    assert seine(*CRAWL, site.url(), "--max-body", 2000).returncode == 0
    archive = Archive(tmp_path / "c")
    for target, (_, body, truncated) in cases.items():
        assert archive.body_of(site.url(target)) == sha1(body), target
        assert archive.by_url[site.url(target)]["warc"].get("WARC-Truncated") == truncated
        assert seine("cat", "c", site.url(target)).stdout == body


def test_revisits_lead_to_the_first_copy(seine, server, tmp_path):
    def unchanging(request):
        known = "if-none-match" in request.headers
        return Reply(status=304) if known else Reply("same", headers={"ETag": '"1"'})

    site = server({"/": page("/first", "/copy"), "/first": unchanging, "/copy": unchanging})
    for again in ([], ["--recrawl-after", 0], ["--recrawl-after", 0]):
        assert seine(*CRAWL, site.url(), *again).returncode == 0
    archive = Archive(tmp_path / "c")
    profiles = [record["warc"]["WARC-Profile"].rpartition("/")[2] for record in archive.of_type("revisit")]
    assert profiles == ["identical-payload-digest"] + ["server-not-modified"] * 4
    for target in ("/first", "/copy"):
        assert archive.body_of(site.url(target)) == sha1(b"same")
        assert seine("cat", "c", site.url(target)).stdout == b"same"
