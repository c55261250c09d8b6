import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
import SimpleITK as sitk

from bratskit.base.errors import OVERWRITE, BratsError, Choice, Option
from bratskit.worker.client import Worker
from bratskit.worker.environment import Environment

resource = pytest.importorskip("resource")


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    folder = tmp_path / "Temporär 患者"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def worker(launcher, temporary, tmp_path):
    shutil.copy(Path(__file__).with_name("small_jobs.py"), launcher.with_name("site") / "sitecustomize.py")
    worker = Worker(Environment(str(launcher), tmp_path / "Pakete für Jürgen"))
    yield worker
    worker.stop()


def run(worker, job, **arguments):
    results = []
    worker.submit(job, results.append, **arguments)
    worker.wait()
    return results[0]


def start_hanging(worker):
    worker.submit("unpack_and_hang", print)
    deadline = time.monotonic() + 50
    while not worker.stage:
        assert time.monotonic() < deadline
        time.sleep(0.01)
        worker.poll()


def test_no_path_passes_through_the_launchers_arguments(worker):
    assert run(worker, "echo", value="Größe") == "Größe"
    assert not any(os.sep in argument for argument in worker._connection.child.process.args[1:])


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_slicers_itk_plugin_is_not_loaded(worker, launcher, tmp_path):
    source = "#include <unistd.h>\n__attribute__((constructor)) void crash(void) { _exit(99); }"
    plugin = launcher.with_name("plugins") / "libMRMLIDIOPlugin.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-o", plugin, "-"], input=source, text=True, check=True)
    path = str(tmp_path / "image.nrrd")
    sitk.WriteImage(sitk.Image([2, 3, 4], sitk.sitkUInt8), path)
    unprotected = subprocess.run([launcher, "-c", f"import SimpleITK; SimpleITK.ReadImage({path!r})"])
    assert unprotected.returncode == 99
    assert run(worker, "read_image", path=path).GetSize() == (2, 3, 4)


def test_a_long_request_does_not_wait_for_a_busy_worker(worker):
    start_hanging(worker)
    worker.submit("echo", print, value="a file's name " * 100_000)
    worker.poll()
    assert worker.stage, "submit returned only after the first job"


def test_an_error_arrives_with_its_choices_and_the_worker_goes_on(worker):
    with pytest.raises(BratsError, match="Two series fit") as caught:
        run(worker, "refuse")
    assert caught.value.choices == (Choice("t1", "choose", (Option("4", "axial"), Option("7"))), OVERWRITE)
    assert run(worker, "echo", value=1) == 1


def test_cancel_leaves_none_of_a_jobs_temporary_files(worker, temporary):
    start_hanging(worker)
    assert list(temporary.rglob("identified.dcm"))
    worker.stop()
    assert not list(temporary.iterdir())


def test_a_result_that_does_not_fit_gives_one_line_and_its_space_back(worker, temporary):
    run(worker, "limit_files", size=10_000)
    with pytest.raises(BratsError, match=r"^The temporary folder .* is full"):
        run(worker, "blank_image", side=100)
    assert [path.name for path in temporary.rglob("*") if path.is_file()] == ["log"]
    assert run(worker, "echo", value=1) == 1


def test_a_disk_with_no_room_for_the_error_gives_the_same_line(worker, temporary):
    with pytest.raises(BratsError, match=r"^The temporary folder .* is full"):
        run(worker, "limit_files", size=0)
    assert not list(temporary.iterdir())


def test_a_request_that_does_not_fit_gives_the_same_line(worker):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert run(worker, "echo", value=1) == 1
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(BratsError, match=r"^The temporary folder .* is full"):
            worker.submit("echo", print, value=sitk.Image([100] * 3, sitk.sitkUInt8))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert run(worker, "echo", value=2) == 2
