"""The manual's examples run, and its links lead somewhere."""

import doctest
import json
import re
import shutil

import pytest

import bratskit
from Testing.support.cohorts import run_line
from Testing.support.data import REPOSITORY

PAGES = [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md"), *REPOSITORY.glob("bratskit/models/*.md")]


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text("utf-8"), re.DOTALL)
    assert found
    return found


@pytest.fixture
def run_in_order(tmp_path, monkeypatch, capfd, recwarn):
    """Runs command lines and then programs, in an empty folder. None may complain."""

    def run(command_lines, programs):
        monkeypatch.chdir(tmp_path)
        for line in filter(None, command_lines):
            assert run_line(line, capfd).err == "", line
        for program in programs:
            exec(program, {})
            assert capfd.readouterr().err == "", program
        # pytest keeps Python's warnings out of stderr, where a user would see all but these kinds.
        hidden = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)
        assert [str(warning.message) for warning in recwarn if not issubclass(warning.category, hidden)] == []

    return run


def test_the_command_line_and_python_examples_run_in_order(run_in_order, tmp_path):
    lines = [line for block in blocks("command-line.md", "sh") for line in block.splitlines()]
    run_in_order(lines, blocks("python.md", "python"))
    demo = {path.name for path in (tmp_path / "demo").iterdir()}
    assert demo >= {"overlay.png", "features.csv", "survival.json", "report.html"}
    assert "Progression" in (tmp_path / "demo" / "timeline" / "report.html").read_text("utf-8")


def test_the_released_manuals_examples_run_and_their_json_keeps_its_keys(run_in_order, tmp_path):
    released = REPOSITORY / "Testing" / "released"
    lines = (released / "command-line-0.1.0.txt").read_text("utf-8").splitlines()
    run_in_order(lines, [(released / "python-0.1.0.txt").read_text("utf-8")])
    for name, keys in json.loads((released / "keys-0.1.0.json").read_text("utf-8")).items():
        assert key_paths(json.loads((tmp_path / "demo" / name).read_text("utf-8"))) >= set(keys), name


def key_paths(content, prefix=""):
    if isinstance(content, list):
        return {path for item in content for path in key_paths(item, prefix)}
    if not isinstance(content, dict):
        return set()
    return {path for key, item in content.items() for path in (prefix + key, *key_paths(item, f"{prefix}{key}."))}


@pytest.mark.parametrize("name", bratskit.__all__)
def test_every_exported_name_has_a_docstring_whose_example_runs(
    name, saved_result, study_folder, clean, exam, tmp_path, monkeypatch
):
    shutil.copytree(saved_result, tmp_path / "demo")
    shutil.copytree(study_folder, tmp_path / "demo" / "synthetic-study")
    monkeypatch.chdir(tmp_path)
    names = {"bratskit": bratskit, "exam": exam, "result": clean, "study": clean.prepared.study}
    example = doctest.DocTestParser().get_doctest(getattr(bratskit, name).__doc__ or "", names, name, None, None)
    assert example.examples
    assert not doctest.DocTestRunner().run(example).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}" in linked.read_text("utf-8").lower()
