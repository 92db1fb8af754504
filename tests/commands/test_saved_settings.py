"""A resumed crawl is the same crawl: its folder keeps its settings and its pause, and none of its secrets."""

import base64
import os
import shutil
import signal
import tomllib
from pathlib import Path

import pytest

from crawling import CRAWL, Background, succeeded
from webs import page, wait_until

RESUME = ["crawl", "--dir", "crawl"]
BASIC = "Basic " + base64.b64encode(b"ann:walnut").decode()


@pytest.fixture
def site(server):
    return server({"/": page("/a", "/b"), "/a": page("/no", "/c").body + "<img src=/i>"}, default="ok")


def begin(seine, *args, **options):
    """A first run that leaves all but its seed queued."""
    succeeded(seine(*CRAWL, "--max-pages", 1, *args, **options))


def said(result, status=0):
    assert result.returncode == status, result.stderr.decode()
    return result.stderr.decode()


def kept(tmp_path, name="settings.toml"):
    return tomllib.loads((tmp_path / "crawl" / name).read_text())


def written(tmp_path):
    return b"".join(path.read_bytes() for path in (tmp_path / "crawl").rglob("*") if path.is_file())


def test_a_resumed_crawl_has_its_rules_its_pace_and_its_headers(seine, site):
    begin(seine, site.url(), "--exclude", "/no", "--delay", 0.1, "--assets", "--user-agent", "survey/2",
          "--header", "Accept-Language: de")
    output = said(seine(*RESUME))
    assert sorted(site.targets()) == ["/", "/a", "/b", "/c", "/i"]
    later = site.log()[2:]
    assert all(0.1 <= after.arrived - before.replied for before, after in zip(later, later[1:]))
    assert {(asked.headers["user-agent"], asked.headers["accept-language"]) for asked in later} == {
        ("survey/2", "de")}
    assert "saved in crawl/settings.toml: --assets, --delay, --exclude" in output and "Changed" not in output


@pytest.mark.parametrize("seeds", [
    ["{url}"], ["--seeds", "seeds.txt"], ["--seeds", "-"], ["--config", "c.toml"]])
def test_a_folder_that_is_named_after_the_first_seed_keeps_them(seine, site, tmp_path, seeds):
    (tmp_path / "seeds.txt").write_text(site.url())
    (tmp_path / "c.toml").write_text(f"urls = ['{site.url()}']")
    command = ["crawl", *(word.format(url=site.url()) for word in seeds)]
    succeeded(seine(*command, "--delay", 0, "--exclude", "/no", "--max-pages", 1, stdin=site.url().encode()))
    succeeded(seine(*command, stdin=site.url().encode()))
    assert site.targets() == ["/", "/a", "/b", "/c"]


def test_a_list_that_was_taken_is_known_under_the_kept_settings(seine, site, tmp_path):
    (tmp_path / "seeds.txt").write_text(site.url())
    assert "Read 1 seed" in said(seine("crawl", "--seeds", "seeds.txt", "--delay", 0, "--scope", "domain"))
    assert "Read 1 seed" not in said(seine("crawl", "--seeds", "seeds.txt"))


def test_they_are_on_disk_before_the_first_request(seine, server, tmp_path):
    site = server({"/": page("/no", "/yes")}, default="ok")
    with Background(tmp_path, *CRAWL, site.url(), "--exclude", "/no", "--delay", 600):
        wait_until(site.log)
    succeeded(seine(*CRAWL, site.url()))
    assert site.targets() == ["/", "/yes"]


def test_a_flag_given_again_replaces_the_kept_one_and_one_line_says_so(seine, site):
    begin(seine, site.url(), "--exclude", "/no", "--retries", 2)
    output = said(seine(*RESUME, "--exclude", "/c$", "--retries", 1, "--delay", 0, "--assets"))
    assert sorted(site.targets()) == ["/", "/a", "/b", "/i", "/no"]
    [line] = [line for line in output.splitlines() if "--retries" in line]
    assert line.endswith("Changed since the last run: --assets from unset to on; "
                         "--exclude from /no to '/c$'; --retries from 2 to 1.")
    assert "Changed" not in said(seine(*RESUME, "--exclude", "/c$"))


@pytest.mark.parametrize("clearing", [
    ["--unset", "exclude", "--unset", "assets"], ["--unset", "--exclude,--assets"], ["--config", "c.toml"],
    ["--unset", "all", "--delay", 0]])
def test_a_kept_setting_is_cleared_for_good(seine, site, tmp_path, clearing):
    (tmp_path / "c.toml").write_text("exclude = []\nassets = false")
    begin(seine, site.url(), "--exclude", "/no", "--assets")
    assert "--assets from on to unset" in said(seine(*RESUME, *clearing, "--max-pages", 1))
    succeeded(seine(*RESUME))
    assert site.targets() == ["/", "/a", "/b", "/no", "/c"]


