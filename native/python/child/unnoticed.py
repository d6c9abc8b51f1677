"""Reports the exceptions that no call sees, and that Python only prints or drops."""

import concurrent.futures
import functools
import gc
import logging
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from typing import Any

from . import errors, loading

Future = concurrent.futures.Future

# These futures of executors hold an exception that nobody has asked for yet.
_unread: dict[Future[Any], BaseException] = {}
_set_exception = Future.set_exception


def start() -> None:
    Future.set_exception = _set_and_note  # type: ignore[method-assign,assignment]
    Future.result = _noting_a_read(Future.result)  # type: ignore[method-assign]
    Future.exception = _noting_a_read(Future.exception)  # type: ignore[method-assign]
    logging.getLogger("asyncio").addFilter(_on_asyncio_record)
    _set_hooks()


def _set_hooks() -> None:
    threading.excepthook = _on_thread_exception
    sys.unraisablehook = _on_unraisable
    warnings.filterwarnings("error", "coroutine .* was never awaited", RuntimeWarning)


def end_case() -> None:
    """Reports the exceptions that futures still hold, and sets the hooks again, which the case may have replaced."""
    _set_hooks()
    while _unread:
        errors.report_in_background(_unread.popitem()[1], "thread")

    # asyncio reports an exception only when it collects the task, and something may keep the task for ever.
    asyncio = sys.modules.get("asyncio")
    if asyncio is None:
        return
    for candidate in gc.get_objects():
        if issubclass(type(candidate), asyncio.Future) and candidate._log_traceback:
            errors.report_in_background(candidate.exception(), "task")


def _set_and_note(future: Future[Any], exception: BaseException) -> None:
    _unread[future] = exception
    _set_exception(future, exception)


def _noting_a_read(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def read(future: Future[Any], timeout: float | None = None) -> Any:
        try:
            return method(future, timeout)
        finally:
            if future.done():
                _unread.pop(future, None)

    return read


def _on_asyncio_record(record: logging.LogRecord) -> bool:
    """Sees what any event loop logs. It lets through all but the exceptions that it has reported."""
    exception = record.exc_info[1] if record.exc_info else None
    if exception is None or record.levelno < logging.ERROR:
        return True
    errors.report_in_background(exception, "task")
    return False


def _on_thread_exception(report: threading.ExceptHookArgs) -> None:
    exception = report.exc_value
    is_clean_exit = isinstance(exception, SystemExit) and exception.code in (None, 0)
    if exception is not None and not is_clean_exit:
        errors.report_in_background(exception, "thread")


def _on_unraisable(report: Any) -> None:
    frames = traceback.extract_tb(report.exc_traceback)
    if "in thread" in (report.err_msg or ""):  # _thread has started it.
        errors.report_in_background(report.exc_value, "thread")
    elif isinstance(report.exc_value, RuntimeWarning):  # A coroutine was never awaited.
        errors.report_in_background(report.exc_value, "task")
    elif any(not loading.is_installed(frame.filename) for frame in frames):
        errors.report_in_background(report.exc_value, "destructor or callback")
    else:
        # Packages' own destructors often raise once their object is half gone, and do no harm by it.
        sys.__unraisablehook__(report)
