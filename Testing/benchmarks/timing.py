"""Timing whole processes. Linux only: peak memory comes from the kernel's accounts."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from Testing.support.data import REPOSITORY


def processor():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next(line.partition(": ")[2] for line in lines if line.startswith("model name"))
    return f"{len(os.sched_getaffinity(0))} cores of {name}"


def timed_process(*arguments, repeats=1, code=REPOSITORY, **environment):
    """The median seconds and the largest peak memory (GB) of `python -m ARGUMENTS`, run in the folder `code`."""
    seconds, peaks = [], []
    for _ in range(repeats):
        # GNU time starts it, since a direct child would report this process's own peak.
        line = ["/usr/bin/time", "--format=%M", sys.executable, "-m", *map(str, arguments)]
        start = time.perf_counter()
        done = subprocess.run(line, cwd=code, env=os.environ | environment, capture_output=True, text=True)
        seconds.append(time.perf_counter() - start)
        assert done.returncode == 0, done.stderr
        peaks.append(int(done.stderr.split()[-1]) * 1024 / 1e9)
    return statistics.median(seconds), max(peaks)


def timed_call(function, repeats=3):
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds)