def test_what_is_for_one_run_is_not_kept(seine, site, tmp_path):
    begin(seine, site.url(), "--max-time", "1h", "--max-bytes", "1G", "--recrawl-after", "7d", "--quiet",
          "--log-format", "json", "--listen", 0)
    assert set(kept(tmp_path)) == {"delay", "retry-wait", "kept-by-seine"}


@pytest.mark.parametrize("wrong", [
    ["--unset", "exclud"], ["--scope", "prefix"], ["--exclude", "("],
    ["--blocklist", "absent.txt"], ["--proxy", "ftp://127.0.0.1"], ["ftp://a/"]])
def test_a_run_that_is_refused_changes_nothing(seine, site, tmp_path, wrong):
    begin(seine, site.url(), "--exclude", "/no")
    before = kept(tmp_path)
    said(seine(*RESUME, "--delay", 5, *wrong), 2)
    assert kept(tmp_path) == before


def test_a_second_process_changes_nothing(seine, listening, tmp_path):
    listening("--stay", "--exclude", "/no")
    said(seine(*RESUME, "--exclude", "/other"), 1)
    assert kept(tmp_path)["exclude"] == "/no"


def test_a_path_holds_from_any_directory_whatever_its_bytes(seine, site, tmp_path):
    blocklist = tmp_path / os.fsdecode(b"caf\xe9 '100%41'.txt")
    blocklist.write_text(site.url("/no"))
    begin(seine, site.url(), "--blocklist", blocklist.name)
    with Background(tmp_path / "crawl", "crawl", "--dir", ".") as resumed:
        assert resumed.wait() == 0
    assert site.targets() == ["/", "/a", "/b", "/c"]

    blocklist.unlink()
    assert "--unset blocklist" in said(seine(*RESUME), 2)
    succeeded(seine(*RESUME, "--unset", "blocklist"))


def test_values_come_back_as_they_were_typed(seine, site):
    patterns = ["it's", '"\\b\\d"', "'''", "[a,b]z", "é\t", "line\nbreak", "x" * 300, "%41", " z "]
    flags = [*(word for pattern in patterns for word in ("--exclude", pattern)), "--proxy", "",
             "--user-agent", "true"]
    begin(seine, site.url(), *flags)
    assert "Changed" not in said(seine(*RESUME, *flags, "--max-pages", 1))
    assert "Changed" not in said(seine(*RESUME))
    assert site.log()[-1].headers["user-agent"] == "true"


@pytest.mark.parametrize("secret, named, name, header, value", [
    (["--user", "ann:walnut"], "--user", "user", "authorization", BASIC),
    (["--header", "X-Api-Key: walnut"], "--header X-Api-Key", "header:X-Api-Key", "x-api-key", "walnut"),
    (["--header", "X-Tenant: walnut"], "--header X-Tenant", "header:X-Tenant", "x-tenant", "walnut"),
    (["http://ann:walnut@{host}/"], "name:password@", "password:{host}", "authorization", BASIC),
    (["--seeds", "seeds.txt"], "name:password@", "password:{host}", "authorization", BASIC)])
def test_a_secret_is_asked_for_and_not_kept(seine, site, tmp_path, secret, named, name, header, value):
    (tmp_path / "seeds.txt").write_text(f"http://ann:walnut@{site.host}/")
    (tmp_path / "plain.txt").write_text(site.url())
    secret, name = [word.format(host=site.host) for word in secret], name.format(host=site.host)
    begin(seine, site.url(), *secret, "--header", "From: me@site.test")
    asked = len(site.log())
    for seeds in ([], [site.url()], ["--seeds", "plain.txt"]):
        refusal = said(seine(*RESUME, *seeds), 2)
        assert named in refusal and f"--unset {name}" in refusal
    assert len(site.log()) == asked

    assert "Changed" not in said(seine(*RESUME, *secret, "--max-pages", 2))
    assert (site.log()[-1].target, site.log()[-1].headers[header]) == ("/a", value)
    assert b"walnut" not in written(tmp_path) and BASIC[6:].encode() not in written(tmp_path)
    succeeded(seine(*RESUME, "--unset", name, "--max-pages", 3))
    succeeded(seine(*RESUME))
    assert header not in site.log()[-1].headers
    assert {request.headers["from"] for request in site.log()} == {"me@site.test"}


