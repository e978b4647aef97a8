"""Threads for short pieces of work. With an executor's futures, many spend longer on the GIL than on that."""

import functools
import itertools
import threading
import weakref
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import Any, TypeAlias

#: None ends a thread.
_Tasks: TypeAlias = SimpleQueue[Callable[[], None] | None]


class Crew:
    """It has up to `count` threads, as the system allows. They finish before it goes, or Python does."""

    def __init__(self, count: int) -> None:
        self._tasks: _Tasks = SimpleQueue()
        self.threads: list[threading.Thread] = []
        weakref.finalize(self, _dismiss, self._tasks, self.threads)
        with suppress(RuntimeError):
            for _ in range(count):
                (thread := threading.Thread(target=_serve, args=(self._tasks,), daemon=True)).start()
                self.threads.append(thread)

    def map(self, work: Callable[..., Any], parts: Sequence[tuple[Any, ...]]) -> list[Any]:
        """`work(*part)` for each. The first one's fault is raised, once all have ended."""
        results: list[Any] = [None] * len(parts)
        ended, all_ended = itertools.count(1), threading.Event()

        def take(number: int) -> None:
            try:
                results[number] = work(*parts[number])
            except BaseException as error:
                results[number] = error
            if next(ended) == len(parts):
                all_ended.set()

        for number in range(len(parts)):
            self._tasks.put(functools.partial(take, number))
        all_ended.wait()
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return results


def _serve(tasks: _Tasks) -> None:
    while task := tasks.get():
        task()
        del task  # and with it an image


def _dismiss(tasks: _Tasks, threads: list[threading.Thread]) -> None:
    for _ in threads:
        tasks.put(None)
    while threads:  # a later exit handler must find none
        threads.pop().join()
