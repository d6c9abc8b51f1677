"""Reads vLLM's log, since a request that fails carries no reason."""

import logging
import os
import traceback
from typing import NamedTuple

import vllm

# vLLM rejects a configuration with these exceptions, both when it starts and in a handshake.
REFUSALS = (AssertionError, NotImplementedError, RuntimeError, ValueError)


class Complaint(NamedTuple):
    """A warning or an error in vLLM's log."""

    # message is the whole log message, which has the request's id. words is the reason to show to the user.
    message: str
    words: str
    is_refusal: bool


def refusal_in(error: BaseException) -> str:
    """Gives vLLM's message if its own code has raised the error to refuse something, and else ""."""
    frames = traceback.extract_tb(error.__traceback__)
    is_vllms = frames and frames[-1].filename.startswith(os.path.dirname(vllm.__file__) + os.sep)
    if not is_vllms or not isinstance(error, REFUSALS):
        return ""
    place = f"{os.path.basename(frames[-1].filename)}:{frames[-1].lineno}"
    return f"{str(error) or 'an assertion fails in ' + frames[-1].name} ({place})"


class Listener(logging.Handler):
    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self.collected: list[Complaint] = []
        logging.getLogger("vllm").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        words = message.partition(" | ")[0]
        error = record.exc_info[1] if record.exc_info else None
        # After a restart, a different engine answers at the same address. That is a lost peer, and not a refusal.
        is_about_settings = "handshake" in words and "engine ID mismatch" not in str(error)
        refusal = refusal_in(error) if error and is_about_settings else ""
        if error:
            words += f": {type(error).__name__}: {error}"
        self.collected.append(Complaint(message, refusal or words, bool(refusal)))

    def take(self) -> list[Complaint]:
        self.acquire()
        collected, self.collected = self.collected, []
        self.release()
        return collected

    def close(self) -> None:
        logging.getLogger("vllm").removeHandler(self)
        super().close()
