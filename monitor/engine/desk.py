"""Where other threads leave their questions for the one that has the ledger."""

import queue
from collections.abc import Callable
from concurrent.futures import Future

from monitor.queries.question import Answer, Question, View

_MOST_WAITING = 32


class Desk:
    def __init__(self) -> None:
        self._waiting: queue.Queue[tuple[Question, Future[Answer]]] = queue.Queue(_MOST_WAITING)

    def leave(self, question: Question) -> Future[Answer]:
        """Raises queue.Full."""
        answer: Future[Answer] = Future()
        self._waiting.put_nowait((question, answer))
        return answer

    def answer(self, view: Callable[[], View], after_order: Callable[[], None]) -> None:
        """Answers those that wait now. A question that fails harms only its asker."""
        for _ in range(self._waiting.qsize()):
            question, future = self._waiting.get_nowait()
            if not future.set_running_or_notify_cancel():
                continue
            try:
                answer = question.answer(view())
            except Exception as error:
                future.set_exception(error)
                continue
            if question.is_order:
                after_order()
            future.set_result(answer)
