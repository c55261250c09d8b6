"""The worker's packages, in a folder of their own so that Slicer's numpy, SimpleITK and VTK stay as they are."""

import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

from bratskit.base.choices import Device
from bratskit.base.errors import BratsError
from bratskit.inference.devices import present_gpu
from bratskit.inference.nvidia import NvidiaDriver, nvidia_driver
from bratskit.worker.process import Child

REQUIREMENTS = Path(__file__).parents[1] / "requirements.txt"
_GPU_FOLDER = "gpu"
_GPU_FAILURE = "gpu-failure.txt"
# Build, the least driver that runs it, and the range of compute capabilities that it has code for. Best first.
_TORCH_BUILDS = (
    ("cu130", (13, 0), (7, 5), (99, 0)),
    ("cu126", (12, 0), (5, 0), (9, 0)),
    ("cu128", (12, 8), (7, 5), (12, 1)),
    ("cu118", (11, 0), (5, 0), (9, 0)),
)


def torch_index(driver: NvidiaDriver | None) -> str | None:
    """Where the torch build for this driver and GPU is. PyPI's own is CPU-only on Windows."""
    for build, least_driver, oldest, newest in _TORCH_BUILDS:
        if (
            driver
            and driver.capability
            and driver.cuda_version >= least_driver
            and oldest <= driver.capability <= newest
        ):
            return f"https://download.pytorch.org/whl/{build}"
    return None


def torch_arguments() -> list[str]:
    """For pip. None without a usable GPU, as under Rosetta, which hides Apple's: the CPU path needs no torch."""
    if index := torch_index(nvidia_driver()):
        # From 2.13 on, torch's licence files lie so deep that inside Slicer they pass Windows's 260 characters.
        versions = "torch>=2.5,<2.13" if sys.platform == "win32" else "torch>=2.5"
        return [versions, "--index-url", index]
    if present_gpu() is Device.MPS:
        # The first release that pools in 3D on Apple's GPUs.
        return ["torch>=2.9"]
    return []


@dataclass(frozen=True)
class Environment:
    """The worker's interpreter. With no `packages`, it is taken to have the requirements itself."""

    python: str
    packages: Path | None = None

    @classmethod
    def for_slicer(cls, settings_folder: Path) -> "Environment":
        """Slicer's own Python with a folder of packages or, outside desktop Slicer, this interpreter."""
        if launcher := shutil.which("PythonSlicer"):
            return cls(launcher, settings_folder / f"bratskit-packages-{sys.implementation.cache_tag}")
        return cls(sys.executable)

    @property
    def import_folders(self) -> list[Path]:
        return [self.packages, self.packages / _GPU_FOLDER] if self.packages else []

    @property
    def is_ready(self) -> bool:
        """Whether jobs can run, if only on the CPU."""
        if not self.packages:
            return True
        installed = self.packages / REQUIREMENTS.name
        return installed.is_file() and installed.read_bytes() == REQUIREMENTS.read_bytes()

    @property
    def gpu_note(self) -> str | None:
        """Why this computer's GPU is not used, if torch could not be installed. A new Installation tries again."""
        if not self.packages or not (self.packages / _GPU_FAILURE).is_file():
            return None
        cause = (self.packages / _GPU_FAILURE).read_text("utf-8")
        return f"The networks run on the CPU, because the GPU's package (torch) could not be installed: {cause}"


class _PipStep:
    """pip fills a new folder, which takes the target's place only when it has succeeded."""

    def __init__(self, python: str, arguments: list[str], target: Path) -> None:
        self._target = target
        self._staging = target.with_name(f"{target.name}.partial")
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir(parents=True)
        command = [python, "-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--no-warn-conflicts"]
        self.child = Child([*command, *arguments], self._staging / "install.log", {"PIP_TARGET": str(self._staging)})

    def keep(self) -> None:
        self.child.kill()
        shutil.rmtree(self._target, ignore_errors=True)
        self._staging.rename(self._target)

    def discard(self) -> None:
        self.child.kill()
        shutil.rmtree(self._staging, ignore_errors=True)


class Installation:
    """Installs the requirements, and then torch if there is a GPU. Whatever becomes of torch, the CPU path stays.

    In an environment that is ready it installs torch alone.
    """

    def __init__(self, environment: Environment) -> None:
        assert environment.packages
        self._python = environment.python
        self._packages = environment.packages
        self._is_at_torch = False
        self._step: _PipStep | None = None
        if environment.is_ready:
            self._start_torch()
        else:
            # A file URL is ASCII, whatever the path is.
            self._step = _PipStep(self._python, ["--requirement", REQUIREMENTS.as_uri()], self._packages)

    @property
    def status(self) -> str:
        """pip's latest line."""
        return self._step.child.last_line() if self._step else ""

    def poll(self) -> bool:
        """Whether it has finished. Raises if the requirements fail; if torch does, see `Environment.gpu_note`."""
        if self._step and (code := self._step.child.process.poll()) is not None:
            step = self._step
            last_line = self.status
            self._step = None
            if code:
                step.discard()
                self._on_failure(last_line)
            else:
                step.keep()
                self._on_success()
        return self._step is None

    def cancel(self) -> None:
        """Stop, and keep the steps that have finished."""
        if self._step:
            self._step.discard()
        self._step = None

    def _on_success(self) -> None:
        if self._is_at_torch:
            (self._packages / _GPU_FAILURE).unlink()
        else:
            shutil.copyfile(REQUIREMENTS, self._packages / REQUIREMENTS.name)
            self._start_torch()

    def _on_failure(self, cause: str) -> None:
        if not self._is_at_torch:
            raise BratsError(f"The installation failed: {cause}")
        (self._packages / _GPU_FAILURE).write_text(cause, "utf-8")

    def _start_torch(self) -> None:
        self._is_at_torch = True
        failure = self._packages / _GPU_FAILURE
        if arguments := torch_arguments():
            # Written beforehand, so that it also stands if Slicer is closed meanwhile.
            failure.write_text("its download was stopped.", "utf-8")
            self._step = _PipStep(self._python, arguments, self._packages / _GPU_FOLDER)
        else:
            failure.unlink(missing_ok=True)
