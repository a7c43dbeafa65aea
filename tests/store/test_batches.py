import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from clawlive.store.batches import Batches


def ask_together(items, cancelled=()):
    """Ask for each item's inverse while the thread is busy. Give the answers, and the batches tried."""
    tried, free = [], threading.Event()

    def invert(batch):
        tried.append(batch)
        return [1 / each for each in batch]

    async def ask(executor):
        executor.submit(free.wait)
        batches = Batches(executor, invert)
        asking = {item: asyncio.create_task(batches.ask(item)) for item in items}
        await asyncio.sleep(0)
        for item in cancelled:
            asking[item].cancel()
            await asyncio.wait([asking[item]])
        free.set()
        return await asyncio.gather(*asking.values(), return_exceptions=True)

    with ThreadPoolExecutor(1) as executor:
        return asyncio.run(ask(executor)), tried


def test_items_that_wait_together_are_worked_together():
    assert ask_together([1, 2, 4]) == ([1, 0.5, 0.25], [[1, 2, 4]])


def test_an_item_at_fault_fails_alone():
    (first, fault, last), _ = ask_together([1, 0, 4])
    assert (first, type(fault), last) == (1, ZeroDivisionError, 0.25)


def test_a_cancelled_item_is_left_out():
    answers, tried = ask_together([1, 2, 4], cancelled=[2])
    assert (answers[::2], tried) == ([1, 0.25], [[1, 4]])
