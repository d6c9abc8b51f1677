"""Tells SGLang's refusals from its other exceptions."""

import os
import traceback
from collections.abc import Callable
from typing import Any

import sglang

# SGLang refuses with these, both when it starts and in a handshake.
REFUSALS = (AssertionError, NotImplementedError, RuntimeError, ValueError)

# With these methods decode checks prefill's settings, and NIXL's prefill checks decode's.
HANDSHAKES = ("try_ensure_parallel_info", "_add_remote_peer")


def refusal_in(error: BaseException) -> str:
    """Gives SGLang's words if its own code has raised the error with a raise or an assert, and else ""."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_sglangs = frame.filename.startswith(os.path.dirname(sglang.__file__) + os.sep)
    if not is_sglangs or not isinstance(error, REFUSALS) or not (frame.line or "").startswith(("raise", "assert")):
        return ""
    words = error.args[0][0] if error.args and isinstance(error.args[0], tuple) else str(error)
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"{words or 'an assertion fails in ' + frame.name} ({place})"


def watch_handshakes(manager: Any, refuse: Callable[[str], None]) -> None:
    """Calls refuse if the manager refuses a peer. The thread that has met the peer then ends, as in a real server."""

    def watched(handshake: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def call(peer: Any) -> Any:
            try:
                return handshake(peer)
            except Exception as error:
                if not (words := refusal_in(error)):
                    raise
                refuse(words)
                raise SystemExit from None

        return call

    for name in HANDSHAKES:
        if hasattr(manager, name):
            setattr(manager, name, watched(getattr(manager, name)))


def is_refusal(failure: str) -> bool:
    """Reads the message of a request that has failed. SGLang refuses some pairs only when it sends a state."""
    return "does NOT support" in failure
