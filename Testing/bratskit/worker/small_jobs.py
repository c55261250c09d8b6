"""Installed as a worker's sitecustomize, it takes the place of the real jobs, so that the protocol is tested alone."""

import os
import resource
import sys
import tempfile
import time
from pathlib import Path


class Jobs:
    def __init__(self, on_stage):
        self.on_stage = on_stage

    def echo(self, value):
        return value

    def read_image(self, path):
        import SimpleITK as sitk

        return sitk.ReadImage(path)

    def blank_image(self, side):
        import SimpleITK as sitk

        return sitk.Image([side] * 3, sitk.sitkUInt8)

    def refuse(self):
        from bratskit.base.errors import OVERWRITE, BratsError, Choice, Option

        raise BratsError("Two series fit.", Choice("t1", "choose", (Option("4", "axial"), Option("7"))), OVERWRITE)

    def unpack_and_hang(self):
        from bratskit.base.stages import Stage

        Path(tempfile.mkdtemp(), "identified.dcm").touch()
        Path(os.environ["TMPDIR"], "left by a library").touch()
        self.on_stage(Stage.READ)
        time.sleep(60)

    def limit_files(self, size):
        """Writing then fails as it does on a full disk."""
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


sys.modules["bratskit.worker.jobs"] = sys.modules[__name__]
