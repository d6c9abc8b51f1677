"""Looks for the ids of ended requests among a stack's objects."""

import gc
import re
import types

# All of a program can be reached from these, so the search stops at them.
SHARED = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.FrameType)


def find_ids(root: object, ids: set[int], but: object) -> set[int]:
    """Gives the ids that the objects under root hold, as numbers or within text. It does not look into but."""
    found: set[int] = set()
    seen = {id(root), id(but)}
    pending = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, bytes):
            item = item.decode("latin-1")
        if isinstance(item, str):
            found.update(int(digits) for digits in re.findall(r"[0-9]{1,19}", item))
        elif isinstance(item, int):
            found.add(item)
        # The collector does not list a dict's keys if they are all text.
        inner = [*gc.get_referents(item), *(list(dict.keys(item)) if isinstance(item, dict) else ())]
        for other in inner:
            if id(other) not in seen and not issubclass(type(other), SHARED):
                seen.add(id(other))
                pending.append(other)
    return found & ids
