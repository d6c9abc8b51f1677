"""Tells SGLang's refusals from its other exceptions."""

import os
import traceback
from collections.abc import Callable
from typing import Any

import sglang

from .. import Lacking, Refused
from . import TESTED

# SGLang rejects a configuration with these exceptions, both when it starts and in a handshake.
REFUSALS = (AssertionError, NotImplementedError, RuntimeError, ValueError)


def refusal_in(error: BaseException) -> str:
    """Gives SGLang's message if its own code has raised the error with a raise or an assert, and else ""."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    is_sglangs = frame.filename.startswith(os.path.dirname(sglang.__file__) + os.sep)
    if not is_sglangs or not isinstance(error, REFUSALS) or not (frame.line or "").startswith(("raise", "assert")):
        return ""
    words = error.args[0][0] if error.args and isinstance(error.args[0], tuple) else str(error)
    place = f"{os.path.basename(frame.filename)}:{frame.lineno}"
    return f"{words or 'an assertion fails in ' + frame.name} ({place})"


def refused(words: str) -> Exception:
    """Gives the exception for a refusal at the start.

    An untested release may be rejecting the adapter's calls instead of the configuration, so there it is Lacking.
    """
    if sglang.__version__ in TESTED:
        return Refused(words)
    return Lacking(f"the adapter may not fit SGLang {sglang.__version__}, which says: {words}")


class Watcher:
    """Records the exception with which a KV manager rejects a peer, and ends the thread that raised it."""

    def __init__(self) -> None:
        self.refusal = ""
        # The next step raises this error. If no step follows, the case is over and a closing peer caused it.
        self.error: Exception | None = None

    def watch(self, manager: Any) -> None:
        # Decode checks prefill's settings, NIXL's prefill checks decode's, and prefill splits a window by its heads.
        for name in ("try_ensure_parallel_info", "_add_remote_peer", "_get_mha_head_slice_blocks"):
            if hasattr(manager, name):
                setattr(manager, name, self._watched(getattr(manager, name)))

    def _watched(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            try:
                return method(*args, **kwargs)
            except Exception as error:
                if words := refusal_in(error):
                    self.refusal = words
                else:
                    self.error = error
                raise SystemExit from error

        return call
