"""Real cases, which are not part of the project: in the folder that BRATSKIT_TEST_DATA names, or in a shared/data
beside the checkout or one of its parents. A linked worktree also looks around its main one.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]
_SHARED = Path("shared", "data")


def _main_worktree(checkout):
    """The checkout itself, unless it is a linked worktree, whose .git is a file."""
    if not (checkout / ".git").is_file() or not shutil.which("git"):
        return checkout
    done = subprocess.run(["git", "-C", checkout, "rev-parse", "--git-common-dir"], capture_output=True, text=True)
    return checkout if done.returncode else (checkout / done.stdout.strip()).resolve().parent


def find_data(checkout, named=None):
    """Where the data is or, if it is nowhere, where it would usually be."""
    if named:
        # A mistyped name must not pass as a run in which these tests were skipped.
        if not Path(named).is_dir():
            raise FileNotFoundError(f"BRATSKIT_TEST_DATA names {named}, which is not a folder.")
        return Path(named).resolve()
    places = [folder / _SHARED for tree in (checkout, _main_worktree(checkout)) for folder in tree.parents]
    return next((place for place in places if (place / "original").is_dir()), checkout.parent / _SHARED)


DATA = find_data(REPOSITORY, os.environ.get("BRATSKIT_TEST_DATA"))
REAL_CASE = DATA / "original" / "Brats18_TCIA01_201_1"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="needs real MRI and tables: set BRATSKIT_TEST_DATA")


def unpacked(packs, folder):
    """Packed cases as ordinary BraTS folders, by the script that comes with them."""
    subprocess.run([sys.executable, DATA / "casepack.py", folder, *packs], check=True, capture_output=True)
    return [folder / pack.stem for pack in packs]
