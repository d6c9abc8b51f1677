"""The interface between the runner and an adapter. docs/guides/write-an-adapter.md explains it."""

import dataclasses
from collections.abc import Callable, Generator
from typing import Any

# Steps is the return type of Rank.start or Rank.step, if it is a generator.
# `values = yield value` is an all-gather among the instance's ranks.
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
    """The stack rejects this configuration. Give the stack's own message, if it has one."""


class Lacking(Exception):
    """The machine lacks something, or the adapter does not fit the installed stack. The case is skipped."""


class Mistake(Exception):
    """The scenario asks for something that makes no sense, such as an option of the wrong type."""


@dataclasses.dataclass
class Cache:
    """One rank's cache of a group of layers. The names are those of kv.cache."""

    # layers and heads are the whole model's totals. own_layers and own_heads are the indices that this rank holds.
    layers: int
    heads: int
    own_layers: range
    own_heads: range
    # planes is 2 for K and V, or 1 for MLA.
    planes: int
    head_size: int
    dtype: str
    # A row is the head_size elements of one token, head, layer and plane.
    row_bytes: int
    tokens_per_block: int
    # blocks is the length of the block axis.
    blocks: int
    # window is 0 for layers that keep all tokens.
    window: int
    # layout lists the axes, outermost first. separate lists its leading axes that are separate allocations.
    layout: list[str]
    separate: list[str]
    # strides are in bytes, within one pool.
    strides: dict[str, int]
    seq_lens: list[int]
    # table is [seq][block], as it was when the instance was opened.
    table: list[list[int]]
    # A pool is one allocation: a memoryview of bytes or, on a GPU, an object with DLPack and the CUDA array interface.
    pools: list[Any]

    def locate(self, layer: int, block: int, plane: int = 0, head: int = 0, token: int = 0) -> tuple[int, int]:
        """Gives the index of a row's pool, and the row's offset there in bytes.

        layer and head count from this rank's first, and token from the block's first.
        """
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
    # The pipeline stage is rank // tp, and the tensor-parallel rank is rank % tp.
    rank: int
    tp: int
    pp: int
    # groups has this rank's cache for each kind of attention layer. Only a hybrid model has more than one.
    # states has a cache for each part of a Mamba state, and is empty without Mamba layers.
    groups: list[Cache]
    states: list[Cache]
    options: dict[str, Any]
    # port is a free port of 127.0.0.1, the same on all ranks. A restarted instance gets its predecessor's.
    port: int
    # expiry is how many seconds to wait for a peer before a request is given up, or 0 for the stack's default.
    expiry: float


@dataclasses.dataclass
class Request:
    """The transfer of one sequence. Its methods report the stack's events to the runner, which ignores repeats."""

    # id is the same on both sides, and no other request of the case has it.
    id: int
    tokens: int
    # cached_tokens is the length of decode's prefix hit: the leading tokens that it holds already.
    cached_tokens: int
    # blocks[group] lists the sequence's blocks on this side. A block that has left a sliding window is -1.
    blocks: list[list[int]]
    # state_block is the block of its Mamba state, if the model has one.
    state_block: int | None
    # On decode, ticket is the value that prefill gave to hand_over.
    ticket: Any
    _report: Callable[[str, Any], None]

    def hand_over(self, ticket: Any) -> None:
        """On prefill: lets the router submit the request to decode, with a picklable ticket. One rank is enough."""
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
        """The stack has freed the blocks on this side. Every rank must call this last, also after a failure."""
        self._report("released", "")
