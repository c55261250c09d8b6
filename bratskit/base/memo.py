"""Keeping answers by the content that they were worked out from, since arrays and images cannot key `lru_cache`."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable
from threading import Lock

import numpy as np


class Memo[Answer]:
    """The latest answers, up to a number. Callers must not change an answer that they are given."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._answers: OrderedDict[bytes, Answer] = OrderedDict()
        self._lock = Lock()

    def answer(self, content: tuple[object, ...], work_out: Callable[[], Answer]) -> Answer:
        """`content` holds all that the answer depends on: arrays, and values whose `repr` tells them apart."""
        key = _digest(content)
        with self._lock:
            if key in self._answers:
                self._answers.move_to_end(key)
                return self._answers[key]
        found = work_out()
        with self._lock:
            self._answers[key] = found
            if len(self._answers) > self._size:
                self._answers.popitem(last=False)
        return found


def _digest(content: tuple[object, ...]) -> bytes:
    digest = hashlib.sha256()
    for part in content:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(f"{part!r},".encode())
    return digest.digest()
