"""Work that can start before its result is needed."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor


def in_background[T](work: Callable[[], T]) -> Future[T]:
    """Start the work in a thread of its own. Whatever it raises is raised again by the future's `result`."""
    pool = ThreadPoolExecutor(1)
    future = pool.submit(work)
    pool.shutdown(wait=False)
    return future
