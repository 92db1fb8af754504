"""The dashboard and report.html, in Chromium."""

import json
import shutil
import signal

import pytest
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from fetching import Crawl
from urlfrontier import discovered
from webs import Reply, free_port, page, wait_until

MARKUP = "</script><img id=planted src=x onerror=document.title='planted'><!--"


def test_a_count_of_one_has_its_noun_in_the_singular(tab, listening, server):
    tab.open(listening(server({"/": page()}).url(), "--stay").url)
    tab.wait_for("#state", "Idle")
    assert "1 link found" in tab.texts("h3") and "1 URL in" in tab.text("header")


def test_its_figures_are_those_of_the_api(tab, listening, simulator):
    # It has to last over two seconds: in the first, totals and rates are the same.
    web = simulator(hosts=10, pages_per_host=100, quirks=True, crawl_delay=0, slow_host_latency=0,
                    latency=0.02)
    crawl = listening(*web.seeds, "--stay", "--capacity", 100, "--error-rate", 0.2, "--audit", 0.25)
    tab.open(crawl.url)
    tab.wait_for("#state", "Idle")
    stats = crawl.stats()
    tab.assert_figures_are(stats)
    wrong = {name: f"{figure:,.0f}" for name, figure in stats["wrongly_skipped"].items()}
    assert stats["wrongly_skipped"]["expected"] >= 10
    assert (tab.text("#expected"), tab.text("#estimate")) == (wrong["expected"], wrong["estimate"])
    assert f"{wrong['low']} to {wrong['high']}" in tab.text("#audit-note")

    wait_until(lambda: tab.chart("progress-chart")["Pages fetched"][-1] == stats["urls"]["fetched"])
    totals = tab.chart("progress-chart")
    assert totals["Links skipped"][-1] == stats["links"]["offered"] - stats["links"]["accepted"]
    tab.click("[value=rate] + span")
    wait_until(lambda: tab.chart("progress-chart")["Pages fetched"]
               == tab.chart("speed-chart")["Pages per second"])
    assert tab.chart("progress-chart") != totals
    assert all(url.startswith(crawl.url) for url in tab.requests())


def test_the_charts_reach_back_before_a_restart(tab, listening, tmp_path):
    def row(seconds):
        return [1000 * seconds, 1_700_000_000 + seconds, 1, 0, 0, 0, seconds, 0, 0]
    listening("--stay").stop()
    (tmp_path / "crawl/state/history.json").write_text(json.dumps(
        {"version": 1, "step_ms": 8000, "whole": [row(7), row(900)], "recent": [row(900), row(901)]}))
    tab.open(listening("--stay").url)
    assert tab.chart("progress-chart")["Pages fetched"][0] == 7
    tab.click("[value=recent] + span")
    assert tab.chart("progress-chart")["Pages fetched"][0] == 900


def test_pausing_and_adding_seeds(tab, listening, server):
    site = server({"/": page("/a", "/secret"), "/a": "a"})
    crawl = listening("--stay", "--exclude", "secret")
    tab.open(crawl.url)
    tab.click("#pause")
    tab.wait_for("#state", "Paused")
    assert crawl.stats()["state"] == "paused"

    tab.find("#seeds").send_keys(f" {site.host}\n\n{site.url()}\nno seed")
    tab.click("#add-seeds button")
    tab.wait_for("#seed-results", "1 seed added.")
    assert tab.texts("#seed-results .url") == ["no seed", site.url()]
    tab.find("#explain-url").send_keys(site.url())
    tab.click("#explain button")
    tab.wait_for("#explanation .pill", "Queued")
    assert site.log() == []

    assert tab.text("#pause") == "Resume"
    tab.click("#pause")
    tab.wait_for("#url-states [data-count='urls.fetched']", "2")
    tab.click("#reasons button:nth-child(4)")
    assert tab.texts("#examples .url") == [site.url("/secret"), f"on {site.url()}"]
    tab.click("#examples button")
    tab.wait_for("#examples .why", "--exclude")


