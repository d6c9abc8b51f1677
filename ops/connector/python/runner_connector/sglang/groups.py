"""Stands in for torch.distributed. The runner carries the messages, so the ranks need no listener for them."""

import pickle
from typing import Any

import torch
from sglang.srt.runtime_context import get_parallel

from .. import Setup
from .loop import Loop


class Group:
    """Serves both as SGLang's GroupCoordinator and as its process group. src and dst are ranks within the group."""

    def __init__(self, loop: Loop, name: str, ranks: range) -> None:
        self.loop = loop
        self.name = name
        self.ranks = ranks
        self.rank = loop.rank
        self.first_rank = ranks[0]
        self.world_size = len(ranks)
        self.rank_in_group = ranks.index(loop.rank)
        self.is_first_rank = self.rank_in_group == 0
        self.is_last_rank = self.rank_in_group == len(ranks) - 1
        self.cpu_group = self

    def size(self) -> int:
        return self.world_size

    def send_object(self, value: Any, dst: int, async_send: bool = True, tag: Any = None) -> list[Any]:
        self.loop.send(self.ranks[dst % self.world_size], (self.name, tag), pickle.dumps(value))
        return []

    def recv_object(self, src: int, tag: Any = None) -> Any:
        return pickle.loads(self.loop.receive(self.ranks[src % self.world_size], (self.name, tag)))

    def send_tensor_dict(self, tensor_dict: Any, **_: Any) -> list[Any]:
        return self.send_object(tensor_dict, self.rank_in_group + 1, tag="tensors")

    def recv_tensor_dict(self, **_: Any) -> Any:
        return self.recv_object(self.rank_in_group - 1, tag="tensors")

    def all_gather_object(self, value: Any) -> list[Any]:
        if self.world_size == 1:
            return [value]
        for place in range(self.world_size):
            self.send_object(value, place, tag="gather")
        return [self.recv_object(place, tag="gather") for place in range(self.world_size)]

    def broadcast_object(self, value: Any, src: int = 0) -> Any:
        return self.all_gather_object(value)[src]

    def allreduce(self, tensors: list[torch.Tensor], options: Any) -> None:
        (tensor,) = tensors
        values = torch.tensor(self.all_gather_object(tensor.tolist()))
        if options.reduceOp == torch.distributed.ReduceOp.MIN:
            tensor.copy_(values.amin(0))
        elif options.reduceOp == torch.distributed.ReduceOp.MAX:
            tensor.copy_(values.amax(0))
        else:
            raise TypeError("the adapter reduces only by minimum and maximum")


def install(setup: Setup, loop: Loop) -> None:
    stage, part = divmod(setup.rank, setup.tp)
    everyone = range(setup.tp * setup.pp)
    tp_group = Group(loop, "tp", everyone[stage * setup.tp : (stage + 1) * setup.tp])
    get_parallel().override_permanently(
        world_group=Group(loop, "world", everyone),
        tp_group=tp_group,
        attn_tp_group=tp_group,
        attn_cp_group=Group(loop, "cp", everyone[setup.rank : setup.rank + 1]),
        pp_group=Group(loop, "pp", everyone[part :: setup.tp]),
    )
