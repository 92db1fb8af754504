"""What `cmake --install` and CPack give. The libraries' own tests build programs against them."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from test_filter_library import TOP, run
from webs import BUILD


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Installed and then moved, so that no path of the build or of the first place can help."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


@pytest.fixture(scope="module")
def helps(prefix):
    """The --help of every command, by its words."""
    found, unread = {}, [()]
    for words in unread:
        found[words] = run(prefix / "bin/seine", *words, "--help")
        listed = re.split(r"(?im)^subcommands:$", found[words])[1:]
        unread += [(*words, name) for name in re.findall(r"(?m)^  (\w+)  ", "".join(listed))]
    assert {("crawl",), ("filter", "build")} < set(found)
    return found


def flags_in(text):
    """Those that have an entry, and not those that an entry mentions."""
    return set(re.findall(r"(?m)^ {2,10}(?:-\w, *)?(--[a-z-]+)", text))


def test_the_program_and_the_libraries_have_one_version(prefix):
    version = run(prefix / "bin/seine", "--version").split()[1]
    for name in ["seine-filters.pc", "seine-frontier.pc"]:
        assert run("pkg-config", "--modversion", next(prefix.rglob(name))).strip() == version
    assert f'set(PACKAGE_VERSION "{version}")' in next(prefix.rglob("seineConfigVersion.cmake")).read_text()


def test_the_program_crawls_with_an_installed_profile(prefix, simulator, tmp_path):
    web = simulator(hosts=1, pages_per_host=20)
    run(prefix / "bin/seine", "crawl", "--config", prefix / "share/seine/configs/one-site.toml", "--delay=0",
        "--dir=crawl", *web.seeds, cwd=tmp_path)
    assert len((tmp_path / "crawl/crawl.jsonl").read_text().splitlines()) >= 20
    embedded = re.findall(r"/\*!\n \* (\S+) v", (tmp_path / "crawl/report.html").read_text())
    assert "Chart.js" in embedded
    assert all(name in (prefix / "share/doc/seine/copyright").read_text() for name in embedded)


def test_the_docs_links_to_docs_configs_and_examples_hold(prefix):
    doc = prefix / "share/doc/seine"
    targets = {os.path.normpath(page.parent.relative_to(doc) / link)
               for page in doc.rglob("*.md") for link in re.findall(r"\]\(([\w./-]+)[)#]", page.read_text())}
    ours = {path for path in targets if re.match("docs|configs|examples|LICENSE", path)}
    assert "configs/broad.toml" in ours
    assert [path for path in ours if (TOP / path).exists() and not (doc / path).exists()] == []


def test_each_command_has_a_manual_page_with_its_flags(prefix, helps):
    pages = {words: "-".join(["seine", *words]) + ".1.gz" for words in helps}
    assert set(os.listdir(prefix / "share/man/man1")) == set(pages.values())
    for words, name in pages.items():
        source = gzip.decompress((prefix / "share/man/man1" / name).read_bytes())
        shown = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou"], input=source,
                               capture_output=True, check=True)
        assert shown.stderr == b""
        assert flags_in(shown.stdout.decode()) == flags_in(helps[words]) != set(), name


def bash_offers(prefix, line, folder):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                _seine seine "${@: -1}" "${@: -2:1}"; printf '%s\\n' "${COMPREPLY[@]}" """
    completion = prefix / "share/bash-completion/completions/seine"
    return run("bash", "--norc", "-c", script, "bash", completion, *line.split(" "), cwd=folder)


def fish_offers(prefix, line, folder):
    script = "source $argv[1]; complete -C $argv[2] | cut -f1"
    completion = prefix / "share/fish/vendor_completions.d/seine.fish"
    return run("fish", "--no-config", "-c", script, completion, line, cwd=folder)


def zsh_offers(prefix, line, folder):
    """Zsh completes only at a terminal. There, one key completes and prints every match, and then leaves."""
    (folder / ".zshrc").write_text(f"""
        fpath=({prefix}/share/zsh/site-functions $fpath); autoload compinit; compinit -uD; PS1=ready
        zstyle ':completion:*' completer _all_matches _complete; zstyle ':completion:*' insert true
        offers() {{ zle complete-word; print -rl -- ${{(Q)${{(z)BUFFER}}}} > .offers; kill -KILL $$; }}
        zle -N offers; bindkey '^I' offers""")
    script = """zmodload zsh/zpty; zpty shell zsh -di; zpty -r shell seen '*ready*'
                zpty -wn shell $1$'\\t'; zpty -r shell"""
    run("zsh", "-fc", script + "; true", "zsh", line, cwd=folder, env={**os.environ, "ZDOTDIR": str(folder)})
    return "\n".join((folder / ".offers").read_text().splitlines()[line.count(" "):])


@pytest.mark.parametrize("shell", [bash_offers, fish_offers, zsh_offers])
def test_the_shell_completes_commands_flags_choices_and_files(shell, prefix, helps, tmp_path):
    (tmp_path / "my seeds.txt").touch()
    (tmp_path / "site").mkdir()

    def offers(line):
        return {offer.rstrip("/=") for offer in shell(prefix, line, tmp_path).splitlines() if offer}

    assert offers("seine ") == {words[0] for words in helps if words}
    assert offers("seine filter ") == {words[1] for words in helps if len(words) == 2}
    assert offers("seine crawl --") == flags_in(helps["crawl",])
    assert offers("seine filter build out --") == flags_in(helps["filter", "build"])
    assert offers("seine crawl --scope ") == {"host", "domain", "prefix", "any"}
    assert offers("seine filter build --type c") == {"counting", "cuckoo"}
    assert offers("seine crawl --seeds m") == {"my seeds.txt"}
    assert offers("seine stats s") == {"site"}
    assert offers("seine crawl --delay ") == set()


def test_the_unit_is_sound_hardened_and_on_loopback(prefix, tmp_path):
    text = (prefix / "lib/systemd/system/seine.service").read_text()
    unit = tmp_path / "seine.service"
    unit.write_text(text.replace("ExecStart=seine", f"ExecStart={prefix}/bin/seine"))
    assert "seine.service" not in run("systemd-analyze", "verify", "--man=no", unit)
    # On its scale, 100 is no protection at all.
    run("systemd-analyze", "security", "--offline=yes", "--threshold=15", unit)
    assert "--listen 127.0.0.1:" in text


def built_on_debians_libraries():
    libraries = re.findall(r"=> (/\S+)", run("ldd", BUILD / "seine"))
    return shutil.which("dpkg-shlibdeps") and all(re.match("(/usr)?/lib/", path) for path in libraries)


def test_the_debian_package_holds_the_same_and_names_what_it_needs(prefix, tmp_path):
    if not built_on_debians_libraries():
        pytest.skip("a Debian package can depend only on Debian's libraries")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path, cwd=tmp_path)
    package, = tmp_path.glob("seine_*.deb")
    needed = {item.split()[0] for item in run("dpkg-deb", "--field", package, "Depends").split(",")}
    assert {"ca-certificates", "publicsuffix"} < needed
    assert any(name.startswith("librocksdb") for name in needed)
    assert not any(name.endswith("-dev") for name in needed)

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}

    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert os.listdir(tmp_path / "root") == ["usr"]
    assert files(tmp_path / "root/usr") ^ files(prefix) == {
        Path("share/zsh/vendor-completions/_seine"), Path("share/lintian/overrides/seine")}
    assert (tmp_path / "root/usr/share/doc/seine/LICENSE").read_text() == (TOP / "LICENSE").read_text()