@pytest.mark.parametrize("live", [True, False])
def test_the_table_of_hosts(tab, listening, simulator, live):
    web = simulator(hosts=30, pages_per_host=2)
    names = sorted(seed.split("/")[2] for seed in web.seeds)
    crawl = listening(*web.seeds, f"http://{names[17]}/more", "--stay")
    crawl.wait_for("idle")
    if not live:
        crawl.stop()
    tab.open(crawl.url if live else (crawl.folder / "report.html").as_uri())

    tab.click("#host-columns th:nth-child(1) button")
    wait_until(lambda: tab.hosts() == names[:12])
    assert tab.texts("#hosts td:last-child") == ["Nothing queued"] * 12
    for button, shown in [("after", names[12:24]), ("after", names[24:]), ("before", names[12:24])]:
        tab.click(f"#hosts-{button}")
        wait_until(lambda: tab.hosts() == shown)
    assert tab.text("#host-range") == "13 to 24 of 30"
    tab.click("#host-columns th:nth-child(1) button")
    wait_until(lambda: tab.hosts() == names[::-1][:12])
    tab.click("#host-columns th:nth-child(3) button")
    wait_until(lambda: tab.hosts()[0] == names[17])
    tab.find("#host-search").send_keys(f"http://{names[5]}/page")
    wait_until(lambda: tab.hosts() == [names[5]])


def test_markup_stays_text(tab, listening, server):
    site = server({"/": page("javascript:" + MARKUP, "/" + MARKUP)})
    refusing = server({"/robots.txt": Reply("User-agent: *\nDisallow: /*<b>\n")})
    crawl = listening(site.url(), refusing.url("/<b>"), "--stay")
    crawl.wait_for("idle")

    def assert_examples_are_text():
        tab.click("#reasons button:last-child")
        assert "<img" in tab.text("#examples") and "</script>" in tab.text("#examples")
        assert tab.run("return document.querySelectorAll('img, #planted').length") == 0
        assert "planted" not in tab.driver.title

    tab.open(crawl.url)
    tab.find("#seeds").send_keys(MARKUP)
    tab.click("#add-seeds button")
    tab.wait_for("#seed-results", MARKUP)
    tab.find("#explain-url").send_keys(site.url("/" + MARKUP), Keys.ENTER)
    tab.wait_for("#explanation", "status 404")
    assert_examples_are_text()
    crawl.stop()
    tab.open((crawl.folder / "report.html").as_uri())
    assert_examples_are_text()


def test_it_tells_of_a_lost_connection_and_of_the_end(tab, listening, server):
    site = server({"/": page("/a"), "/a": "a"})
    port = free_port()
    crawl = listening("--stay", "--listen", port)
    tab.open(crawl.url)
    crawl.stop(signal.SIGKILL)
    tab.wait_for("#notice", "Connection lost")
    assert not tab.find("#pause").is_enabled()

    crawl = listening(site.url(), "--listen", port, "--delay", 1.5)
    tab.wait_for("#state", "Running")
    assert crawl.process.wait(20) == 0
    tab.wait_for("#notice", "The crawl has finished")
    assert tab.text(".headline [data-count='urls.fetched']") == "2" and tab.hosts() == [site.host]


def test_it_asks_for_the_token(tab, listening):
    tab.open(listening("--stay", "--token", "sesame").url)
    assert tab.texts("#stats") == []
    tab.press("wrong", Keys.ENTER)
    tab.wait_for("#token-result", "token is incorrect")
    tab.press("sesame", Keys.ENTER)
    tab.wait_for("#state", "Idle")
    tab.driver.refresh()
    tab.wait_for("#state", "Idle")


def test_a_page_of_another_origin_cannot_steer(tab, listening, server):
    crawl = listening("--stay")
    crawl.wait_for("idle")
    tab.driver.get(server({"/": "another site"}).url())
    tab.run("return fetch(arguments[0], {method: 'POST', mode: 'no-cors'}).then(() => null, () => null)",
            crawl.url + "v1/pause")
    assert crawl.url + "v1/pause" in tab.requests()
    assert crawl.stats()["state"] == "idle"


def behind(nginx, tmp_path, crawl, host="proxy_set_header Host $http_host;"):
    return nginx(tmp_path, directives=f"location /crawls/news/ {{ proxy_pass {crawl.url}; {host} }}")


def test_it_works_under_the_prefix_of_a_reverse_proxy(tab, listening, server, nginx, tmp_path):
    site = server({"/": page("/secret")})
    crawl = listening("--stay", "--token", "sesame", "--exclude", "secret", token="sesame")
    proxy = behind(nginx, tmp_path, crawl)
    tab.open(proxy.url("/crawls/news"))
    tab.press("sesame", Keys.ENTER)
    tab.wait_for("#state", "Idle")
    assert "1 seed added" in tab.add_seeds(site.url())
    tab.wait_for("#hosts", "Nothing queued")
    tab.wait_for("#reasons [data-name=excluded] .number", "1")
    tab.click("#reasons [data-name=excluded]")
    tab.click("#examples button")
    tab.wait_for("#examples .why", "--exclude")
    tab.click("#pause")
    tab.wait_for("#state", "Paused")
    assert all(url.startswith(proxy.url("/crawls/news")) for url in tab.requests())
    assert {request.status for request in proxy.log()} == {200, 301, 401}

    crawl.stop(signal.SIGKILL)
    tab.wait_for("#notice", "a proxy in front of seine returned status 502")
    assert tab.texts("#examples button") == [] and site.url("/secret") in tab.text("#examples")


