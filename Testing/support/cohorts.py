"""Running commands in the tests' own process, and cohorts that cost no network's time."""

import shutil
import signal
from dataclasses import replace
from unittest import mock

import numpy as np
import SimpleITK as sitk

from bratskit.cli.main import main
from bratskit.cohort.entries import entry_of, write_entry


def run_here(*arguments, main=main):
    """The exit status. The process keeps its own signal handlers."""
    with mock.patch.object(signal, "signal"):
        return main([str(argument) for argument in arguments])


def add_copy(result, cohort, name, **changes):
    """A further finished study, with other values in its row."""
    copy = shutil.copytree(result, cohort / name)
    entry = entry_of(copy)
    write_entry(replace(entry, row=replace(entry.row, **changes)), copy)
    return copy


def erase_edema(result):
    """As a reader does in another program."""
    path = result / "segmentation.nii.gz"
    mask = sitk.ReadImage(path)
    assert np.any(sitk.GetArrayViewFromImage(mask) == 2)
    sitk.WriteImage(sitk.ChangeLabel(mask, {2: 0}), path)
