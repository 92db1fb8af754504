"""--render: a page's own requests obey the crawl's rules, and the browser has no other way out."""

import gzip
import select
import socket
from collections import Counter

from crawling import logged, succeeded, totals
from nodes import Nodes
from rendering import ALWAYS, AUTO, PROSE, data, explained, fetched, script, scripted, vue_site
from webs import Reply, page, redirect, text

OPEN = {"Access-Control-Allow-Origin": "*"}


def asking_for(*urls, options="{}"):
    """A page that links /got/N or /lacks/N for each URL."""
    return scripted(f"""{list(urls)}.forEach((url, n) =>
        fetch(url, {options}).then(() => add("/got/" + n), () => add("/lacks/" + n)))""")


def test_robots_txt_and_the_lists_hold(seine, server, tmp_path):
    other = server({"/robots.txt": text("User-agent: *\nDisallow: /closed")}, "127.0.0.2",
                   default=data(1, headers=OPEN))
    blocked = server(address="127.0.0.3", default=data(1, headers=OPEN))
    urls = ["/private", "/logout", "/moved", other.url("/closed"), blocked.url(), other.url("/open"),
            "/packed"]
    site = server({"/": asking_for(*urls), "/robots.txt": text("User-agent: *\nDisallow: /private"),
                   "/moved": redirect("/private/too"),
                   "/packed": Reply(gzip.compress(b"1"), headers={"Content-Encoding": "gzip"})})
    (tmp_path / "blocked.txt").write_text("127.0.0.3\n")
    succeeded(seine(*ALWAYS, site.url(), "--allow-private", "--exclude", "logout", "--blocklist",
                    "blocked.txt"))
    assert fetched(tmp_path, site) == {"/", *(f"/lacks/{n}" for n in range(5)), "/got/5", "/got/6"}
    assert [target for target in site.targets() if "private" in target or "logout" in target] == []
    assert (other.targets(), blocked.log()) == (["/open"], [])
    assert explained(seine, site.url())["rendering"]["refused"] == totals(seine)["rendering"]["refused"] == 5


def test_private_addresses_are_closed_to_other_sites(seine, server, tmp_path):
    unnamed = server(address="127.0.0.2", default=data(1, headers=OPEN))
    seed = server({"/": page("/next"), "/next": page()}, "127.0.0.3", default=data(1, headers=OPEN))
    site = server({"/": asking_for(unnamed.url("/secret"), seed.url("/secret"))})
    succeeded(seine(*ALWAYS, site.url(), seed.url()))
    assert {"/lacks/0", "/lacks/1"} <= fetched(tmp_path, site)
    assert (unnamed.log(), seed.targets()) == ([], ["/", "/next"])
    assert "(a private address, see --allow-private)" in explained(seine, site.url())["text"]


def test_cookies_and_credentials_stay_with_their_own_pages(seine, server, tmp_path):
    site = server(default=data(1, headers=OPEN))
    frame = server({"/frame": scripted(f"fetch('{site.url('/from-frame')}')")}, "127.0.0.2")
    stranger = server({"/": asking_for(site.url("/from-stranger"))}, "127.0.0.3")
    own = """document.cookie = "made=2; path=/";
        fetch("/api", {headers: {"X-Token": document.cookie, "Accept": "application/json"}})"""
    site.routes["/"] = scripted(own, f"<iframe src={frame.url('/frame')}></iframe>",
                                {"Set-Cookie": ["shown=1", "hidden=3; HttpOnly"]})
    succeeded(seine(*ALWAYS, site.url(), stranger.url(), "--allow-private", "--user", "name:sesame"))
    headers = {request.target: request.headers for request in site.log()}
    assert sorted(headers["/api"]["cookie"].split("; ")) == ["hidden=3", "made=2", "shown=1"]
    assert (headers["/api"]["x-token"], headers["/api"]["accept"]) == ("shown=1; made=2", "application/json")
    assert headers["/api"]["authorization"].startswith("Basic ") and headers["/api"]["referer"] == site.url()
    assert headers["/api"]["user-agent"] == headers["/"]["user-agent"]
    for target in "/from-frame", "/from-stranger":
        assert not {"cookie", "authorization"} & set(headers[target])
    archive = b"".join(gzip.decompress(path.read_bytes()) for path in tmp_path.glob("crawl/warc/*.gz"))
    assert b"GET /api " in archive and b"shown=1" not in archive and b"Authorization" not in archive


