"""What the dashboard says of a crawl is true, and is what `stats` says. In Chromium."""

import json
import re

import pytest
from selenium.webdriver.common.action_chains import ActionChains

from crawling import succeeded
from webs import Reply, page, text, wait_until


def test_hosts_show_their_errors_and_timeouts(tab, listening, server):
    targets = [f"/{number}" for number in range(20)]
    broken = server({"/robots.txt": Reply(status=404), "/": page(*targets)}, default=Reply(status=500))
    slow = server({"/": page("/late"), "/late": Reply(delay=3)}, address="127.0.0.2")
    fine = server({"/": Reply("slower than the others' answers", delay=0.1)}, address="127.0.0.3")
    crawl = listening(broken.url(), slow.url(), fine.url(), "--stay", "--timeout", 0.5)
    crawl.wait_for("idle")

    def assert_sorted():
        tab.click("#host-columns th:nth-child(4) button")
        wait_until(lambda: tab.hosts() == [broken.host, slow.host, fine.host])
        assert tab.host_row(broken.host)[2:4] == ["21", "20\n5xx"]
        tab.click("#host-columns th:nth-child(5) button")
        wait_until(lambda: tab.hosts() == [slow.host, fine.host, broken.host])
        assert tab.host_row(slow.host)[4].endswith("\n1 timeout")
        assert tab.texts("#times tr:last-child td") == ["URLs timed out", "", "1"]
    tab.open(crawl.url)
    assert_sorted()
    crawl.stop()
    tab.open((crawl.folder / "report.html").as_uri())
    assert_sorted()


def test_hosts_are_found_read_whole_and_kept_over_a_reload(tab, listening):
    long_names = [f"{'customer-portal-' * 3}a.{'staging-' * 4}{end}.test" for end in ("one", "two")]
    service = listening(command="serve")
    service.post("/v1/urls", urls=[f"http://{name}/" for name in ["bücher.test", *long_names]])
    tab.open(service.url)
    assert tab.host_row("bücher")[::6] == ["bücher.test\nxn--bcher-kva.test", "Waiting for a worker"]
    assert tab.cut_texts() == []
    tab.emulate(width=340)
    wait_until(lambda: tab.cut_texts() == [])

    tab.find("#host-search").send_keys("BÜCH")
    wait_until(lambda: len(tab.hosts()) == 1)
    tab.find("#host-search").clear()
    tab.find("#host-search").send_keys("staging")
    for _ in range(2):
        tab.click("#host-columns th:first-child button")
    wait_until(lambda: tab.hosts() == long_names[::-1])
    tab.driver.refresh()
    wait_until(lambda: tab.hosts() == long_names[::-1])
    assert tab.find("#host-search").get_property("value") == "staging"


def test_seeds_are_read_as_a_seed_list_is(tab, listening):
    service = listening("--exclude", "secret", command="serve")
    tab.open(service.url)
    good = ['"http://a.test/quoted"', "http://a.test/remark # why", "b.test"]
    bad = ["htp://a.test/typo", "http://a.test/1 http://a.test/2", *(f"typo{n}" for n in range(12))]
    said = tab.add_seeds("\n".join(["banana", *good, *["b.test"] * 12, *bad,
                                    "http://ann:hunter2@a.test/", "http://ann:hunter2@a test/",
                                    "http://a.test/secret"]))
    for phrase in ["3 seeds added.", "Seen before: 12", "Not a URL or a host name: 13", "Excluded: 1",
                   "Only http and https are fetched: 1", "Has a password"]:
        assert phrase in said
    assert tab.find("#seeds").get_property("value").split("\n") == [
        "banana", *bad, "http://***@a.test/", "http://***@a test/", "http://a.test/secret"]
    assert "hunter2" not in said

    assert "1 seed added." in tab.add_seeds("http://a.test/tab\tIts title")
    assert "Not a URL or a host name: 1" in tab.add_seeds("banana\nb.test")
    for url in ["http://a.test/quoted", "http://a.test/remark", "http://a.test/tab", "https://b.test/"]:
        assert service.get("/v1/explain?url=" + url)["state"] == "queued"
    assert service.stats()["links"]["accepted"] == 4


