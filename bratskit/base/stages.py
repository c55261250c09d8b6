"""Timing the stages of a run, and telling a listener which one has begun."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum


class Stage(StrEnum):
    READ = "read"
    PREPARE = "prepare"
    NETWORK = "network"
    POSTPROCESS = "postprocess"
    WRITE = "write"


class StageClock:
    def __init__(self, on_stage: Callable[[Stage], None] | None = None) -> None:
        self.seconds: dict[Stage, float] = {}
        self._on_stage = on_stage

    @contextmanager
    def __call__(self, stage: Stage) -> Iterator[None]:
        if self._on_stage:
            self._on_stage(stage)
        start = time.perf_counter()
        yield
        self.seconds[stage] = time.perf_counter() - start
