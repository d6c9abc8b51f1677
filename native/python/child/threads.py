"""Watches the threads and the processes that the user's code starts."""

import os
import sys
import threading
import time
from types import FrameType

from . import loading

# A package that starts a thread while it is imported means that thread to stay.
_of_packages: list[threading.Thread] = []
_start_thread = threading.Thread.start


def start() -> None:
    threading.Thread.start = _start_and_note  # type: ignore[method-assign,assignment]


def _start_and_note(thread: threading.Thread) -> None:
    """Replaces Thread.start, and notes the thread if the top level of an installed module is starting it."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    if frame is not None and loading.is_installed(frame.f_code.co_filename):
        _of_packages.append(thread)
    _start_thread(thread)


def any_left_running() -> bool:
    """Reports whether the case has left a thread or a child process behind."""
    # The threads of an executor that has just been collected need a moment to end.
    deadline = time.monotonic() + 0.05
    lasting = {threading.get_ident()} | {thread.ident for thread in _of_packages if thread.is_alive()}
    while sys._current_frames().keys() - lasting:
        if time.monotonic() > deadline:
            return True
        time.sleep(0.001)
    return _has_children()


def _has_children() -> bool:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True
