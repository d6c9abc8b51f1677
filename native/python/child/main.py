"""Answers the worker's requests, one at a time, on the main thread."""

import gc
import json
import os
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

from . import buffers, calls, channel, contents, crashes, errors, gpu, loading, packages, threads, values

_modules_at_last_freeze = 0


def start(halt_signal: int, dump_signal: int, gpu_ordinal: int | None) -> dict[str, Any]:
    for descriptor in range(channel.REQUESTS, channel.GUEST_LIBRARY + 1):
        os.set_inheritable(descriptor, False)
    crashes.start(halt_signal, dump_signal)
    threads.start()
    loading.start()
    if gpu_ordinal is not None:
        gpu.start(gpu_ordinal)
    return {"pid": os.getpid(), "installed": loading.installed_folders}


def end_case() -> bool:
    """Drops all that belongs to the case, and reports whether the interpreter can serve another."""
    global _modules_at_last_freeze
    calls.close_event_loop()
    values.drop_all()
    errors.forget()
    modules_are_gone = loading.forget_local_modules()
    buffers.forget_arrays()
    gc.collect()
    if len(sys.modules) > _modules_at_last_freeze:
        # A collection would take a tenth of a second to look through all the objects of torch, in every case.
        gc.freeze()
        _modules_at_last_freeze = len(sys.modules)
    gpu.wait()
    return modules_are_gone and not threads.any_left_running() and not buffers.any_kept_on_gpu()


HANDLERS: dict[str, Callable[..., Any]] = {
    "start": start,
    "end_case": end_case,
    "nothing": lambda: None,
    "missing": packages.missing,
    "import": loading.import_module,
    "load_file": loading.load_file,
    "load_source": loading.load_source,
    "call": calls.call,
    "get": calls.get,
    "bind": calls.bind,
    "time": calls.time_once,
    "pickle": values.pickled,
    "flatten": contents.flatten,
    "copy_out": contents.copy_out,
    "allocate": buffers.allocate,
    "map": buffers.map_export,
    "revoke": buffers.revoke,
    "unmap": buffers.unmap,
}


def answer(handler: str, dropped: list[int], arguments: dict[str, Any] | None) -> dict[str, Any]:
    try:
        for dropped_id in dropped:
            values.objects.pop(dropped_id, None)
        result = HANDLERS[handler](**(arguments or {}))
        return {} if result is None else {"result": result}
    except channel.Refusal as refusal:
        return {"refusal": refusal.fields}
    except BaseException as exception:  # SystemExit is an exception like any other here.
        return errors.reply_for(exception)


def serve(requests: BinaryIO) -> None:
    decode = json.JSONDecoder().raw_decode
    for line in requests:
        request, _ = decode(line.decode())
        reply = answer(*request)
        if channel.forked:
            break
        crashes.renew_handlers()
        channel.send(reply)
    # Threads that are still running would keep an ordinary exit waiting.
    os._exit(0)
