"""Many studies through the same stages, each stage working on another study."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from bratskit.base.errors import USER_ERRORS, BratsError, as_user_error, one_line


def pipelined(items: Iterable[Any], *stages: Callable[[Any], Any], width: int = 1) -> Generator[Any]:
    """Each item's result in order, or the error that stopped it. Only `width` items a stage are held at a time."""
    pools = [ThreadPoolExecutor(width) for _ in stages]
    under_way: deque[Future[Any]] = deque()

    def finished() -> Any:
        try:
            return under_way.popleft().result()
        except USER_ERRORS as error:
            return as_user_error(error)
        except Exception as error:
            # A fault of ours in one odd study would otherwise stop every run short of the studies behind it.
            failure = BratsError(f"An unexpected {type(error).__name__} stopped it: {one_line(error)}")
            failure.__cause__ = error
            return failure

    try:
        for item in items:
            future = pools[0].submit(stages[0], item)
            for pool, stage in zip(pools[1:], stages[1:], strict=True):
                future = pool.submit(_after, future, stage)
            under_way.append(future)
            if len(under_way) == width * len(stages):
                yield finished()
        while under_way:
            yield finished()
    finally:
        for pool in reversed(pools):
            pool.shutdown(cancel_futures=True)


def _after(earlier: Future[Any], stage: Callable[[Any], Any]) -> Any:
    return stage(earlier.result())
