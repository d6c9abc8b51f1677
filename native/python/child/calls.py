"""Calls the user's code."""

import functools
import sys
import time
from collections.abc import Awaitable, Callable
from typing import Any

from . import channel, errors, gpu, values

# One event loop serves all the coroutines of a case, since their objects may be bound to it.
_event_loop: Any = None


def get(target: Any, name: str) -> dict[str, Any]:
    found = _follow(values.decode(target), name)
    gpu.wait()
    return values.hold(found)


def call(
    target: Any, function: str, args: list[Any], kwargs: Any = None, raises: str = "", discard: bool = False
) -> Any:
    reply_with = values.describe if discard else values.hold
    # An exception in finding the function must not pass for the one that the step expects.
    bound = _bind(target, function, args, kwargs)
    try:
        returned = _finish(bound)
    except BaseException as exception:
        if not raises or not _is_of_class(exception, raises):
            raise
        gpu.wait()
        return reply_with(exception)
    gpu.wait()
    if raises:
        message = f"{function or 'the call'} must raise {raises}, but it has returned"
        raise channel.Refusal("mismatch", "a call did not raise its exception", message, "raises")
    return reply_with(returned)


def bind(target: Any, function: str, args: list[Any], kwargs: Any = None) -> dict[str, Any]:
    """Holds a call with its arguments, for time_once."""
    return values.hold(_bind(target, function, args, kwargs))


def time_once(target: Any, by_events: bool) -> int:
    """Makes a call that bind has given, and gives its time in nanoseconds."""
    run = functools.partial(_finish, values.decode(target))
    if by_events:
        return gpu.time_by_events(run)
    wait = gpu.waiter_for_any_context()
    wait()
    start = time.perf_counter_ns()
    run()
    wait()
    return time.perf_counter_ns() - start


def _follow(target: Any, dotted_name: str) -> Any:
    for name in dotted_name.split(".") if dotted_name else ():
        target = getattr(target, name)
    return target


def _bind(target: Any, function: str, args: list[Any], kwargs: Any) -> Callable[[], Any]:
    found = _follow(values.decode(target), function)
    if not callable(found):
        raise TypeError(f"{function or 'the object'} is a {type(found).__name__}, which is not callable")
    keywords = values.decode(kwargs) if kwargs else {}
    return functools.partial(found, *map(values.decode, args), **keywords)


def _is_of_class(exception: BaseException, name: str) -> bool:
    """Takes the name of the class or of a base class, with or without its module."""
    for base in type(exception).__mro__:
        if f".{base.__module__}.{base.__qualname__}".endswith("." + name):
            return True
    # A package may export a class under a shorter name, as json does JSONDecodeError.
    module, _, attribute = name.rpartition(".")
    exported = getattr(sys.modules.get(module or "builtins"), attribute, None)
    return isinstance(exported, type) and isinstance(exception, exported)


def _finish(bound: Callable[[], Any]) -> Any:
    returned = bound()
    if returned is not None and hasattr(type(returned), "__await__"):
        return _await(returned)
    return returned


def _await(awaitable: Awaitable[Any]) -> Any:
    global _event_loop
    if _event_loop is None:
        import asyncio

        _event_loop = asyncio.new_event_loop()
        _event_loop.set_exception_handler(_on_task_exception)
        asyncio.set_event_loop(_event_loop)

    # The exception is raised again outside the event loop, so that its traceback has none of the loop's frames.
    async def outcome() -> tuple[Any, BaseException | None]:
        try:
            return await awaitable, None
        except BaseException as exception:
            return None, exception

    returned, exception = _event_loop.run_until_complete(outcome())
    if exception is not None:
        raise exception
    return returned


def _on_task_exception(loop: Any, context: dict[str, Any]) -> None:
    if "exception" in context:
        errors.report_in_background(context["exception"], "task")
    else:
        loop.default_exception_handler(context)


def close_event_loop() -> None:
    """Cancels the tasks that are left, as asyncio.run does."""
    global _event_loop
    if _event_loop is None:
        return
    import asyncio

    tasks = asyncio.all_tasks(_event_loop)
    for task in tasks:
        task.cancel()
    if tasks:
        _event_loop.run_until_complete(asyncio.wait(tasks))
    _event_loop.close()
    asyncio.set_event_loop(None)
    _event_loop = None
