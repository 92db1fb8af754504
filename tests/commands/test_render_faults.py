"""--render: pages that misbehave, and a browser that is missing, dies or is left behind."""

import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest

from crawling import Background, logged, succeeded, totals
from rendering import ALWAYS, descendants, explained, fetched, is_running, scripted, vue_site
from webs import BUILD, page, wait_until

NUISANCES = {
    "/dialogs": "alert(); confirm(); prompt(); print(); onbeforeunload = () => 'stay'; add('/after-dialogs')",
    "/windows": "for (let n = 0; n < 100; n++) open('/after-windows')",
    "/reloads": "add('/after-reloads'); setInterval(() => location.reload(), 100)",
    "/ticks": "add('/after-ticks'); setInterval(() => { document.body.append('.'); fetch('/tick') }, 200)",
    "/stays": "add('/after-stays'); onpagehide = () => { for (;;); }",
    "/downloads": "add('/after-downloads'); Object.assign(document.links[0], {download: 'a'}).click()",
}


def test_a_nuisance_costs_nothing(seine, server, tmp_path):
    site = server({target: scripted(source) for target, source in NUISANCES.items()})
    succeeded(seine(*ALWAYS, *map(site.url, NUISANCES)))
    assert fetched(tmp_path, site) == {*NUISANCES, *("/after-" + target[1:] for target in NUISANCES)}
    assert totals(seine)["errors"] == {}


@pytest.mark.parametrize("source, flags, problem, keeps_dom", [
    ("setTimeout(() => { for (;;); })", ["--render-timeout", 5], "still running after 5", True),
    ("const all = []; for (;;) all.push(new Uint8Array(1e7).fill(1))", ["--render-memory", "300M"],
     "took more than 300", False),
    ("document.body.append('x'.repeat(2e6))", ["--max-body", "1M"], "larger than --max-body", False),
    ("onload = () => location = 'about:blank'", [], "left its own document", False)])
def test_a_page_past_a_limit_costs_only_itself(seine, server, tmp_path, source, flags, problem, keeps_dom):
    site = server({"/": scripted("add('/made');" + source, "<a href=/written></a>"),
                   "/written": scripted("add('/last')")})
    succeeded(seine(*ALWAYS, site.url(), "--tabs", 1, *flags))
    assert fetched(tmp_path, site) >= {"/", "/written", "/last", *["/made"] * keeps_dom}
    assert totals(seine)["errors"] == {"render_failed": 1}
    assert problem in explained(seine, site.url())["text"]


def test_a_page_makes_only_so_many_requests(seine, server):
    site = server({"/": scripted("for (let n = 0; n < 1010; n++) fetch('/' + n)")}, default="")
    succeeded(seine(*ALWAYS, site.url(), "--render-timeout", 100, timeout=120))
    assert len(site.targets()) == 1001 and totals(seine)["rendering"]["refused"] == 10


class HeldApp:
    """The Vue app, whose API holds back one answer until `go_on` is set."""

    def __init__(self, server):
        self.go_on = threading.Event()
        routes = vue_site()
        answer = routes["/api/2"]
        self.site = server({**routes, "/api/2": lambda _: self.go_on.wait(60) and answer})
        self.pages = {"/", *(f"/item/{n}" for n in range(1, 7))}

    def start(self, running, folder):
        crawl = running(Background(folder, *ALWAYS, self.site.url(), "--per-host", 4))
        wait_until(lambda: "/api/2" in self.site.targets(), 60)
        return crawl


def test_a_browser_that_dies_is_started_again(seine, server, running, tmp_path):
    app = HeldApp(server)
    crawl = app.start(running, tmp_path)
    os.kill(descendants(crawl.process.pid)[0], signal.SIGKILL)
    app.go_on.set()
    assert crawl.wait() == 0
    assert fetched(tmp_path, app.site) == app.pages and totals(seine)["errors"] == {}


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_no_browser_outlasts_the_crawl_and_nothing_is_lost(seine, server, running, tmp_path, ending):
    app = HeldApp(server)
    crawl = app.start(running, tmp_path)
    processes = descendants(crawl.process.pid)
    for pid in processes:
        os.kill(pid, signal.SIGSTOP)  # so that they cannot end of their own accord
    crawl.process.send_signal(ending)
    assert crawl.wait(15) in (-signal.SIGKILL, 130)
    wait_until(lambda: not any(map(is_running, processes)))

    app.go_on.set()
    succeeded(seine(*ALWAYS, app.site.url()))
    assert sorted(line["url"] for line in logged(tmp_path)) == sorted(map(app.site.url, app.pages))
    rendering = totals(seine)["rendering"]
    assert (rendering["rendered"], rendering["links"]) == (7, 6)


def test_pages_run_in_the_sandbox_without_our_secrets(server, running, tmp_path, monkeypatch):
    monkeypatch.setenv("SEINE_TOKEN", "sesame")
    app = HeldApp(server)
    crawl = app.start(running, tmp_path)
    folders = [Path(f"/proc/{pid}") for pid in descendants(crawl.process.pid)]
    tabs = [folder for folder in folders if b"--type=renderer" in (folder / "cmdline").read_bytes()]
    assert tabs
    for folder in tabs:
        status = dict(line.split(":\t", 1) for line in (folder / "status").read_text().splitlines())
        # Chromium has made a namespace of its own within ours, and filters the system calls.
        assert len(status["NSpid"].split()) > len(Path("/proc/self/status").read_text().split("NSpid:")[1]
                                                  .split("\n")[0].split()) + 1
        assert status["Seccomp"] == "2" and status["Uid"].split()[0] != "0"
    assert b"sesame" not in (folders[0] / "environ").read_bytes()
    app.go_on.set()


def test_without_a_browser_or_a_sandbox_it_refuses(seine, server, tmp_path):
    site = server({"/": page()})

    def refusal(result):
        assert result.returncode == 2 and not (tmp_path / "crawl").exists() and site.log() == []
        return result.stderr.decode()

    assert "apt-get install chromium" in refusal(seine(*ALWAYS, site.url(), env={"PATH": str(tmp_path)}))
    assert "is not a program" in refusal(seine(*ALWAYS, site.url(), "--browser", "./missing"))
    assert "did not start as a browser" in refusal(seine(*ALWAYS, site.url(), "--browser", "false"))
    assert "auto, always or never" in refusal(seine("crawl", site.url(), "--render", "yes"))
    # As in a container that allows no user namespaces.
    limit = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    told = refusal(subprocess.run(["unshare", "--map-root-user", "sh", "-c", limit, "sh", BUILD / "seine",
                                   *map(str, ALWAYS), site.url()], cwd=tmp_path, capture_output=True,
                                  timeout=60))
    assert "never runs pages without the sandbox" in told and "In Docker" in told
