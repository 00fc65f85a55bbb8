"""Every example in the manual runs, and every link in it leads somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^(?:<!-- needs: (\w+) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def runs():
    """Each page without a server, and again for each server that one of its blocks needs."""
    for page in PAGES:
        yield pytest.param(page, "", id=page.name)
        for server in sorted({block[0] for block in BLOCK.findall(page.read_text())} - {""}):
            marks = getattr(pytest.mark, server)
            yield pytest.param(page, server, id=f"{page.name}-{server}", marks=marks)


def commands(text):
    """The arguments and the exit status of each `$ reticent ...` line."""
    for line in text.replace("\\\n", " ").splitlines():
        if match := re.fullmatch(
            r"\$ (?:python3 run\.py )?reticent (.*?)(?:# exits (\d).*)?", line
        ):
            yield shlex.split(match[1], comments=True), int(match[2] or 0)


@pytest.mark.parametrize(("page", "server"), list(runs()))
def test_examples_run(page, server, cli, examples, tmp_path, monkeypatch):
    shutil.copytree(examples, tmp_path / "examples", ignore=shutil.ignore_patterns("*.ledger"))
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for needs, language, text in BLOCK.findall(page.read_text()):
        if needs not in ("", server):
            continue
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "toml" and (named := re.match(r"# (\S+\.toml)\n", text)):
            Path(named[1]).write_text(text)
        elif language == "console":
            for arguments, status in commands(text):
                ran = cli(*arguments)
                assert ran.exit_code == status, f"reticent {shlex.join(arguments)}\n{ran.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", BLOCK.sub("", page.read_text())):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w\- ]", "", t.lower()).replace(" ", "-") for t in titles
            }, target
