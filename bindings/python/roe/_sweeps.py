"""Many independent jobs on an executor."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Answer = TypeVar("Answer")


def sweep(
    work: Callable[[Sequence[Job]], list[Answer]],
    jobs: Sequence[Job],
    chunk_size: int,
    executor: Executor | None,
    abandon: Callable[[], None] = lambda: None,
) -> list[Answer]:
    """Gives `work` the jobs in chunks, and returns its answers in order, or the earliest error."""
    from tqdm import tqdm

    if executor is None:
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as threads:
            return sweep(work, jobs, chunk_size, threads, abandon)
    chunks = [jobs[first : first + chunk_size] for first in range(0, len(jobs), chunk_size)]
    futures = [executor.submit(work, chunk) for chunk in chunks]
    answers: list[Answer] = []
    try:
        # With `disable=None` the bar shows only on a terminal.
        with tqdm(total=len(jobs), disable=None, delay=0.5, leave=False) as bar:
            for chunk, future in zip(chunks, futures, strict=True):
                answers += future.result()
                bar.update(len(chunk))
    except BaseException:
        for future in futures:
            future.cancel()
        abandon()
        raise
    return answers
