import pytest

ROBOTS = "User-agent: *\nDisallow: /\nUser-agent: seine\nDisallow: /private\nAllow: /private/café\n".encode()


@pytest.mark.parametrize("args, lines", [
    (["https://site.test/private/x"], ["disallowed", "Disallow: /private"]),
    (["https://site.test/a/../private/caf%c3%a9#top"], ["allowed", "Allow: /private/caf%C3%A9"]),
    (["/public"], ["allowed", "no rule forbids it"]),
    (["--agent", "other/1.0", "site.test/public"], ["disallowed", "Disallow: /"]),
])
def test_prints_the_verdict_and_the_rule(seine, tmp_path, args, lines):
    (tmp_path / "robots.txt").write_bytes(ROBOTS)
    result = seine("robots", "robots.txt", *args)
    assert (result.returncode, result.stdout.decode().splitlines()) == (0, lines)


def test_reads_standard_input(seine):
    assert seine("robots", "-", "/private", stdin=ROBOTS).stdout.startswith(b"disallowed\n")


@pytest.mark.parametrize("file, url, named", [
    ("absent.txt", "/", b"absent.txt: No such file"),
    (".", "/", b"Is a directory"),
    ("-", "ftp://site.test/", b"ftp://site.test/"),
])
def test_a_wrong_call_names_its_cause(seine, file, url, named):
    result = seine("robots", file, url)
    assert (result.returncode, result.stdout) == (2, b"")
    assert named in result.stderr
