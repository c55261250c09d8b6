import platform
import sys
import time
import zipfile

import pytest
from packaging.requirements import Requirement

from bratskit.inference import devices
from bratskit.worker import environment
from bratskit.worker.environment import Environment, Installation, NvidiaDriver


def wheel_of(name, folder):
    path = folder / f"{name}-1-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", "")
        wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "")
    return path.as_uri()


def install(target):
    installation = Installation(target)
    while not installation.poll():
        time.sleep(0.01)


def importable(target):
    return {path.stem for folder in target.import_folders for path in folder.glob("*.py")}


def test_the_cpu_path_outlives_a_failed_or_cancelled_torch_download_which_can_be_tried_again(
    launcher, tmp_path, monkeypatch
):
    home = tmp_path / "Jürgen Groß"
    home.mkdir()
    monkeypatch.setattr(environment, "REQUIREMENTS", home / "requirements.txt")
    environment.REQUIREMENTS.write_text(f"--no-index\n{wheel_of('engine', home)}\n")
    target = Environment(str(launcher), home / "packages")

    monkeypatch.setattr(environment, "torch_arguments", lambda: ["--no-index", "unreachable"])
    install(target)
    assert target.is_ready
    assert importable(target) == {"engine"}
    assert "run on the CPU" in target.gpu_note
    assert "unreachable" in target.gpu_note

    monkeypatch.setattr(environment, "torch_arguments", lambda: ["--no-index", wheel_of("accelerator", home)])
    Installation(target).cancel()
    assert target.is_ready
    assert "was stopped" in target.gpu_note
    assert not list(home.rglob("*.partial"))

    install(target)
    assert importable(target) == {"engine", "accelerator"}
    assert target.gpu_note is None


@pytest.mark.parametrize(
    ("system", "machine", "driver", "versions"),
    [
        ("linux", "x86_64", NvidiaDriver((13, 0), (8, 6)), ["2.8", "2.12", "2.13"]),
        ("win32", "AMD64", NvidiaDriver((13, 0), (8, 6)), ["2.8", "2.12"]),
        ("win32", "AMD64", None, None),
        ("darwin", "arm64", None, ["2.12", "2.13"]),
        pytest.param("darwin", "x86_64", None, None, id="Rosetta"),
    ],
)
def test_only_a_torch_that_can_work_is_downloaded(monkeypatch, system, machine, driver, versions):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "machine", lambda: machine)
        for module in (environment, devices):
            patch.setattr(module, "nvidia_driver", lambda: driver)
        arguments = environment.torch_arguments()
    allowed = list(Requirement(arguments[0]).specifier.filter(["2.2", "2.8", "2.12", "2.13"])) if arguments else None
    assert allowed == versions
