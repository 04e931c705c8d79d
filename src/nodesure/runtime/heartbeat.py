"""Ranks tell one another that they live.

A transfer that is under way when its peer dies can wait for ever, as can any with a machine that
has lost its power. A small exchange beside the work notices both.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread

import torch
import torch.distributed as dist

WORKING, DONE, FAILED = range(3)
PERIOD, GRACE = 1.0, 5.0  # seconds
LONGEST_SILENCE = timedelta(minutes=15)  # one call of a library can hold the GIL for minutes
# Never freed: in torch 2.4, a gloo thread that frees a tensor at exit deadlocks on the GIL.
_STATE = torch.tensor(WORKING)


@contextmanager
def heartbeat(on_loss: Callable[[], None]) -> Iterator[None]:
    """Another thread calls `on_loss` if a rank fails and the work does not end by itself.

    Once any rank is done, none needs another.
    """
    group = dist.new_group(backend="gloo", timeout=LONGEST_SILENCE)
    has_ended, outcome = Event(), FAILED

    def beat() -> None:
        heard = WORKING
        with suppress(RuntimeError):
            while heard == WORKING:
                _STATE.fill_(outcome if has_ended.wait(PERIOD) else WORKING)
                dist.all_reduce(_STATE, dist.ReduceOp.MAX, group)
                heard = int(_STATE)
        if heard != DONE and not has_ended.wait(GRACE):
            on_loss()

    (thread := Thread(target=beat)).start()
    try:
        yield
        outcome = DONE
    finally:
        has_ended.set()
        thread.join()
