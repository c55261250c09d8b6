import gzip
import json
import shutil
import signal
import subprocess
import sys
import time

import pytest
import SimpleITK as sitk

from bratskit import load_mask
from Testing.support.data import REPOSITORY
from Testing.support.dicom_writer import IDENTIFIERS, write_exam
from Testing.support.studies import agreement, command, refusal


def test_one_study_by_folder_or_by_files(study_folder, images, clean, case, tmp_path):
    named = [part for sequence in images for part in (f"--{sequence}", study_folder / f"case_{sequence}.nii.gz")]
    for name, study in (("a", [study_folder]), ("b", named)):
        done = command("segment", *study, "-o", tmp_path / name, "--device", "cpu")
        assert (done.returncode, done.stderr) == (0, "")
        assert "not a medical device" in done.stdout
        assert agreement(sitk.ReadImage(tmp_path / name / "segmentation.nii.gz"), clean.labels) == 1
    summary = json.loads((tmp_path / "a" / "summary.json").read_text())
    assert summary["volumes_ml"] == clean.summary()["volumes_ml"]
    assert list(summary["timings_s"]) == ["read", "prepare", "network", "postprocess", "write"]
    assert "--overwrite" in refusal(command("segment", study_folder, "-o", tmp_path / "a"))
    scores = json.loads(command("evaluate", tmp_path / "a", tmp_path / "b" / "segmentation.nii.gz", "--json").stdout)
    assert scores["core"] == {"dice": 1, "sensitivity": 1, "specificity": 1, "hausdorff": 0, "hd95": 0} | {
        "lesion_dice": 1,
        "missed_lesions": 0,
        "false_lesions": 0,
    }


def test_a_result_inside_the_study_is_not_taken_for_a_sequence(study_folder, tmp_path):
    study = shutil.copytree(study_folder, tmp_path / "study")
    for output in (study / "out", study, study):
        assert command("segment", study, "-o", output, "--keep-aligned", "--overwrite").returncode == 0


def test_one_bad_study_does_not_stop_the_rest(study_folder, clean, tmp_path):
    (tmp_path / "[bold]empty").mkdir()
    other = shutil.copytree(study_folder, tmp_path / "Zweiter Fäll")
    done = command("segment", study_folder, tmp_path / "[bold]empty", other, "-o", tmp_path / "out", "--device", "cpu")
    assert done.returncode == 1
    statuses = [line.split()[-1] for line in done.stdout.splitlines()[1:]]
    assert [status == "failed" for status in statuses] == [False, True, False]
    assert "[bold]empty" in done.stdout
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["Zweiter Fäll", "case"]
    assert agreement(load_mask(tmp_path / "out" / other.name), clean.labels) == 1
    assert "share one result folder" in refusal(command("segment", other, other, "-o", tmp_path / "again"))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[: len(content) // 2], "truncated"),
        (lambda content: gzip.compress(gzip.decompress(content)[:200_000]), "truncated"),
        (lambda content: content[:50_000] + bytes(100) + content[50_100:], "damaged|truncated"),
        (lambda _: b"", "empty"),
        (lambda _: b"<html>Sign in</html>", "not a NIfTI file"),
        (lambda _: gzip.compress(b"some text " * 100), "not a NIfTI file"),
    ],
)
def test_a_bad_file_gives_one_line_and_no_result(study_folder, tmp_path, damage, cause):
    path = shutil.copytree(study_folder, tmp_path / "study") / "case_t2.nii.gz"
    path.write_bytes(damage(path.read_bytes()))
    line = refusal(command("segment", path.parent, "-o", tmp_path / "out"))
    assert path.name in line
    assert any(word in line for word in cause.split("|"))
    assert [entry.name for entry in tmp_path.iterdir()] == ["study"]


def test_no_study_bad_options_and_an_unwritable_output_give_one_line(study_folder, tmp_path):
    (tmp_path / "file").write_text("text")
    assert "No study found" in refusal(command("segment", tmp_path, "-o", tmp_path / "out"))
    assert "does not exist" in refusal(command("segment", tmp_path / "nowhere", "-o", tmp_path / "out"))
    assert "Give a STUDY" in refusal(command("segment", "-o", tmp_path / "out"))
    assert "--model" in refusal(command("segment", study_folder, "-o", tmp_path / "out", "--model", "best"))
    for output in (tmp_path / "file", tmp_path / "file" / "out"):
        assert "Cannot write to" in refusal(command("segment", study_folder, "-o", output))
    assert [entry.name for entry in tmp_path.iterdir()] == ["file"]


@pytest.mark.skipif(sys.platform != "linux", reason="watches /proc")
@pytest.mark.parametrize("library", ["_multiarray_umath", "_SimpleITK", "libopenvino_intel_cpu_plugin"])
def test_ctrl_c_gives_one_line_and_no_result(study_folder, tmp_path, library):
    line = [
        sys.executable,
        "-m",
        "bratskit",
        "segment",
        study_folder,
        "-o",
        tmp_path / "out",
        "--model",
        "ensemble",
        "--device",
        "cpu",
    ]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True, cwd=REPOSITORY) as process:
        while process.poll() is None and library not in (REPOSITORY / f"/proc/{process.pid}/maps").read_text():
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == ("error: Interrupted.\n", 130)
    assert not list(tmp_path.iterdir())


def test_no_identifier_reaches_any_output(images, tmp_path):
    exam = tmp_path / "Müstermann_Erika_ZX90417"
    write_exam(images, exam, t2={"SeriesDescription": "t2 Erika 19640812"})
    runs = [
        command("inspect", exam),
        command("inspect", exam, "--json"),
        command("segment", exam, "-o", tmp_path / "out", "--keep-aligned"),
    ]
    assert json.loads(runs[1].stdout)["roles"] == {"flair": "3", "t1": "4", "t1ce": "9", "t2": "5"}
    assert [done.returncode for done in runs] == [0, 0, 0]
    written = [done.stdout + done.stderr for done in runs]
    for path in (tmp_path / "out").rglob("*.*"):
        content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        written.append(path.name + content.decode("latin-1"))
    assert not [word for word in IDENTIFIERS for text in written if word in text]


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "bratskit", "--help"], capture_output=True, text=True, cwd=REPOSITORY
    )
    assert "segment" in done.stdout
    assert "numpy" not in done.stderr


def test_a_processor_held_to_avx2_runs_without_bf16(study_folder, clean, tmp_path, monkeypatch):
    monkeypatch.setenv("ONEDNN_MAX_CPU_ISA", "AVX2")
    command("segment", study_folder, "-o", tmp_path, "--device", "cpu", check=True)
    assert json.loads((tmp_path / "summary.json").read_text())["precision"] in ("int8", "fp32")
    assert agreement(load_mask(tmp_path), clean.labels) >= 0.99