def test_a_pause_that_fails_says_why(tab, listening, nginx, tmp_path):
    crawl = listening("--stay")
    tab.open(behind(nginx, tmp_path, crawl, host="").url("/crawls/news/"))
    tab.click("#pause")
    tab.wait_for("#control-problem", "Could not pause")
    assert "must pass the Host header" in tab.text("#control-problem")
    assert "The request failed" in tab.add_seeds("127.0.0.1:1")
    assert tab.find("#seeds").get_property("value") == "127.0.0.1:1"


def test_a_page_that_is_locked_out_keeps_nothing_of_the_crawl(tab, listening):
    port, seed = free_port(), f"127.0.0.1:{free_port()}"
    crawl = listening(seed, "--stay", "--listen", port)
    tab.open(crawl.url)
    tab.wait_for("#seed-problems", seed)
    tab.host_row(seed)
    crawl.stop(signal.SIGKILL)
    listening("--stay", "--listen", port, "--token", "sesame")
    tab.wait_for("#state", "Locked")
    assert seed not in tab.driver.page_source
    assert (tab.driver.title, tab.text("h1")) == ("Locked · seine", "seine ")


def test_the_keyboard_reaches_every_control(tab, listening):
    crawl = listening("--stay")
    tab.open(crawl.url)
    tab.press(Keys.TAB, Keys.ENTER)
    tab.wait_for("#state", "Paused")
    controls = tab.run("return [...document.querySelectorAll('button, textarea, input')].filter((node) =>"
                       "node.checkVisibility() && (node.type !== 'radio' || node.checked))")
    reached = [tab.driver.switch_to.active_element]
    for _ in controls:
        tab.press(Keys.TAB)
        reached.append(tab.driver.switch_to.active_element)
    assert len(controls) > 20 and set(controls) <= set(reached)
    tab.find("[value=total]").send_keys(Keys.RIGHT)
    assert tab.find("[value=rate]").is_selected()


def test_light_dark_and_a_phone(tab, listening, server):
    def is_dark():
        return tab.run("return getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0] < 128")
    site = server({"/": page("http://elsewhere.invalid/" + "long" * 100)})
    tab.open(listening(site.url(), "--stay").url)
    assert not is_dark()
    tab.emulate(scheme="dark")
    wait_until(is_dark)
    tab.click("#theme")
    tab.driver.refresh()
    assert not is_dark()

    tab.emulate(width=340)
    tab.wait_for("#hosts", "Nothing queued")
    tab.click("#reasons button:nth-child(2)")
    tab.wait_for("#examples", "longlong")
    tab.click("#examples button")
    tab.wait_for("#examples .why", "out of scope")
    assert tab.run("return [...document.querySelectorAll('body *')].filter((node) =>"
                   "node.getBoundingClientRect().right > innerWidth).map((node) => node.outerHTML)") == []


def test_the_report_is_the_same_view_in_one_file(tab, simulator, tmp_path):
    crawl = Crawl(tmp_path, *simulator(hosts=2, pages_per_host=30, quirks=True, crawl_delay=0,
                                       slow_host_latency=0).seeds)
    alone = tmp_path / "alone.html"
    shutil.copy(crawl.folder / "report.html", alone)
    tab.open(alone.as_uri())
    totals = crawl.totals()
    tab.assert_figures_are({**totals, "hosts": 2})
    assert tab.chart("progress-chart")["Pages fetched"][-1] == totals["urls"]["fetched"]
    assert tab.text("#state") == "Finished" and tab.texts("#pause, #explain, #add-seeds") == []
    assert tab.requests() == {alone.as_uri()}


