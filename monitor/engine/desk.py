"""Where other threads leave their questions for the one that has the ledger."""

import queue
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from monitor.queries.question import View

T = TypeVar("T")

_MOST_WAITING = 32


class Desk:
    def __init__(self, wake: Callable[[], None]) -> None:
        self._wake = wake
        self._waiting: queue.Queue[tuple[Callable[[View], Any], bool, Future[Any]]] = queue.Queue(_MOST_WAITING)

    def leave(self, question: Callable[[View], T], is_order: bool = False) -> Future[T]:
        """An order changes the state. Raises queue.Full."""
        answer: Future[T] = Future()
        self._waiting.put_nowait((question, is_order, answer))
        self._wake()
        return answer

    def answer(self, view: Callable[[], View], after_order: Callable[[], None]) -> None:
        """Answers those that wait now. A question that fails harms only its asker."""
        for _ in range(self._waiting.qsize()):
            question, is_order, future = self._waiting.get_nowait()
            if not future.set_running_or_notify_cancel():
                continue
            try:
                answer = question(view())
            except Exception as error:
                future.set_exception(error)
                continue
            if is_order:
                after_order()
            future.set_result(answer)
