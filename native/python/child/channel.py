"""Messages to the worker: the reply to a request, or a notice, which any thread may send at any time."""

import json
import os
import threading
from typing import Any

# These descriptors are in the order in which interpreter.go passes them.
REQUESTS, MESSAGES, SAMPLES, DUMPS, GUEST_LIBRARY = range(3, 8)

# forked says that this process is one that the user's code has forked, and so must not speak to the worker.
forked = False
_sending = threading.RLock()
_encode = json.JSONEncoder(check_circular=False).encode


class Refusal(Exception):
    """A request cannot be carried out. code is the step's error code, and argument names the argument to blame."""

    def __init__(self, code: str, title: str, message: str, argument: str = "") -> None:
        super().__init__(message)
        self.fields = {"code": code, "title": title, "message": message, "argument": argument}


def _note_fork() -> None:
    global forked
    forked = True


os.register_at_fork(after_in_child=_note_fork)


def send(message: dict[str, Any]) -> None:
    if forked:
        return
    line = _encode(message).encode() + b"\n" if message else b"{}\n"
    with _sending:
        while line:
            line = line[os.write(MESSAGES, line) :]