def test_another_origin_is_read_only_if_it_allows_that(seine, server, tmp_path):
    other = server({"/open": data(1, headers=OPEN), "/closed": data(1)}, "127.0.0.2")
    site = server({"/": asking_for(other.url("/open"), other.url("/closed"),
                                   options="{headers: {'X-Key': '7'}}")})
    succeeded(seine(*ALWAYS, site.url(), "--allow-private"))
    assert fetched(tmp_path, site) == {"/", "/got/0", "/lacks/1"}
    assert [request.headers.get("x-key") for request in other.log()] == [None, "7", "7"]


def test_requests_go_through_the_proxy(seine, server, proxy, tmp_path):
    site, through = server(vue_site(0)), proxy()
    succeeded(seine(*ALWAYS, site.url(), "--proxy", through.url))
    assert sorted(through.targets()) == sorted(site.targets()) == ["/", "/api/0", "/app.js", "/router.js",
                                                                   "/vue.js"]


def test_no_form_is_sent(seine, server, tmp_path):
    forms = """<form action=/sent/get><input name=a></form><form action=/sent/post method=post></form>
        <iframe name=into></iframe><form action=/sent/framed target=into></form>"""
    source = """[...document.forms].forEach((form) => form.submit());
        navigator.sendBeacon("/sent/beacon", "a");
        fetch("/sent/fetch", {method: "POST", body: new FormData()}).catch(() => add("/after"))"""
    site = server({"/": scripted(source, forms)})
    succeeded(seine(*ALWAYS, site.url()))
    assert site.targets() == ["/", "/after"]
    assert "/sent/fetch (only GET requests are sent)" in explained(seine, site.url())["text"]


def test_the_browser_has_no_network(seine, server, running, tmp_path):
    stream = running(socket.create_server(("127.0.0.1", 0)))
    datagrams = running(socket.socket(type=socket.SOCK_DGRAM))
    datagrams.bind(("127.0.0.1", 0))
    tcp, udp = (f"127.0.0.1:{one.getsockname()[1]}" for one in (stream, datagrams))
    hints = f"""<link rel=preconnect href=http://{tcp}><link rel=prefetch href=http://{tcp}/a>
        <script type=speculationrules>{{"prefetch": [{{"urls": ["http://{tcp}/b"]}}]}}</script>"""
    source = f"""new WebSocket("ws://{tcp}").onerror = () => add("/no-socket");
        const peer = new RTCPeerConnection({{iceServers: [{{urls: "stun:{udp}"}},
            {{urls: "turn:{tcp}?transport=tcp", username: "a", credential: "b"}}]}});
        peer.createDataChannel("a"); peer.setLocalDescription();
        new WebTransport("https://{udp}").ready.catch(() => {{}});
        navigator.serviceWorker.register("/out.js"); new SharedWorker("/out.js"); new Worker("/out.js")"""
    site = server({"/": scripted(source, hints), "/out.js": script(f"new WebSocket('ws://{tcp}')")})
    succeeded(seine(*ALWAYS, site.url(), "--allow-private"))
    assert "/no-socket" in fetched(tmp_path, site)
    assert select.select([stream, datagrams], [], [], 0)[0] == []
    assert all(request.headers["user-agent"].startswith("seine/") for request in site.log())


def gaps(site):
    """Before each request but the first: its target, and the time since the last reply."""
    log = site.log()
    return [(after.target, after.arrived - before.replied) for before, after in zip(log, log[1:])]


def test_a_pages_requests_take_turns_and_put_off_the_next_page(seine, server):
    slow = Reply("1", delay=0.3)
    site = server({"/": Reply(asking_for("/a", "/b", "/c").body + "<a href=/next>"), "/a": slow, "/b": slow,
                   "/c": slow})
    succeeded(seine(*ALWAYS, site.url(), "--delay", 2, "--exclude", "got"))
    waits = dict(gaps(site))
    assert min(waits.values()) >= 0 and waits["/next"] >= 2
    assert sorted(waits[target] for target in ("/a", "/b", "/c"))[1] < 2


