"""/metrics, the files of configs/monitoring/, and logs as JSON."""

import json
import re
import shutil
import subprocess
from datetime import datetime
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest

from webs import Prometheus, page, text, wait_until

ROOT = Path(__file__).parents[2]
CONFIGS = ROOT / "configs/monitoring"
METRIC = r"\bseine_[a-z_]+"


def promtool(*args, stdin=None):
    result = subprocess.run(["promtool", *args], input=stdin, capture_output=True)
    assert result.returncode == 0, (result.stdout + result.stderr).decode()


def test_promtool_accepts_the_files_and_the_rules_pass_their_tests():
    promtool("check", "config", CONFIGS / "prometheus.yml")
    promtool("test", "rules", ROOT / "tests/configs/alerts_test.yml")


def test_metrics_are_the_totals(listening, simulator):
    web = simulator(hosts=3, pages_per_host=30, quirks=True, crawl_delay=0, slow_host_latency=0)
    crawl = listening(*web.seeds, "--stay")
    stats = crawl.wait_for("idle")
    scrape = crawl.ask("GET", "/metrics").body
    promtool("check", "metrics", stdin=scrape)
    assert b"127.1." not in scrape

    metrics = crawl.metrics()
    for name, figure in {
        "seine_links_offered_total": stats["links"]["offered"],
        "seine_links_accepted_total": stats["links"]["accepted"],
        **{f'seine_links_skipped_total{{reason="{why}"}}': n for why, n in stats["links"]["skipped"].items()},
        "seine_urls_fetched_total": stats["urls"]["fetched"],
        **{f'seine_urls_dropped_total{{reason="{why}"}}': n for why, n in stats["urls"]["dropped"].items()},
        **{f'seine_responses_total{{class="{name}"}}': n for name, n in stats["statuses"].items()},
        "seine_downloaded_bytes_total": stats["bytes"],
        "seine_filter_keys": stats["filter"]["keys"],
        "seine_filter_error_ratio": stats["filter"]["error_rate"],
        **{f'seine_wrongly_skipped_urls{{figure="{name}"}}': stats["wrongly_skipped"][name]
           for name in ["expected", "estimate", "low", "high"]},
        'seine_state{state="idle"}': 1,
        'seine_state{state="running"}': 0,
    }.items():
        assert metrics[name] == pytest.approx(figure, rel=1e-9, abs=0), name

    served = set(re.findall(r"# TYPE (\w+)", scrape.decode()))
    assert set(re.findall(METRIC, (CONFIGS / "alerts.yml").read_text())) <= served
    documented = re.findall(METRIC, (ROOT / "docs/reference/metrics.md").read_text())
    assert {name for name in documented if not name.startswith("seine_cluster_")} == served


def test_prometheus_scrapes_a_crawl_and_answers_every_query(listening, simulator, running, tmp_path):
    web = simulator(hosts=3, pages_per_host=2000, quirks=True)
    crawl = listening(*web.seeds, "--delay", 0.03, "--capacity", 100, "--filter-memory", "2K",
                      "--token", "sesame", token="sesame")
    instance = f"127.0.0.1:{crawl.port}"
    folder = Path(shutil.copytree(CONFIGS, tmp_path / "prometheus"))
    (folder / "token").write_text("sesame\n")
    config = (folder / "prometheus.yml").read_text().replace("127.0.0.1:8080", instance)
    config = re.sub(r"# (authorization|  credentials_file)", r"\1", config).replace("15s", "250ms")
    (folder / "prometheus.yml").write_text(config.replace("/etc/prometheus/seine-token", "token"))
    prometheus = running(Prometheus(folder, folder / "prometheus.yml"))

    def values(query):
        with urlopen(f"{prometheus.url}/api/v1/query?{urlencode({'query': query})}") as reply:
            return [row["value"][1] for row in json.load(reply)["data"]["result"] if row["value"][1] != "NaN"]

    wait_until(lambda: values("count_over_time(seine_build_info[1m]) >= 6"), seconds=40)
    dashboard = json.loads((CONFIGS / "grafana.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    assert len(queries) > 20
    for query in queries:
        assert values(query.replace("$instance", instance).replace("$__rate_interval", "1m")), query
    assert dashboard["templating"]["list"][1]["query"] == "label_values(seine_build_info, instance)"
    # This filter is too small on purpose.
    assert values('ALERTS{alertname="SeineFilterNearMemoryLimit",alertstate="firing"}')
    assert values('ALERTS{alertname="SeineFilterOverErrorRate",alertstate="pending"}')


def json_log(result):
    assert result.stdout == b""
    lines = [json.loads(line) for line in result.stderr.splitlines()]
    for line in lines:
        datetime.fromisoformat(line["time"].replace("Z", "+00:00"))
    return lines


def test_a_json_log_ends_with_the_totals(seine, server, tmp_path):
    site = server({"/": page("/a"), "/a": "a"})
    (tmp_path / "seeds.txt").write_bytes(site.url().encode() + b'\nno "seed" \\ \x1b[2J\n')
    result = seine("crawl", "--seeds", "seeds.txt", "--dir", "c", "--delay", 0, "--log-format", "json")
    lines = json_log(result)
    assert any(line["level"] == "warning" and 'no "seed"' in line["message"] for line in lines)
    assert lines[-1]["message"].startswith("Finished")
    assert lines[-1]["stats"] == json.loads(seine("stats", "c", "--json").stdout)


@pytest.mark.parametrize("flags, status", [
    ([], 3), (["--blocklist", "missing\udcff"], 2), (["--dir", "file/crawl"], 1)])
def test_a_json_log_has_the_error_too(seine, server, tmp_path, flags, status):
    (tmp_path / "file").touch()
    site = server({"/robots.txt": text("User-agent: *\nDisallow: /")})
    result = seine("crawl", site.url(), "--delay", 0, "--log-format", "json", *flags)
    assert (result.returncode, json_log(result)[-1]["level"]) == (status, "error")
