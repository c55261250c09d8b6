"""The rules of the checker in Slicer's extension catalog that can be checked without a network."""

import json
import re
import subprocess
import zlib

import pytest

from Testing.support.data import REPOSITORY

CMAKE = (REPOSITORY / "CMakeLists.txt").read_text("utf-8")
ENTRY = json.loads((REPOSITORY / "Resources" / "BratsGlioma.json").read_text("utf-8"))


def setting(name):
    return re.search(rf'set\(EXTENSION_{name} "(.+)"\)', CMAKE)[1]


def test_the_entry_names_this_project_in_a_repository_whose_name_starts_with_slicer():
    assert "project(BratsGlioma)" in CMAKE
    assert ENTRY["scm_url"] == setting("HOMEPAGE") + ".git"
    assert ENTRY["scm_url"].rpartition("/")[2].startswith("Slicer")


@pytest.mark.parametrize("name", ["ICONURL", "SCREENSHOTURLS"])
def test_the_pictures_urls_are_written_out_and_lead_to_our_files(name):
    start = setting("HOMEPAGE").replace("github.com", "raw.githubusercontent.com") + "/main/"
    assert setting(name).startswith(start)
    assert (REPOSITORY / setting(name).removeprefix(start)).is_file()


@pytest.mark.skipif(not (REPOSITORY / ".git").exists(), reason="needs a git checkout")
def test_the_checkers_clone_stays_under_100_mb():
    # The checker counts .git too. With a revision it clones the whole history, and so every earlier set of weights.
    # Slicer's build needs the key, and reads an empty one as the main branch.
    assert ENTRY["scm_revision"] == ""
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=REPOSITORY, capture_output=True, text=True, check=True)
    paths = [REPOSITORY / name for name in listing.stdout.split("\0")]
    contents = (path.read_bytes() for path in paths if path.is_file())
    assert sum(len(content) + len(zlib.compress(content, 1)) for content in contents) < 100 * 2**20