def test_a_proxy_is_not_gone_round(seine, server, tmp_path):
    through = server({"http://site.test/": page("/a", "/b")})
    with_password = ["--proxy", f"http://ann:walnut@{through.host}"]
    begin(seine, "http://site.test/", *with_password)
    assert "--unset proxy" in said(seine(*RESUME), 2)
    assert b"walnut" not in written(tmp_path)
    assert "--proxy from a secret to" in said(seine(*RESUME, "--proxy", through.url(), "--max-pages", 2))
    succeeded(seine(*RESUME))
    assert through.targets()[-2:] == ["http://site.test/a", "http://site.test/b"]


def test_a_password_in_a_proxy_variable_is_asked_for(seine, site, server):
    through = server({site.url(): page("/a", "/b")})
    variable = {"http_proxy": f"http://ann:walnut@{through.host}"}
    begin(seine, site.url(), env=variable)
    assert "--unset proxy" in said(seine(*RESUME), 2)
    succeeded(seine(*RESUME, "--max-pages", 2, env=variable))
    succeeded(seine(*RESUME, "--proxy", "", "--max-pages", 2))
    assert "Changed" not in said(seine(*RESUME, env=variable))
    assert site.targets() == ["/b"]


def test_cookies_from_a_pipe_are_asked_for(seine, site):
    begin(seine, site.url(), "--cookies", "/dev/stdin", stdin=b"127.0.0.1\tFALSE\t/\tFALSE\t0\tid\twalnut\n")
    assert "--unset cookies" in said(seine(*RESUME), 2)


def test_credentials_do_not_follow_a_new_first_seed(seine, site, server):
    other = server(default="ok")
    begin(seine, site.url(), "--user", "ann:walnut")
    assert "--auth-host" in said(seine(*RESUME, other.url(), "--user", "ann:walnut"), 2)
    succeeded(seine(*RESUME, other.url(), "--user", "ann:walnut", "--auth-host", site.host))
    assert {request.headers.get("authorization") for request in site.log()} == {BASIC}
    assert {request.headers.get("authorization") for request in other.log()} == {None}


@pytest.mark.parametrize("command", ["crawl", "serve"])
def test_a_server_does_not_lose_its_token(seine, listening, tmp_path, command):
    stay = ["--stay"] if command == "crawl" else []
    listening(*stay, "--token", "walnut", command=command).stop()
    refusal = said(seine(command, "--dir", "crawl", "--listen", 0, timeout=5), 2)
    assert "--token (or SEINE_TOKEN)" in refusal and b"walnut" not in written(tmp_path)
    assert listening(*stay, "--unset", "token", command=command).stats()


def test_a_run_that_does_not_listen_needs_no_token(seine, site):
    begin(seine, site.url(), "--listen", 0, env={"SEINE_TOKEN": "walnut"})
    succeeded(seine(*RESUME))
    assert "--token" in said(seine(*RESUME, "--listen", 0), 2)


def test_serve_keeps_its_settings_and_those_of_a_crawl(seine, site, listening):
    begin(seine, site.url(), "--assets", "--user", "ann:walnut")
    listening("--exclude", "/no", command="serve").stop(signal.SIGKILL)
    service = listening(command="serve")
    assert service.post("/v1/urls", urls=[site.url("/no")])["results"] == ["excluded"]
    service.stop()
    succeeded(seine(*RESUME, "--user", "ann:walnut"))
    assert sorted(site.targets()) == ["/", "/a", "/b", "/c", "/i"]


def test_serve_keeps_the_limits_of_its_filters(filter_server):
    filter_server("--redis-filters", 1).stop(signal.SIGKILL)
    wire = filter_server().wire()
    assert wire.ask("BF.ADD a x") == ":1"
    assert "raise --redis-filters" in wire.ask("BF.ADD b x")


def test_a_node_keeps_its_cluster_without_the_password(seine, site, redis_server, tmp_path):
    redis = redis_server()
    redis.cli("config", "set", "requirepass", "walnut")
    begin(seine, site.url(), "--cluster", f"redis://:walnut@127.0.0.1:{redis.port}", "--name", "test",
          "--partitions", 2, "--node-timeout", 2, "--exclude", "/no")
    assert "SEINE_CLUSTER_PASSWORD" in said(seine(*RESUME), 1)
    assert b"walnut" not in written(tmp_path)
    password = {"SEINE_CLUSTER_PASSWORD": "walnut"}
    assert "differ from those of the crawl" in said(seine(*RESUME, "--unset", "exclude", env=password), 2)
    succeeded(seine(*RESUME, env=password))
    assert site.targets() == ["/", "/a", "/b", "/c"]


@pytest.mark.parametrize("mine, flags", [("exclude = '/no' # mine\n", ["--config", "crawl/settings.toml"]),
                                         ("not TOML", ["--exclude", "/no"])])
