"""Messages to the worker: the reply to a request, or a notice, which any thread may send at any time."""

import json
import os
import threading
from typing import Any

# These descriptors are in the order in which interpreter.go passes them.
REQUESTS, MESSAGES, SAMPLES, DUMPS, GUEST_LIBRARY = range(3, 8)

_pid = os.getpid()
_stream = open(MESSAGES, "wb")
_sending = threading.RLock()
_encode = json.JSONEncoder(check_circular=False).encode


class Refusal(Exception):
    """A request cannot be carried out. code is the step's error code, and argument names the argument to blame."""

    def __init__(self, code: str, title: str, message: str, argument: str = "") -> None:
        super().__init__(message)
        self.fields = {"code": code, "title": title, "message": message, "argument": argument}


def in_forked_process() -> bool:
    return os.getpid() != _pid


def send(message: dict[str, Any]) -> None:
    if in_forked_process():
        return
    line = _encode(message).encode() + b"\n"
    with _sending:
        _stream.write(line)
        _stream.flush()
