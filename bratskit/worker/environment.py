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
    """For pip. None without a usable GPU: the CPU path needs no torch."""
    if index := torch_index(nvidia_driver()):
        return ["torch", "--index-url", index]
    return ["torch"] if present_gpu() is Device.MPS else []


@dataclass(frozen=True)
class Environment:
    """With no `packages`, the interpreter is taken to have the requirements itself."""

    python: str
    packages: Path | None = None

    @classmethod
    def for_slicer(cls, settings_folder: Path) -> "Environment":
        if launcher := shutil.which("PythonSlicer"):
            return cls(launcher, settings_folder / f"bratskit-packages-{sys.implementation.cache_tag}")
        return cls(sys.executable)

    @property
    def is_ready(self) -> bool:
        if not self.packages:
            return True
        installed = self.packages / REQUIREMENTS.name
        return installed.is_file() and installed.read_bytes() == REQUIREMENTS.read_bytes()


class Installation:
    """pip fills a new folder, which takes the old one's place only when every step has succeeded."""

    def __init__(self, environment: Environment) -> None:
        assert environment.packages
        self._python, self._target = environment.python, environment.packages
        self._staging = self._target.with_name(f"{self._target.name}.partial")
        shutil.rmtree(self._staging, ignore_errors=True)
        self._staging.mkdir(parents=True)
        self._steps = [step for step in (["--requirement", str(REQUIREMENTS)], torch_arguments()) if step]
        self._child = self._next_step()

    def _next_step(self) -> Child:
        pip = [self._python, "-m", "pip", "install", "--no-input", "--disable-pip-version-check", "--no-warn-conflicts"]
        return Child([*pip, "--target", self._staging, *self._steps.pop(0)], self._staging / "install.log")

    @property
    def status(self) -> str:
        return self._child.last_line()

    def poll(self) -> bool:
        """Whether it has finished."""
        code = self._child.process.poll()
        if code:
            cause = self.status
            self.cancel()
            raise BratsError(f"The installation failed: {cause}")
        if code is None:
            return False
        self._child.kill()
        if self._steps:
            self._child = self._next_step()
            return False
        shutil.copyfile(REQUIREMENTS, self._staging / REQUIREMENTS.name)
        shutil.rmtree(self._target, ignore_errors=True)
        self._staging.rename(self._target)
        return True

    def cancel(self) -> None:
        self._child.kill()
        shutil.rmtree(self._staging, ignore_errors=True)
