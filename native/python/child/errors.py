"""Describes exceptions as Python does, without the runner's own frames."""

import sys
import traceback
from typing import Any

from . import channel, gpu, loading

MOST_FRAMES = 64
LONGEST_WORDS = 2000
LONGEST_TRACEBACK = 12000


def reply_for(exception: BaseException) -> dict[str, Any]:
    reply: dict[str, Any] = {"exception": describe(exception)}
    # The work that was queued before the exception must end too, and may be its cause.
    try:
        gpu.wait()
    except channel.Refusal as fault:
        reply["refusal"] = fault.fields
    return reply


def report_in_background(exception: BaseException, where: str) -> None:
    """Tells the worker of an exception that no call will see."""
    channel.send({"background": describe(exception) | {"where": where}})


def describe(exception: BaseException) -> dict[str, Any]:
    summary = traceback.TracebackException.from_exception(exception)
    _hide_own_frames(summary)
    frames = [{"function": frame.name, "file": frame.filename, "line": frame.lineno} for frame in summary.stack]
    if isinstance(exception, SyntaxError) and exception.filename:
        frames.append({"function": "<module>", "file": exception.filename, "line": exception.lineno})

    text = "".join(summary.format())
    for folder in loading.local_folders:
        text = text.replace(f'File "{folder}/', 'File "')
    if len(text) > LONGEST_TRACEBACK:
        text = "…" + text[-LONGEST_TRACEBACK:]
    return {
        "class": type(exception).__name__,
        "words": str(summary).partition("\n")[0][:LONGEST_WORDS],
        "statement": summary.stack[-1].line if summary.stack else "",
        "traceback": text,
        "frames": frames[::-1][:MOST_FRAMES],
    }


def _hide_own_frames(first: traceback.TracebackException) -> None:
    summaries = [first]
    for summary in summaries:  # The list grows by the causes of each exception.
        summary.stack[:] = [frame for frame in summary.stack if not _is_own(frame.filename)]
        related = [summary.__cause__, summary.__context__, *(getattr(summary, "exceptions", None) or [])]
        summaries.extend(other for other in related if other is not None)


def _is_own(file: str) -> bool:
    return file.startswith(("<runner>", "<frozen importlib")) or file.endswith("/importlib/__init__.py")


def forget() -> None:
    """Drops the exception that a library may have left in sys, with the frames and the arrays that it holds."""
    for name in ("last_exc", "last_type", "last_value", "last_traceback"):
        vars(sys).pop(name, None)
