"""Maps the worker's allocations into this process. The worker gives each a number."""

import base64
import ctypes
import mmap
import os
import weakref
from collections.abc import Callable
from typing import Any

from . import gpu

PROT_NONE = 0

_libc = ctypes.CDLL(None, use_errno=True)
_libc.mmap.restype = ctypes.c_void_p
_libc.mmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int, ctypes.c_int, ctypes.c_int, ctypes.c_int64]
_libc.mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
_libc.munmap.argtypes = [ctypes.c_void_p, ctypes.c_size_t]


class Allocation:
    """Memory that this process shares with the worker.

    Every array over the memory holds a reference to `anchor`. So once forget_arrays has dropped the runner's own
    references, the anchor lives only if the user's code has kept an array.
    """

    def __init__(self, address: int, size: int, on_gpu: bool, give_back: Callable[[], object]) -> None:
        self.address = address
        self.size = size
        self.on_gpu = on_gpu
        self.give_back = give_back
        self.pinned = False
        # tensors caches the torch tensors over the memory, since making one takes longer than a whole py.call.
        self.tensors: dict[object, Any] = {}
        self.anchor: Any = (ctypes.c_uint8 * size).from_address(address)
        self._weak_anchor = weakref.ref(self.anchor)

    def forget_arrays(self) -> None:
        self.tensors.clear()
        self.anchor = None

    def is_kept(self) -> bool:
        """Reports, after forget_arrays, whether the user's code still has an array over the memory."""
        return self._weak_anchor() is not None


allocations: dict[int, Allocation] = {}


def allocate(number: int, size: int) -> str:
    """Allocates GPU memory that belongs to this process, and gives the handle by which the worker maps it."""
    address, handle = gpu.allocate(size)
    allocations[number] = Allocation(address, size, True, lambda: gpu.free(address))
    return base64.b64encode(handle).decode()


def map_export(number: int, export: dict[str, Any], pin: bool) -> int:
    """Maps an allocation that a device.Export describes, and gives its address here."""
    size = export["AllocationSize"]
    if export["Handle"]:
        address = gpu.open_handle(base64.b64decode(export["Handle"]))
        allocations[number] = Allocation(address, size, True, lambda: gpu.close_handle(address))
        return address

    address = _map_file(export["File"]["Path"], export["File"]["Offset"], size)
    allocations[number] = Allocation(address, size, False, lambda: _libc.munmap(address, size))
    if pin:
        gpu.pin(address, size)
        allocations[number].pinned = True
    return address


def _map_file(path: str, offset: int, size: int) -> int:
    # The mmap module would keep a descriptor open for each mapping.
    descriptor = os.open(path, os.O_RDWR)
    address = _libc.mmap(None, size, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, descriptor, offset)
    error = ctypes.get_errno()
    os.close(descriptor)
    if address == ctypes.c_void_p(-1).value:
        raise OSError(error, f"map a buffer of {size} bytes: {os.strerror(error)}")
    return address


def revoke(number: int) -> bool:
    """Makes any later use of host memory a fault, and reports whether an array over the memory is left."""
    allocation = allocations[number]
    allocation.forget_arrays()
    if allocation.pinned:
        allocation.pinned = False
        gpu.unpin(allocation.address)
    if not allocation.on_gpu:
        _libc.mprotect(allocation.address, allocation.size, PROT_NONE)
    return allocation.is_kept()


def unmap(number: int) -> bool:
    """Gives an allocation's addresses back, unless an array over them is left. It reports whether it did."""
    if revoke(number):
        return False
    allocations.pop(number).give_back()
    return True


def forget_arrays() -> None:
    for allocation in allocations.values():
        allocation.forget_arrays()


def any_kept_on_gpu() -> bool:
    return any(allocation.on_gpu and allocation.is_kept() for allocation in allocations.values())
