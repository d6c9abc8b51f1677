"""The CUDA driver, in the primary context, which torch and Triton use too."""

import ctypes
import functools
import os
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any

from . import channel

LIBRARY = "libcuda.so.1"
OUT_OF_MEMORY = 2
# The errors in this range come from a kernel, and ruin the context.
KERNEL_FAULTS = range(700, 720)
L2_CACHE_SIZE = 38
LAZY_ENABLE_PEER_ACCESS = 1
PORTABLE_AND_MAPPED = 3

ordinal = 0
_driver: Any = None
_context = c_void_p()


class _Handle(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 64)]


def start(gpu_ordinal: int) -> None:
    global _driver, ordinal
    ordinal = gpu_ordinal
    _driver = ctypes.CDLL(LIBRARY)
    _check("cuInit", _driver.cuInit(0))
    _check("cuDevicePrimaryCtxRetain", _driver.cuDevicePrimaryCtxRetain(byref(_context), ordinal))
    # The CUDA runtime takes the current context's GPU for its current device.
    _check("cuCtxSetCurrent", _driver.cuCtxSetCurrent(_context))


def is_open() -> bool:
    return _driver is not None


def _call(function: str, *args: Any) -> None:
    """Calls the driver in our context, even if the user's code has chosen another GPU."""
    _driver.cuCtxPushCurrent_v2(_context)
    status = getattr(_driver, function)(*args)
    _driver.cuCtxPopCurrent_v2(None)
    _check(function, status)


def _check(function: str, status: int) -> None:
    if status == 0:
        return
    text = ctypes.c_char_p()
    _driver.cuGetErrorName(status, byref(text))
    name = (text.value or b"an unknown error").decode()
    if status in KERNEL_FAULTS:
        raise channel.Refusal("device_fault", name, f"the work that Python has queued on the GPU failed: {name}")
    code = "no_memory" if status == OUT_OF_MEMORY else "invalid"
    raise channel.Refusal(code, name, f"in Python's process, {function} failed: {name}")


def wait() -> None:
    """Waits for the work on all streams, if the case uses the GPU."""
    if _driver is not None:
        _call("cuCtxSynchronize")


def waiter_for_any_context() -> Callable[[], object]:
    """Gives a function that waits for the GPU, even if only the user's code has opened it."""
    if _driver is not None:
        return wait
    try:
        return ctypes.CDLL(LIBRARY, mode=os.RTLD_NOLOAD).cuCtxSynchronize
    except OSError:
        return wait


def allocate(size: int) -> tuple[int, bytes]:
    """Gives the address of new memory, and the handle by which other processes map it."""
    address = c_uint64()
    _call("cuMemAlloc_v2", byref(address), c_size_t(size))
    handle = _Handle()
    _call("cuIpcGetMemHandle", byref(handle), address)
    return address.value, bytes(handle)


def free(address: int) -> None:
    _call("cuMemFree_v2", c_uint64(address))


def open_handle(handle: bytes) -> int:
    address = c_uint64()
    _call("cuIpcOpenMemHandle_v2", byref(address), _Handle.from_buffer_copy(handle), LAZY_ENABLE_PEER_ACCESS)
    return address.value


def close_handle(address: int) -> None:
    _call("cuIpcCloseMemHandle", c_uint64(address))


def pin(address: int, size: int) -> None:
    _call("cuMemHostRegister_v2", c_void_p(address), c_size_t(size), PORTABLE_AND_MAPPED)


def unpin(address: int) -> None:
    _call("cuMemHostUnregister", c_void_p(address))


def copy(to: int, source: int, size: int) -> None:
    _call("cuMemcpyDtoD_v2", c_uint64(to), c_uint64(source), c_size_t(size))
    wait()


class _Timer:
    """Two events, and memory of several times the size of L2. Writing that memory empties L2."""

    # A sweep writes that memory once, in some tens of microseconds. Several keep the GPU busy while Python queues
    # the call's kernels, so that the time for queueing them is not measured.
    SWEEPS = 8

    def __init__(self) -> None:
        if not hasattr(_driver, "cuCtxRecordEvent"):
            raise channel.Refusal("lacking", "", "timing the work on all streams needs a driver for CUDA 12.5 or later")
        self.begin, self.end = c_void_p(), c_void_p()
        _call("cuEventCreate", byref(self.begin), 0)
        _call("cuEventCreate", byref(self.end), 0)
        l2_size = ctypes.c_int()
        _call("cuDeviceGetAttribute", byref(l2_size), L2_CACHE_SIZE, ordinal)
        self.sweep, self.sweep_size = c_uint64(), c_size_t(4 * l2_size.value)
        _call("cuMemAlloc_v2", byref(self.sweep), self.sweep_size)

    def time(self, run: Callable[[], object]) -> int:
        for _ in range(self.SWEEPS):
            _call("cuMemsetD8Async", self.sweep, 0, self.sweep_size, None)
        _call("cuEventRecord", self.begin, None)
        # No stream starts before the first event, and the second event comes after the work of every stream.
        _call("cuCtxWaitEvent", _context, self.begin)
        run()
        _call("cuCtxRecordEvent", _context, self.end)
        wait()
        milliseconds = ctypes.c_float()
        _call("cuEventElapsedTime", byref(milliseconds), self.begin, self.end)
        return round(milliseconds.value * 1e6)


_timer = functools.cache(_Timer)


def time_by_events(run: Callable[[], object]) -> int:
    """Gives the GPU's time, in nanoseconds, for the work that run queues. L2 is cold when that work starts."""
    return _timer().time(run)
