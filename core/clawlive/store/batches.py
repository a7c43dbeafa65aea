"""Let callers that come together share one transaction."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batches(Generic[Item, Result]):
    """`work` runs on the one thread of `executor`, with all items that came while that thread was busy.

    No item waits for company. If a batch fails, each of its items is tried alone, so that one that is at
    fault takes no other with it.
    """

    def __init__(self, executor: Executor, work: Callable[[list[Item]], Sequence[Result]]) -> None:
        self._executor = executor
        self._work = work
        self._waiting: deque[tuple[Item, Future[Result]]] = deque()

    async def ask(self, item: Item) -> Result:
        answer: Future[Result] = Future()
        self._waiting.append((item, answer))
        self._executor.submit(self._take_all)
        return await asyncio.wrap_future(answer)

    def _take_all(self) -> None:
        waiting = [self._waiting.popleft() for _ in range(len(self._waiting))]
        if batch := [(item, answer) for item, answer in waiting if answer.set_running_or_notify_cancel()]:
            self._answer(batch)

    def _answer(self, batch: list[tuple[Item, Future[Result]]]) -> None:
        try:
            answered = list(zip(batch, self._work([item for item, _ in batch]), strict=True))
        except Exception as error:
            if len(batch) == 1:
                batch[0][1].set_exception(error)
            else:
                for each in batch:
                    self._answer([each])
        else:
            for (_, answer), result in answered:
                answer.set_result(result)
