"""Ordered work on several threads, with bounded memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from fpcore.errors import InputError, excerpt

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_MOST_BY_DEFAULT, _MOST = 8, 256


def thread_count(value: object, name: str) -> int:
    if not isinstance(value, Integral) or not 1 <= int(value) <= _MOST:
        raise InputError(f"{name} is {excerpt(repr(value))}; pass a whole number from 1 to {_MOST}")
    return int(value)


def job_count(jobs: int | None) -> int:
    """By default, one for each core that this process may use, up to eight."""
    if jobs is not None:
        return thread_count(jobs, "jobs")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_BY_DEFAULT)


def in_order(
    work: Callable[[Item], Outcome], items: Iterable[Item], jobs: int
) -> Generator[Outcome]:
    """Like `map`, errors included, with at most two items a thread read ahead."""
    if jobs == 1:
        yield from map(work, items)
        return
    pending: deque[Future[Outcome]] = deque()
    pool, remaining = ThreadPoolExecutor(jobs, "fpcore"), iter(items)
    try:
        while True:
            try:
                item = next(remaining)
            except StopIteration:
                break
            except Exception as error:  # raised in its turn, after the results before it
                pending.append(Future())
                pending[-1].set_exception(error)
                break
            pending.append(pool.submit(work, item))
            if len(pending) >= 2 * jobs:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
