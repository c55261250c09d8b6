"""A limit on the size of files stands in for a full disk: both make a write fail halfway."""

import pytest

from Testing.support.studies import command, refusal

resource = pytest.importorskip("resource")


def content_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("most_bytes", [2_000, 60_000])
@pytest.mark.parametrize("name", ["segment", "report", "plan", "export"])
def test_a_full_disk_gives_one_line_and_changes_nothing(name, most_bytes, study_folder, result_folder):
    arguments = {
        "segment": [study_folder, "-o", result_folder, "--overwrite", "--keep-aligned"],
        "report": [result_folder],
        "plan": [result_folder, "--margin", 5, "-o", result_folder / "margin.stl"],
        "export": [result_folder, "--format", "stl"],
    }
    before = content_of(result_folder)
    done = command(
        name, *arguments[name], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, [most_bytes] * 2)
    )
    assert "damaged" not in refusal(done)
    assert content_of(result_folder) == before
