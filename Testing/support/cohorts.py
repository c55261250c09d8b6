"""Running commands in the tests' own process, and cohorts that cost no network's time."""

import shlex
import shutil
import signal
from dataclasses import replace
from unittest import mock

import numpy as np
import SimpleITK as sitk

from bratskit.cli.main import main
from bratskit.cohort.entries import entry_of, write_entry
from training.__main__ import main as training_main


def run_here(*arguments, main=main):
    """The exit status. The process keeps its own signal handlers."""
    with mock.patch.object(signal, "signal"):
        return main([str(argument) for argument in arguments])


def run_line(line, capfd):
    """Run a command as the manual writes it. It must succeed. Returns what it printed, as `out` and `err`."""
    program, *arguments = shlex.split(line.removeprefix("python -m "))
    status = run_here(*arguments, main={"bratskit": main, "training": training_main}[program])
    printed = capfd.readouterr()
    assert status == 0, (line, printed.err)
    return printed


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
