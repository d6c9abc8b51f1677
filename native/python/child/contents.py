"""Lets the worker read the elements of an array or a tensor, as compare does."""

import ctypes
import math
import sys
from typing import Any, NamedTuple

from . import arrays, buffers, channel, gpu, values

# The first dtype of each name counts, so uint64 is never taken for a pointer.
_OF_TORCH_NAME = {element.torch: name for name, element in reversed(arrays.DTYPES.items())}
_OF_STRUCT_CODE = {element.struct: name for name, element in reversed(arrays.DTYPES.items())} | {
    "H": "uint16",
    "e": "fp16",
    "l": "int64",
    "L": "uint64",
}


class _Flat(NamedTuple):
    """The elements of an array, in order: as bytes on the host, or else at an address on the GPU."""

    dtype: str
    shape: list[int]
    on_host: memoryview | None
    address: int = 0
    owner: Any = None


def flatten(target: Any) -> dict[str, Any]:
    flat = _flatten(values.decode(target))
    gpu.wait()
    return {"object": values.hold(flat), "dtype": flat.dtype, "shape": flat.shape, "on_gpu": flat.on_host is None}


def copy_out(target: Any, start: int, number: int, offset: int, size: int) -> None:
    """Copies size bytes from start on, out of what flatten has given, to an offset in an allocation."""
    flat = values.decode(target)
    allocation = buffers.allocations[number]
    if flat.on_host is None:
        gpu.copy(allocation.address + offset, flat.address + start, size)
    else:
        arrays.bytes_of(allocation, offset, size)[:] = flat.on_host[start : start + size]


def _flatten(array: Any) -> _Flat:
    torch, numpy = sys.modules.get("torch"), sys.modules.get("numpy")
    if torch is not None and isinstance(array, torch.Tensor):
        return _flatten_tensor(array)
    if numpy is not None and isinstance(array, (numpy.ndarray, numpy.generic)):
        return _flatten_numpy(numpy.asarray(array), numpy)
    if isinstance(array, arrays.GPUArray):
        return _Flat(array.dtype, list(array.shape), None, array.data_ptr(), array)
    try:
        view = memoryview(array)
    except TypeError:
        message = f"the object is a {type(array).__name__}, and not an array or a tensor"
        raise channel.Refusal("mistake", "an object is not an array", message) from None
    dtype = _dtype(_OF_STRUCT_CODE, view.format.lstrip("@<"))
    data = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
    return _Flat(dtype, list(view.shape or ()), data)


def _flatten_numpy(array: Any, numpy: Any) -> _Flat:
    # The types that ml_dtypes adds to NumPy have the names of torch's.
    dtype = (array.dtype.metadata or {}).get(arrays.STANDS_FOR) or _dtype(_OF_TORCH_NAME, array.dtype.name)
    in_order = numpy.ascontiguousarray(array, dtype=array.dtype.newbyteorder("="))
    return _Flat(dtype, list(array.shape), memoryview(in_order.reshape(-1).view(numpy.uint8)))


def _flatten_tensor(tensor: Any) -> _Flat:
    dtype = _dtype(_OF_TORCH_NAME, str(tensor.dtype).removeprefix("torch."))
    shape = list(tensor.shape)
    tensor = tensor.detach().resolve_neg().contiguous()
    if tensor.is_cuda and gpu.is_open() and tensor.device.index == gpu.ordinal:
        return _Flat(dtype, shape, None, tensor.data_ptr(), tensor)
    tensor = tensor.cpu()
    size = math.prod(shape) * tensor.element_size()
    data = (ctypes.c_uint8 * size).from_address(tensor.data_ptr())
    return _Flat(dtype, shape, memoryview(data).cast("B") if size else memoryview(b""), owner=tensor)


def _dtype(known: dict[str, str], name: str) -> str:
    if name not in known:
        message = f"the array has elements of type {name}, which no buffer has"
        raise channel.Refusal("mistake", "an array has an unknown dtype", message)
    return known[name]