def test_a_double_click_adds_seeds_once(tab, listening):
    service = listening(command="serve")
    tab.open(service.url)
    tab.find("#seeds").send_keys("a.test\nb.test\ntypo")
    ActionChains(tab.driver).double_click(tab.find("#add-seeds button")).perform()
    tab.wait_for("#seed-results", "2 seeds added.")
    tab.run("document.getElementById('seeds').value = 'c.test';"
            "for (const _ of [1, 2]) document.querySelector('#add-seeds button').click()")
    tab.wait_for("#seed-results", "1 seed added.")
    assert service.stats()["links"]["offered"] == 3


def test_a_seed_that_failed_is_tried_when_it_is_added_again(tab, listening, server):
    site = server({"/": "home"})
    site.stop()
    crawl = listening(site.url(), "--stay")
    tab.open(crawl.url)
    tab.wait_for("#seed-problems", site.url())
    site.start()
    assert "Queued again after a failure: 1" in tab.add_seeds(site.url())
    crawl.wait_for("idle", fetched=1)
    wait_until(lambda: tab.text("#seed-problems") == "")


def test_named_filters_are_searched_and_a_full_one_says_so(tab, filter_server):
    filters = filter_server("--listen", 0, "--redis-memory", "1M")
    with filters.client().pipeline(transaction=False) as batch:
        for number in range(205):
            batch.execute_command("BF.INSERT", f"site-{number}", "CAPACITY", 10, "ITEMS", "a", "b", "c")
        batch.execute_command("BF.RESERVE", "quiet", 0.01, 10)
        batch.execute_command("BF.INSERT", "fixed", "CAPACITY", 2, "NONSCALING", "ITEMS", "a", "b")
        batch.execute_command("BF.INSERT", "large", "CAPACITY", 30_000, "ITEMS", *range(30_100))
        batch.execute(raise_on_error=False)
    tab.emulate(width=340)
    tab.open(f"http://127.0.0.1:{filters.http_port}/")
    assert tab.text("#named-full") == "2 full" and "200 of 208" in tab.text("#named-range")
    assert tab.texts("#named-rows td:last-child")[:3] == [
        "Full: it cannot grow within --redis-memory. New items are refused.",
        "Full: it was created with a fixed size. New items are refused.", "Grows as needed"]
    assert "quiet" not in tab.text("#named-rows")
    tab.find("#named-search").send_keys("QUI")
    wait_until(lambda: tab.texts("#named-rows td:first-child") == ["quiet"])
    assert tab.cut_texts() == []


def test_the_page_and_stats_have_the_same_words(tab, listening, server, seine):
    site = server({"/robots.txt": text("User-agent: *\nDisallow: /no"),
                   "/": page("/no", "/no/2", "mailto:a@b.test", "/", "/missing")})
    without_rules = server({"/robots.txt": Reply(status=500)}, address="127.0.0.2")
    crawl = listening(site.url(), without_rules.url(), "--stay")
    crawl.wait_for("idle")
    tab.open(crawl.url)
    shown = [f"{count} {label[0].lower()}{label[1:]}" for label, count
             in zip(tab.texts(".entry:not(.none) .label"), tab.texts(".entry:not(.none) .number"))]
    assert shown == ["2 fetched", "2 disallowed by robots.txt",
                     "1 not fetched because robots.txt was unavailable", "1 seen before",
                     "1 invalid or not HTTP", "1 successful (2xx)", "1 not found or refused (4xx)"]
    assert tab.text("#lost") == "None" and "no URL was wrongly skipped" in tab.text("#accuracy")
    assert "confidence" not in tab.text("main")
    crawl.stop()
    words = succeeded(seine("stats", "crawl"))
    assert all(phrase in words for phrase in [*shown, tab.text("#accuracy")])


@pytest.mark.parametrize("flags, verdict", [
    (["--audit", 0.25], r"About \d+ URLs were wrongly skipped\."),
    (["--audit", 0, "--filter-memory", "1K"], r"About \d+ URLs were wrongly skipped\."),
    (["--audit", 1], r"No URL was wrongly skipped\.")])
