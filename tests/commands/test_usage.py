"""What a wrong call is told."""

import json

import pytest

from crawling import CRAWL, succeeded


@pytest.mark.parametrize("args, said", [
    ([], "Usage: seine [OPTIONS] SUBCOMMAND"),
    (["filter"], "Usage: seine filter [OPTIONS] SUBCOMMAND"),
    (["crawll"], 'seine: "crawll" is not a command\nSee seine --help.'),
    (["filter", "siz"], 'seine: "siz" is not a command\nSee seine filter --help.'),
    (["crawl", "--dely"], "seine: unknown flag or argument: --dely\nSee seine crawl --help."),
    (["crawl", "--max-pages"], "seine: --max-pages needs a value"),
    (["crawl", "--dir", "nowhere"], "seine: there is no crawl to resume in nowhere."),
    (["stats", "nowhere"], "seine: no such directory: nowhere"),
])
def test_a_wrong_call_is_shown_the_way(seine, args, said):
    result = seine(*args)
    assert (result.returncode, result.stdout) == (2, b"") and said in result.stderr.decode()


@pytest.mark.parametrize("command", [["crawl", "127.0.0.1:1"], ["serve", "--listen", 0]])
@pytest.mark.parametrize("flags, status, said", [
    (["--dir", "file"], 2, "file is a file, but --dir must be a directory"),
    (["--dir", "file/crawl"], 1, "cannot use file/crawl/state/db: Not a directory"),
    (["--dir", "crawl", "--blocklist", "nothing"], 2, "--blocklist: no such file: nothing"),
    (["--dir", "crawl", "--blocklist", "."], 2, "--blocklist: . must be a file, not a directory or a pipe"),
])
def test_a_wrong_path_is_named_alike_in_text_and_in_json(seine, tmp_path, command, flags, status, said):
    (tmp_path / "file").touch()
    text, as_json = seine(*command, *flags), seine(*command, *flags, "--log-format", "json")
    assert text.returncode == as_json.returncode == status
    assert text.stderr.decode() == f"seine: {said}\n" and json.loads(as_json.stderr)["message"] == said
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_one_of_a_thing_has_no_plural(seine, server, tmp_path):
    (tmp_path / "seeds").write_text(server({"/": "page"}).url())
    assert "Read 1 seed from" in seine(*CRAWL, "--seeds", "seeds").stderr.decode()
    assert "Revisiting 1 URL." in seine(*CRAWL, "--recrawl-after", 0).stderr.decode()
    assert "of 1 URL." in succeeded(seine("filter", "rebuild", "crawl"))
