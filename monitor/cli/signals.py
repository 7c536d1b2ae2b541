"""What a command does when it is told to end."""

import signal
from collections.abc import Callable

_ENDING = signal.SIGINT, signal.SIGTERM, signal.SIGHUP


def unwind_on_signal() -> None:
    """Ending at once would leave a copy of the events in the temporary directory."""
    for number in _ENDING:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _interrupt)


def _interrupt(*_: object) -> None:
    # A second signal, as `timeout` sends, would break the cleaning up.
    for number in _ENDING:
        signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def on_stop_signal(stop: Callable[[], None]) -> None:
    """For a daemon. Under nohup, SIGHUP stays ignored."""
    for number in _ENDING:
        if (number, signal.getsignal(number)) != (signal.SIGHUP, signal.SIG_IGN):
            signal.signal(number, lambda *_: stop())
