"""The interface between the runner and an adapter. docs/connectors.md explains it."""

import dataclasses
from collections.abc import Callable, Generator
from typing import Any

# Steps is the type of a start or a step that yields. `values = yield value` gathers a value from every rank.
Steps = Generator[Any, list[Any], None]

TORCH_DTYPES = {
    "fp16": "float16",
    "bf16": "bfloat16",
    "fp32": "float32",
    "fp8_e4m3": "float8_e4m3fn",
    "fp8_e5m2": "float8_e5m2",
    "uint8": "uint8",
}


class Refused(Exception):
    """The stack does not take this combination. The text is the stack's own, where it has any."""


class Lacking(Exception):
    """The machine lacks something, or the adapter does not fit the installed stack. The case is skipped."""


class Mistake(Exception):
    """The scenario asks for something that makes no sense, such as an option of the wrong type."""


@dataclasses.dataclass
class Cache:
    """One rank's cache of a group of layers. The names are those of kv.cache."""

    # layers and heads count the whole model's, and own_layers and own_heads are this rank's.
    layers: int
    heads: int
    own_layers: range
    own_heads: range
    planes: int
    head_size: int
    dtype: str
    row_bytes: int
    tokens_per_block: int
    # blocks is the length of the block axis.
    blocks: int
    # window is 0 for layers that keep all tokens.
    window: int
    layout: list[str]
    separate: list[str]
    # strides are in bytes, within one pool.
    strides: dict[str, int]
    seq_lens: list[int]
    # table is [seq][block], as it was when the instance was opened.
    table: list[list[int]]
    # Each pool is a memoryview of bytes or, on a GPU, an object with DLPack and the CUDA array interface.
    pools: list[Any]

    def locate(self, layer: int, block: int, plane: int = 0, head: int = 0, token: int = 0) -> tuple[int, int]:
        """Gives a row's pool and its offset there. Layers and heads count from the rank's first."""
        index = {"layer": layer, "block": block, "plane": plane, "head": head, "token": token}
        length = {
            "layer": len(self.own_layers),
            "plane": self.planes,
            "head": len(self.own_heads),
            "token": self.tokens_per_block,
        }
        pool = 0
        for axis in self.separate:
            pool = pool * length[axis] + index[axis]
        return pool, sum(index[axis] * stride for axis, stride in self.strides.items())

    def tensor(self, pool: int = 0) -> Any:
        """Gives a pool as a flat tensor of uint8, over the same memory."""
        import torch

        if isinstance(self.pools[pool], memoryview):
            return torch.frombuffer(self.pools[pool], dtype=torch.uint8)
        return torch.from_dlpack(self.pools[pool])

    def torch_dtype(self) -> Any:
        import torch

        if self.dtype not in TORCH_DTYPES:
            raise Refused(f"it keeps no cache in {self.dtype}")
        return getattr(torch, TORCH_DTYPES[self.dtype])


@dataclasses.dataclass
class Setup:
    """What an adapter needs to know to start one rank of an instance."""

    # role is "prefill" or "decode".
    role: str
    # The rank is stage rank // tp and part rank % tp.
    rank: int
    tp: int
    pp: int
    # groups holds the cache of each group of layers, and states that of each part of a Mamba state.
    groups: list[Cache]
    states: list[Cache]
    options: dict[str, Any]
    # port is a free port of 127.0.0.1, the same on all ranks. A restarted instance gets its predecessor's.
    port: int
    # expiry is how many seconds to wait for a peer before a request is given up, or 0 for the stack's default.
    expiry: float


@dataclasses.dataclass
class Request:
    """One sequence on its way. Its methods tell the runner what the stack has said; repeats do no harm."""

    # id is the same on both sides, and no other request of the case has it.
    id: int
    tokens: int
    # cached_tokens counts the first tokens, which decode holds already.
    cached_tokens: int
    # blocks has the sequence's blocks in each group. Those before a window are -1.
    blocks: list[list[int]]
    # state_block is the block of its Mamba state, if the model has one.
    state_block: int | None
    # ticket is, on decode, what prefill has handed over.
    ticket: Any
    _report: Callable[[str, Any], None]

    def hand_over(self, ticket: Any) -> None:
        """On prefill: has the router send the request to decode, with any value that pickle takes. One rank will do."""
        self._report("handed_over", ticket)

    def arrived(self) -> None:
        """On decode: the stack says that the cache has arrived. It counts once every rank has said so."""
        self._report("arrived", "")

    def failed(self, words: str) -> None:
        """The stack says that the transfer has failed."""
        self._report("failed", words or "it gives no reason")

    def refused(self, words: str) -> None:
        """The stack says that it cannot move a cache between these two instances."""
        self._report("refused", words or "it gives no reason")

    def released(self) -> None:
        """The stack lets this side reuse the blocks. Every rank must say so in the end, as its last word."""
        self._report("released", "")
