"""A site may address a crawl by the name in its User-Agent, as well as by seine."""

import pytest

from crawling import CRAWL, totals, succeeded
from webs import Reply, page, text

ROBOTS = ("User-agent: *\nDisallow: /anyone\n\nUser-agent: seine\nDisallow: /seine\n\n"
          "User-agent: MyBot\nDisallow: /mybot\n\nUser-agent: Mozilla\nDisallow: /\n")
PAGES = {"/anyone", "/seine", "/mybot"}
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"
AGENTS = [("mybot/1.0", "/mybot"), ("Mozilla/5.0 (compatible; mybot/1.0)", "/mybot"), (BROWSER, "/seine"),
          ("unnamed/1.0", "/seine")]


@pytest.fixture
def site(server):
    return server({"/robots.txt": text(ROBOTS), "/": page("/anyone", "/seine", "/mybot")}, default="ok")


@pytest.mark.parametrize("flag, start", [("--user-agent", ""), ("--header", "user-agent: ")])
@pytest.mark.parametrize("agent, forbidden", AGENTS)
def test_robots_txt_binds_the_user_agent(seine, site, flag, start, agent, forbidden):
    succeeded(seine(*CRAWL, site.url(), flag, start + agent))
    assert PAGES - set(site.targets()) == {forbidden}


@pytest.mark.parametrize("agent, forbidden", AGENTS)
def test_the_robots_command_answers_as_the_crawl_does(seine, agent, forbidden):
    answer = succeeded(seine("robots", "-", forbidden, "--user-agent", agent, stdin=ROBOTS.encode()))
    assert answer == f"disallowed\nDisallow: {forbidden}\n"


@pytest.mark.parametrize("name, heeded", [("mybot", True), ("seine", True), ("other", False)])
def test_a_nofollow_for_either_name_is_heeded(seine, server, name, heeded):
    meta = f"<meta name={name} content=nofollow><a href=/from-meta>"
    site = server({"/": page("/meta", "/header"), "/meta": meta,
                   "/header": Reply("<a href=/from-header>", headers={"X-Robots-Tag": f"{name}: nofollow"})})
    succeeded(seine(*CRAWL, site.url(), "--user-agent", "MyBot/1.0"))
    followed = set(site.targets()) - {"/", "/meta", "/header"}
    assert followed == (set() if heeded else {"/from-meta", "/from-header"})
    listed = seine("links", "--base", site.url(), "--user-agent", "MyBot/1.0", stdin=meta.encode())
    assert (listed.returncode, b"marked nofollow" in listed.stderr) == (0, heeded)


def test_rules_that_were_read_for_another_name_are_not_used(seine, site):
    succeeded(seine(*CRAWL, site.url(), "--max-pages", 1))
    succeeded(seine(*CRAWL, "--user-agent", "mybot/1.0"))
    assert PAGES - set(site.targets()) == {"/mybot"}
    succeeded(seine(*CRAWL, site.url("/new"), "--user-agent", "MyBot/2.0"))
    assert [request.target for request in site.log()].count("/robots.txt") == 2


def test_they_do_not_stand_in_while_the_file_cannot_be_read(seine, site):
    succeeded(seine(*CRAWL, site.url(), "--max-pages", 1))
    site.routes["/robots.txt"] = Reply(status=500)
    succeeded(seine(*CRAWL, "--user-agent", "mybot/1.0", "--retries", 0))
    assert site.targets() == ["/"]


def test_what_was_forbidden_to_the_last_name_is_judged_again(seine, site):
    succeeded(seine(*CRAWL, site.url(), "--header", "User-Agent: mybot/1.0"))
    succeeded(seine(*CRAWL, "--user-agent", "other/1.0"))
    assert (site.log()[-1].target, site.log()[-1].headers["user-agent"]) == ("/mybot", "other/1.0")
    assert totals(seine)["urls"]["dropped"]["robots"] == 0