def test_named_filters_are_shown_and_their_names_stay_text(tab, filter_server):
    server = filter_server("--listen", 0)
    tab.open(f"http://127.0.0.1:{server.http_port}/")
    assert "None yet" in tab.text("#named-note")
    server.client().bf().add(MARKUP.encode() + b"\xff", "a")
    server.client(db=1).cf().insertnx("jobs", ["a", "b", "c", "a"])
    tab.wait_for("#named-note", "2 filters")
    busiest = tab.texts("#named-rows tr:first-child td")
    assert busiest[:5] == ["jobs", "cuckoo, database 1", "3", "1", "25%"]
    assert tab.texts("#named-rows td:first-child") == ["jobs", MARKUP + r"\xFF"]
    assert not tab.run("return document.getElementById('planted')")


def test_a_web_page_cannot_send_commands_to_the_filters(chromium, filter_server, server):
    filters = filter_server()
    chromium.get(server({"/": page()}).url())
    chromium.execute_async_script(
        "fetch(arguments[0], {method: 'POST', mode: 'no-cors', body: 'BF.ADD planted a\\r\\nQUIT\\r\\n'})"
        ".finally(arguments[1])", f"http://127.0.0.1:{filters.port}/")
    client = filters.client()
    assert client.info()["total_connections_received"] > 1
    assert client.dbsize() == 0
    chromium.get("about:blank")
    chromium.get_log("browser")


def test_a_host_and_the_excludes_are_steered_from_the_page(tab, listening, server):
    site = server({"/": page("/a", "/b", "/c")}, default="a")
    crawl = listening(site.url(), "--stay", "--delay", 1000)
    tab.open(crawl.url)
    tab.host_row(site.host)
    tab.click("#hosts .steer")
    tab.click("#steer-pause")
    tab.wait_for("#steer-result", "Paused " + site.host)
    tab.find("#steer-delay").send_keys("0", Keys.ENTER)
    tab.wait_for("#steer-result", "The delay of")
    tab.click("[data-action=close]")
    wait_until(lambda: "Paused" in tab.host_row(site.host)[-1])

    tab.find("#exclude-pattern").send_keys(MARKUP + "|/b", Keys.ENTER)
    tab.wait_for("#excludes", MARKUP)
    tab.click("#hosts .steer")
    tab.click("#steer-pause")
    crawl.wait_for("idle", 3)
    tab.click("[data-action=close]")
    tab.click("#excludes button")
    crawl.wait_for("idle", 4)
    assert site.targets() == ["/", "/a", "/c", "/b"] and tab.texts("#planted") == []
    tab.click("#reload-blocklist")
    tab.wait_for("#exclude-result", "no --blocklist")


def test_a_urlfrontier_crawl_can_be_chosen(tab, grpc_server):
    service, client = grpc_server()
    client.put(discovered("first", key="one"), discovered("second", key=MARKUP, crawlID="news & more"))
    tab.driver.get(service.url)
    wait_until(lambda: tab.hosts() == ["one"])
    assert tab.texts("#hosts .steer") == [] and "Queues" in tab.text("h2")
    tab.wait_for("#crawl", "news")
    Select(tab.find("#crawl")).select_by_visible_text("gRPC: news & more")
    wait_until(lambda: tab.hosts() == [MARKUP])
    tab.assert_figures_are(service.get("/v1/stats?crawl=news+%26+more"))
    client.DeleteCrawl(value="news & more")
    wait_until(lambda: tab.hosts() == [] and "HTTP API" in tab.text("#crawl"))


@pytest.mark.parametrize("is_live", [True, False])
def test_pages_and_broken_links_can_be_searched(tab, listening, server, tmp_path, is_live):
    title = MARKUP.replace("<", "&lt;")
    site = server({"/": page(*(f"/{n}" for n in range(20)), "/gone"), "/gone": Reply(status=404),
                   "/7": f"<title>Seven {title}</title>"}, default="<title>Other</title>")
    if is_live:
        crawl = listening(site.url(), "--stay")
        crawl.wait_for("idle")
        tab.open(crawl.url)
    else:
        tab.open((Crawl(tmp_path, site.url()).folder / "report.html").as_uri())
    tab.wait_for("#pages-range", "1 to 12 of 22")
    assert tab.texts("#broken-rows td") == [site.url("/gone"), "404", site.url()]
    tab.click("#pages-after")
    tab.wait_for("#pages-range", "13 to 22 of 22")
    tab.driver.find_element("id", "page-search").send_keys("seven")
    tab.wait_for("#pages-range", "1 to 1 of 1")
    cells = tab.texts("#pages-rows td")
    assert cells[0].startswith("Seven " + MARKUP) and cells[1:] == ["200", "text/html", "98 B", "1"]
    assert tab.text("#broken-range") == "None matches"
