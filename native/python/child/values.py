"""Holds the objects of a case, and turns values into JSON and back.

In JSON, an object with one key stands for a float, a map, a held object, a buffer or a pickle.
"""

import base64
import itertools
import pickle
import sys
from typing import Any

from . import arrays, channel

MOST_VALUES = 65536
MOST_DEPTH = 32
MOST_CHARACTERS = 1 << 20
LARGEST_PICKLE = 256 << 20

objects: dict[int, Any] = {}
_ids = itertools.count(1)


def describe(value: Any) -> Any:
    """Gives an object's class, and its value if that is plain data. None stands for itself."""
    if value is None:
        return None
    try:
        return {"type": type(value).__name__, "value": _Encoder().encode(value)}
    except _NotPlain:
        return {"type": type(value).__name__}


def hold(value: Any) -> Any:
    """Describes an object, and keeps it under an id until the worker drops it."""
    held = describe(value)
    # The worker can send a simple value back, which spares it the request to drop one.
    is_simple = value is None or (type(value) in (bool, int, float) and "value" in held)
    if not is_simple:
        held["id"] = next(_ids)
        objects[held["id"]] = value
    return held


def drop_all() -> None:
    """Drops the newest object first, as a case releases its resources."""
    while objects:
        objects.popitem()


class _NotPlain(Exception):
    pass


class _Encoder:
    """Encodes one value of plain data, within the limits."""

    def __init__(self) -> None:
        self.values = 0
        self.characters = 0

    def encode(self, value: Any, depth: int = 0) -> Any:
        self.values += 1
        if self.values > MOST_VALUES or depth > MOST_DEPTH:
            raise _NotPlain
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int) and -(1 << 63) <= value < 1 << 64:
            return int(value)
        if isinstance(value, float):
            return {"float": repr(float(value))}
        if isinstance(value, str):
            return self._text(value)
        if isinstance(value, (list, tuple)):
            return [self.encode(item, depth + 1) for item in value]
        if isinstance(value, dict):
            return {"map": [[self._text(key), self.encode(item, depth + 1)] for key, item in value.items()]}
        numpy = sys.modules.get("numpy")
        if numpy is not None and isinstance(value, (numpy.bool_, numpy.integer, numpy.floating)):
            return self.encode(value.item(), depth + 1)
        raise _NotPlain

    def _text(self, text: Any) -> str:
        if not isinstance(text, str) or self.characters + len(text) > MOST_CHARACTERS:
            raise _NotPlain
        self.characters += len(text)
        return text


def decode(encoded: Any) -> Any:
    if type(encoded) is list:
        return list(map(decode, encoded))
    if type(encoded) is not dict:
        return encoded
    if "buffer" in encoded:
        return arrays.array_of(*encoded["buffer"])
    if "object" in encoded:
        return objects[encoded["object"]]
    if "float" in encoded:
        return float(encoded["float"])
    if "map" in encoded:
        return {key: decode(item) for key, item in encoded["map"]}
    return pickle.loads(base64.b64decode(encoded["pickle"]))


def pickled(target: Any) -> str:
    data = pickle.dumps(decode(target))
    if len(data) > LARGEST_PICKLE:
        message = f"the object's pickle has {len(data)} bytes, and at most 256 MiB go to another process"
        raise channel.Refusal("invalid", "an object is too large to go to another process", message)
    return base64.b64encode(data).decode()
