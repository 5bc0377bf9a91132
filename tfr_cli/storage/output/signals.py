"""Holding back Ctrl-C and its like while a step must not be cut in two."""

import signal
import threading
from _thread import interrupt_main
from collections.abc import Iterator
from contextlib import contextmanager

_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # No system has both of the last two.


@contextmanager
def signals_deferred(patience: float | None = None) -> Iterator[None]:
    """Deliver the first signal when the block is over.

    With `patience`, KeyboardInterrupt ends the block that many seconds after the signal, or at a
    second one.
    """
    held: list[signal.Signals] = []
    timer = threading.Timer(patience or 0, lambda: interrupt_main(held[0]))
    timer.daemon = True

    def hold(number: int, _: object) -> None:
        held.append(signal.Signals(number))
        if patience is not None:
            if len(held) > 1:
                raise KeyboardInterrupt
            timer.start()

    handlers = {}
    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in _NAMES if hasattr(signal, name)):
            # None: the handler is not Python's, so it could not be put back.
            if signal.getsignal(number) not in (None, signal.SIG_IGN):
                handlers[number] = signal.signal(number, hold)
    try:
        yield
    finally:
        timer.cancel()
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if held:
            signal.raise_signal(held[0])