def test_they_obey_a_crawl_delay_at_no_cost_to_the_page(seine, server, tmp_path):
    source = """setTimeout(() => add("/gave-up"), 500);
        Promise.all([..."abcdefgh"].map((url) => fetch(url)))
            .then(() => document.links.length || add("/all"))"""
    site = server({"/": scripted(source), "/robots.txt": text("User-agent: *\nCrawl-delay: 1")})
    succeeded(seine(*ALWAYS, site.url(), "--render-timeout", 6))
    assert min(gap for _, gap in gaps(site)) >= 1
    assert "/all" in fetched(tmp_path, site) and totals(seine)["errors"] == {}


def test_a_page_whose_api_fails_is_tried_again(seine, server, tmp_path):
    source = "fetch(location + '/api').then((reply) => reply.json()).then(add)"
    busy = Reply(status=503, headers={"Retry-After": "1"})
    site = server({"/a": scripted(source), "/a/api": [busy, data("/found")],
                   "/b": scripted(source), "/b/api": Reply(status=500)})
    succeeded(seine(*ALWAYS, site.url("/a"), site.url("/b"), "--tabs", 1))
    assert "/found" in fetched(tmp_path, site)
    assert Counter(site.targets()) == {"/a": 2, "/a/api": 2, "/b": 3, "/b/api": 3, "/found": 1}
    assert gaps(site)[[request.status for request in site.log()].index(503)][1] >= 1
    assert totals(seine)["errors"] == {"render_incomplete": 1}
    assert logged(tmp_path)[0]["detail"] == f"its request for {site.url('/a/api')} failed (overloaded)"


def test_a_shell_whose_library_fails_is_tried_again(seine, server, tmp_path):
    library = server({"/app.js": [Reply(status=500), script("add('/found')")]}, "127.0.0.2")
    site = server({"/": scripted("").body + f"<script src={library.url('/app.js')}></script>"})
    succeeded(seine(*AUTO, site.url(), "--allow-private"))
    assert "/found" in fetched(tmp_path, site) and totals(seine)["errors"] == {}


def test_an_endpoint_that_never_works_is_left_alone(seine, server):
    site = server({"/": page(*(f"/{n}" for n in range(40))), "/broken": Reply(status=503)},
                  default=scripted("fetch('/broken')", PROSE))
    succeeded(seine(*AUTO, site.url()))
    assert Counter(site.targets())["/broken"] <= 5
    assert totals(seine)["errors"] == {} and totals(seine)["rendering"]["rendered"] <= 15


def test_an_answer_that_hands_out_a_cookie_is_not_kept(seine, server, tmp_path):
    def gate(request):
        return data(1) if "cookie" in request.headers else Reply("", 302,
                                                                 {"Location": "/gate", "Set-Cookie": "a=1"})

    site = server({"/": asking_for("/gate"), "/gate": gate})
    succeeded(seine(*ALWAYS, site.url()))
    assert "/got/0" in fetched(tmp_path, site)


def test_a_dead_host_holds_up_no_page(seine, server, tmp_path):
    dead = server(address="127.0.0.2")
    dead.stop()
    site = server({f"/{n}": PROSE + asking_for(dead.url(f"/{n}")).body for n in range(6)})
    succeeded(seine(*ALWAYS, *map(site.url, site.routes), "--allow-private", "--retry-wait", 600))
    assert totals(seine)["rendering"]["refused"] == 6 and totals(seine)["errors"] == {}


def test_a_cluster_renders(server, redis_server, running, tmp_path):
    library = server({"/add.js": script("add('#/' + location.hostname)"),
                      "/robots.txt": text("User-agent: *\nDisallow: /closed")}, "127.0.0.9")
    tags = f"<script src={library.url('/add.js')}></script><script src={library.url('/closed.js')}></script>"
    sites = [server({"/": scripted("").body + tags}, f"127.0.0.{n}") for n in range(1, 5)]
    nodes = running(Nodes(tmp_path, redis_server(), *(site.url() for site in sites), "--delay", 0,
                          "--render", "auto", "--tabs", 1, "--allow-private"))
    assert [node.wait(90) for node in [nodes.start(), nodes.start()]] == [0, 0]
    assert {line["url"] for log in nodes.logged() for line in log} == {
        site.url(target) for site in sites for target in ("/", f"/#/{site.address}")}
    assert set(library.targets()) == {"/add.js"} and nodes.stats()["rendering"]["rendered"] == 8
