"""Lets the worker see where the interpreter has crashed or hangs: see native/stack/watch/guest."""

import ctypes
import faulthandler
import sys

from . import channel

_guest = ctypes.CDLL(f"/proc/self/fd/{channel.GUEST_LIBRARY}")
_signals = (0, 0)
_modules_at_last_renewal = 0


def start(halt_signal: int, dump_signal: int) -> None:
    global _signals
    _signals = (halt_signal, dump_signal)
    faulthandler.register(dump_signal, file=channel.DUMPS, all_threads=True)


def renew_handlers() -> None:
    """Takes the fatal signals back after an import, since some packages install handlers of their own."""
    global _modules_at_last_renewal
    if len(sys.modules) != _modules_at_last_renewal:
        _modules_at_last_renewal = len(sys.modules)
        _guest.guest_watch(channel.SAMPLES, *_signals)