def test_the_verdict_on_the_filter(tab, seine, simulator, tmp_path, flags, verdict):
    succeeded(seine("crawl", *simulator(hosts=4, pages_per_host=400).seeds, "--dir", "crawl", "--delay", 0,
                    "--no-warc", "--capacity", 100, "--error-rate", 0.2, *flags))
    tab.open((tmp_path / "crawl/report.html").as_uri())
    assert re.fullmatch(verdict, tab.text("#accuracy"))
    assert ("memory limit" in tab.text("#audit-note")) == ("--filter-memory" in flags)
    words = " ".join(succeeded(seine("stats", "crawl")).split())
    assert f"{tab.text('#accuracy')} {tab.text('#audit-note')}" in words


def test_a_crawl_at_its_budget_says_so_and_rests(tab, listening, server):
    site = server({"/": page("/a", "/b", "/c")}, default="a page")
    crawl = listening(site.url(), "--stay", "--max-pages", 2)
    tab.open(crawl.url)
    tab.wait_for("#state", "Limit reached")
    assert tab.text("#notice").startswith("The crawl has reached --max-pages. 2 URLs are still queued")
    wait_until(lambda: tab.host_row(site.host)[-1] == "The crawl has reached its limit")
    assert tab.text("#speed") == "0" and tab.chart("speed-chart")["Pages per second"][-1] == 0
    assert "Nothing is left" not in crawl.output()


def test_an_interrupted_demo_does_not_promise_to_resume(tab, listening):
    demo = listening("--delay", 0.1, command="demo")
    demo.wait_for("running", fetched=1)
    demo.stop()
    tab.open((demo.folder / "report.html").as_uri())
    for words in [tab.text("#notice"), demo.output()]:
        assert "cannot be resumed" in words and "same command" not in words


def test_rates_hold_for_a_slow_crawl_and_across_a_kill(tab, listening, tmp_path):
    def row(seconds, run, fetched):
        return [1000 * seconds, 1_700_000_000 + seconds, run, fetched, 100 * fetched, 0, fetched, 0, 0]
    # The first run fetched 500 pages between its last saved sample and its end.
    rows = [row(s, 1, s // 10) for s in range(61)] + [row(s, 2, 500 + s // 10) for s in range(60, 121)]
    listening("--stay").stop()
    (tmp_path / "crawl/state/history.json").write_text(
        json.dumps({"version": 1, "step_ms": 1000, "whole": rows, "recent": rows}))
    tab.open(listening("--stay").url)
    rates = tab.chart("speed-chart")["Pages per second"]
    assert set(rates[10:61] + rates[71:122]) == {0.1} and max(rates) == 0.1
    assert tab.text("#restart-legend") == "Restart"

    heights = tab.run("return Chart.getChart('progress-chart').data.datasets.map((line, i) => {"
                      "const ys = Chart.getChart('progress-chart').getDatasetMeta(i).data.map(({y}) => y);"
                      "return [line.label, Math.max(...ys) - Math.min(...ys)]; })")
    assert dict(heights)["Pages fetched"] > 0.6 * dict(heights)["Links skipped"]


@pytest.mark.parametrize("live", [True, False])
def test_examples_open_and_are_explained_in_place(tab, listening, server, live):
    long_url = "/secret/" + "a1" * 200
    site = server({"/": page(long_url, "/" + "b2" * 5000)})
    crawl = listening(site.url(), "--stay", "--exclude", "a1$")
    crawl.wait_for("idle")
    tab.emulate(width=360, height=640)
    tab.open(crawl.url)
    if not live:
        crawl.stop()
        tab.wait_for("#state", "Finished")
    tab.run("document.querySelector('#reasons [data-name=excluded]').scrollIntoView({block: 'end'})")
    tab.click("#reasons [data-name=excluded]")
    assert tab.is_in_sight("#examples") and tab.is_in_sight("#reasons [data-name=excluded]")
    assert tab.texts("#examples button") == [site.url(long_url)]
    tab.click("#examples button")
    tab.wait_for("#examples .why", "excluded by --exclude a1$")
    assert tab.is_in_sight("#examples .pill")

    tab.run("document.querySelector('#reasons [data-name=trap]').click()")
    assert "b2b2" in tab.text("#examples") and tab.texts("#examples button") == []
    assert "longer than 8,192 bytes" in tab.text("#examples")
