"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import subprocess
import sys

import pytest

from Testing.support.data import REPOSITORY

PAGES = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("bratskit/models/*.md")]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


def test_the_command_line_and_python_examples_run_in_order(tmp_path):
    lines = [line for block in blocks("command-line.md", "sh") for line in block.splitlines()]
    for arguments in [
        *(["-m", *shlex.split(line)] for line in lines),
        *(["-c", code] for code in blocks("python.md", "python")),
    ]:
        done = subprocess.run([sys.executable, *arguments], cwd=tmp_path, capture_output=True, text=True)
        assert (done.returncode, done.stderr) == (0, ""), arguments
    demo = {path.name for path in (tmp_path / "demo").iterdir()}
    assert demo >= {"overlay.png", "features.csv", "survival.json", "report.html"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}" in linked.read_text("utf-8").lower()
