import subprocess

import pytest

from Testing.support.data import find_data


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "project" / "shared" / "data"
    (folder / "original").mkdir(parents=True)
    return folder


@pytest.mark.parametrize("checkout", ["project/main", "project/builds/7/main"])
def test_the_data_is_found_beside_a_checkout_or_its_parents(data, tmp_path, checkout):
    assert find_data(tmp_path / checkout) == data


def test_a_linked_worktree_finds_the_data_beside_its_main_one(data, tmp_path):
    main = tmp_path / "project" / "main"
    git = ["git", "-C", main, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    main.mkdir()
    for step in (["init"], ["commit", "--allow-empty", "-m", "Start"], ["worktree", "add", tmp_path / "elsewhere"]):
        subprocess.run([*git, *step], check=True, capture_output=True)
    assert find_data(tmp_path / "elsewhere") == data


def test_a_named_folder_wins_and_must_exist(data, tmp_path):
    assert find_data(tmp_path / "project" / "main", str(tmp_path)) == tmp_path
    with pytest.raises(FileNotFoundError, match="not a folder"):
        find_data(tmp_path / "project" / "main", str(tmp_path / "typo"))