def test_a_users_file_of_that_name_is_left_alone(seine, site, tmp_path, mine, flags):
    (tmp_path / "crawl").mkdir()
    (tmp_path / "crawl/settings.toml").write_text(mine)
    begin(seine, site.url(), *flags)
    succeeded(seine(*RESUME))
    assert site.targets() == ["/", "/a", "/b", "/c"]
    assert (tmp_path / "crawl/settings.toml").read_text() == mine
    assert kept(tmp_path, "seine-settings.toml")["exclude"] == "/no"


def test_the_kept_settings_serve_as_another_crawls_config_file(seine, site):
    begin(seine, site.url(), "--exclude", "/no")
    succeeded(seine("crawl", site.url(), "--dir", "second", "--config", "crawl/settings.toml"))
    assert site.targets() == ["/", "/", "/a", "/b", "/c"]


@pytest.mark.parametrize("damage, words", [
    (lambda text: "", "Fix the file"), (lambda text: "\0" * len(text), "Fix the file"),
    (lambda text: text[:10], "Fix the file"), (lambda text: text[:text.index("exclude")], "Fix the file"),
    (lambda text: text.replace("exclude", "exclade"), '"exclade"'),
    (lambda text: text.replace("format = 1", "format = 2"), "newer release")])
def test_a_damaged_file_is_refused(seine, site, tmp_path, damage, words):
    begin(seine, site.url(), "--exclude", "/no")
    file = tmp_path / "crawl/settings.toml"
    file.write_text(damage(file.read_text()))
    refusal = said(seine(*RESUME), 1)
    assert "crawl/settings.toml" in refusal and words in refusal
    assert site.targets() == ["/"]


def test_a_folder_without_the_file_takes_the_runs_settings(seine, site, tmp_path):
    begin(seine, site.url(), "--assets")
    (tmp_path / "crawl/settings.toml").unlink()
    succeeded(seine(*CRAWL, "--exclude", "/no", "--max-pages", 1))
    succeeded(seine(*RESUME))
    assert site.targets() == ["/", "/a", "/b", "/c"]


def test_format_1(seine, server, tmp_path):
    shutil.copytree(Path(__file__).parents[1] / "fixtures" / "settings_v1", tmp_path / "crawl")
    through = server({"http://site.test/": page("/a.pdf").body + "<img src=/i>"})
    command = [*RESUME, "http://site.test/", "--proxy", through.url()]
    assert "--header X-Tenant and --user" in said(seine(*command), 2)
    command += ["--user", "ann:walnut", "--header", "x-tenant: 7"]
    assert "is paused" in said(seine(*command), 2)
    succeeded(seine(*command, "--resume"))
    assert through.targets()[1:] == ["http://site.test/", "http://site.test/i"]
    headers = through.log()[-1].headers
    assert (headers["user-agent"], headers["accept-language"]) == ("mybot/1.0", "de")
    assert kept(tmp_path)["exclude"] == [r"\.pdf$", {"escaped": "/tab%09"}]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_pause_lasts_and_so_does_its_end(listening, site, how):
    crawl = listening("--stay")
    crawl.post("/v1/pause")
    crawl.post("/v1/urls", urls=[site.url()])
    crawl.stop(how)

    crawl = listening("--stay", "--max-time", 0.5)
    assert crawl.stats()["state"] == "paused"
    assert crawl.process.wait(20) == 0
    assert site.log() == []
    assert "is paused" in crawl.output() and "with --resume to continue" in crawl.output()

    crawl = listening("--stay")
    crawl.post("/v1/resume")
    crawl.stop(how)
    listening("--stay").wait_for("idle", fetched=5)


def test_a_paused_crawl_that_nobody_could_resume_says_how(seine, listening, site):
    crawl = listening("--stay")
    crawl.post("/v1/pause")
    crawl.stop(signal.SIGKILL)
    assert "Add --resume" in said(seine(*RESUME, site.url()), 2)
    assert site.log() == []
    succeeded(seine(*RESUME, site.url(), "--resume", "--max-pages", 1))
    succeeded(seine(*RESUME))
    assert len(site.targets()) == 5


def test_a_pause_of_serve_lasts(listening):
    service = listening(command="serve")
    service.post("/v1/urls", urls=["http://a.test/"])
    service.post("/v1/pause")
    service.stop(signal.SIGKILL)
    service = listening(command="serve")
    assert service.post("/v1/lease")["urls"] == []
    assert service.stats()["state"] == "paused"
    service.stop()
    assert "is paused" in service.output() and "--resume" in service.output()
    assert len(listening("--resume", command="serve").post("/v1/lease")["urls"]) == 1


def test_a_pause_that_cannot_be_written_is_not_acknowledged(listening):
    crawl = listening("--stay")
    (crawl.folder / "settings.toml.new/in the way").mkdir(parents=True)
    assert crawl.ask("POST", "/v1/pause").status == 500
    assert crawl.stats()["state"] != "paused"
