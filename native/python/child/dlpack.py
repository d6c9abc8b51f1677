"""Describes GPU memory in the form of DLPack, by which array packages take each other's memory."""

import ctypes

CUDA = 2

_Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)


class _ManagedTensor(ctypes.Structure):
    """DLManagedTensor of dlpack.h, with its nested structs spelt out."""

    _fields_ = [
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
        ("manager_ctx", ctypes.c_void_p),
        ("deleter", _Deleter),
    ]


# _lent holds each description with its owner, by its address, until the package that took it calls the deleter.
_lent: dict[int, object] = {}
_deleter = _Deleter(lambda address: _lent.pop(address, None))
_NAME = b"dltensor"
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


def capsule(owner: object, address: int, ordinal: int, code: int, bits: int, shape: tuple[int, ...]) -> object:
    tensor = _ManagedTensor(
        data=address,
        device_type=CUDA,
        device_id=ordinal,
        ndim=len(shape),
        code=code,
        bits=bits,
        lanes=1,
        shape=(ctypes.c_int64 * len(shape))(*shape),
        deleter=_deleter,
    )
    _lent[ctypes.addressof(tensor)] = (tensor, owner)
    return _new_capsule(ctypes.addressof(tensor), _NAME, None)
