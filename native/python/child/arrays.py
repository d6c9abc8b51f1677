"""Shows a buffer as an array of NumPy or of torch, or in a form that needs no package."""

import ctypes
import functools
from typing import Any, NamedTuple

from . import buffers, dlpack, gpu


class DType(NamedTuple):
    size: int
    torch: str
    # numpy and struct name an unsigned integer of the same size where they have no such type.
    numpy: str
    struct: str
    dlpack_code: int


DTYPES = {
    "bool": DType(1, "bool", "bool", "?", 6),
    "int8": DType(1, "int8", "int8", "b", 0),
    "uint8": DType(1, "uint8", "uint8", "B", 1),
    "int16": DType(2, "int16", "int16", "h", 0),
    "uint16": DType(2, "uint16", "uint16", "H", 1),
    "int32": DType(4, "int32", "int32", "i", 0),
    "uint32": DType(4, "uint32", "uint32", "I", 1),
    "int64": DType(8, "int64", "int64", "q", 0),
    "uint64": DType(8, "uint64", "uint64", "Q", 1),
    "fp8_e4m3": DType(1, "float8_e4m3fn", "uint8", "B", 10),
    "fp8_e5m2": DType(1, "float8_e5m2", "uint8", "B", 12),
    "fp16": DType(2, "float16", "float16", "H", 2),
    "bf16": DType(2, "bfloat16", "uint16", "H", 4),
    "fp32": DType(4, "float32", "float32", "f", 2),
    "fp64": DType(8, "float64", "float64", "d", 2),
    "pointer": DType(8, "uint64", "uint64", "Q", 1),
}

# Where NumPy gets only the bits, as uint16 for bf16, this key of the dtype's metadata names the real dtype.
STANDS_FOR = "runner"

# These stand in for the allocation of a buffer that has no bytes.
_NOTHING = {on_gpu: buffers.Allocation(0, 0, on_gpu, lambda: None) for on_gpu in (False, True)}


def array_of(kind: str, number: int, offset: int, size: int, dtype: str, shape: list[int], on_gpu: bool) -> Any:
    """Gives a new array over size bytes from an offset in an allocation."""
    allocation = buffers.allocations[number] if size else _NOTHING[on_gpu]
    if kind == "numpy":
        import numpy

        return numpy.ndarray(shape, _numpy_dtype(dtype), allocation.anchor if size else None, offset)
    if kind == "torch":
        key = (offset, dtype, *shape)
        if key not in allocation.tensors:
            allocation.tensors[key] = _tensor(allocation, offset, size, dtype, shape)
        # The call gets a tensor of its own, since it may change the shape in place.
        return allocation.tensors[key].detach()
    if on_gpu:
        return GPUArray(allocation, offset, dtype, shape)
    if size == 0:
        return memoryview(bytearray()).cast(DTYPES[dtype].struct)  # type: ignore[call-overload]
    return bytes_of(allocation, offset, size).cast(DTYPES[dtype].struct, shape)  # type: ignore[call-overload]


def bytes_of(allocation: buffers.Allocation, offset: int, size: int) -> memoryview:
    return memoryview(allocation.anchor).cast("B")[offset : offset + size]


@functools.cache
def _numpy_dtype(dtype: str) -> Any:
    import numpy

    name = DTYPES[dtype].numpy
    if name.startswith("uint") and name != dtype:
        return numpy.dtype(name, metadata={STANDS_FOR: dtype})
    return numpy.dtype(name)


def _tensor(allocation: buffers.Allocation, offset: int, size: int, dtype: str, shape: list[int]) -> Any:
    import torch

    element = getattr(torch, DTYPES[dtype].torch)
    device = f"cuda:{gpu.ordinal}" if allocation.on_gpu else "cpu"
    if size == 0:
        return torch.empty(shape, dtype=element, device=device)
    if allocation.on_gpu:
        flat = torch.as_tensor(GPUArray(allocation, offset, "uint8", [size]), device=device)
    else:
        flat = torch.frombuffer(bytes_of(allocation, offset, size), dtype=torch.uint8)
    return flat.view(element).view(shape)


class GPUArray:
    """GPU memory for any package that takes DLPack or the CUDA array interface."""

    def __init__(self, allocation: buffers.Allocation, offset: int, dtype: str, shape: list[int]) -> None:
        self._anchor: ctypes.Array[ctypes.c_uint8] = allocation.anchor
        self._address = allocation.address + offset
        self.dtype = dtype
        self.shape = tuple(shape)

    def data_ptr(self) -> int:
        return self._address

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        element = DTYPES[self.dtype]
        return {
            "version": 2,
            "shape": self.shape,
            "typestr": f"<{element.numpy[0]}{element.size}",
            "data": (self._address, False),
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.CUDA, gpu.ordinal

    def __dlpack__(self, *, stream: object = None, **unused: object) -> object:
        element = DTYPES[self.dtype]
        return dlpack.capsule(self, self._address, gpu.ordinal, element.dlpack_code, 8 * element.size, self.shape)
