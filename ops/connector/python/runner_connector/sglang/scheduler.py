"""SGLang's own scheduler, without the parts that need a model, a tokenizer's process or a GPU."""

import collections
import types
from typing import Any
from unittest import mock

from sglang.srt.configs.model_config import ModelImpl
from sglang.srt.distributed import bootstrap
from sglang.srt.managers import scheduler as stack
from sglang.srt.managers.schedule_batch import Req
from sglang.srt.runtime_context import get_server_args

from .. import Request
from .loop import Loop
from .model import Model
from .steering import Steering
from .worker import Worker


class Mailbox:
    """Holds what the tokenizer's process would send to the scheduler, and what it would get back."""

    def __init__(self) -> None:
        self.inputs: collections.deque[Any] = collections.deque()
        self.outputs: collections.deque[Any] = collections.deque()
        # These have the runner's requests and the scheduler's, by SGLang's id.
        self.requests: dict[str, Request] = {}
        self.reqs: dict[str, Req] = {}

    def send_output(self, output: Any, request: Any = None) -> None:
        self.outputs.append(output)


class Scheduler(stack.Scheduler):
    def __init__(self, model: Model, loop: Loop, mailbox: Mailbox) -> None:
        self.model = model
        self.loop = loop
        self.mailbox = mailbox
        with (
            mock.patch.multiple(bootstrap, init_parallel_runtime=mock.DEFAULT, init_layer_runtime=mock.DEFAULT),
            mock.patch.object(stack, "create_scheduler_watchdog"),
        ):
            super().__init__(get_server_args(), types.SimpleNamespace(nccl_port=None))
        self.steering = Steering(model, self, mailbox.requests)
        self.kv_manager = (self.disagg_prefill_bootstrap_queue or self.disagg_decode_prealloc_queue).kv_manager

    # The model

    def init_tp_model_worker(self) -> None:
        # SGLang would import all its models to find this out.
        self.model_config._resolved_model_impl = ModelImpl.SGLANG
        self.tp_worker = Worker(self.model, self.model_config)

    def init_target_memory_pool(self) -> None: ...
    def init_all_attention_backends(self) -> None: ...
    def init_all_cuda_graphs(self) -> None: ...
    def init_mamba_backend(self) -> None: ...

    def run_batch(self, batch: Any, pp_proxy_tensors: Any = None) -> Any:
        if self.model.setup.role == "prefill":
            for req in batch.reqs:
                self.steering.confirm(req)
        return super().run_batch(batch, pp_proxy_tensors)

    # The tokenizer's process

    def init_ipc_channels(self, port_args: Any) -> None:
        self.load_snapshot_writer = None
        self.recv_from_tokenizer = None
        self.ipc_channels = types.SimpleNamespace(
            send_to_tokenizer=self.mailbox,
            send_to_detokenizer=self.mailbox,
            recv_from_rpc=None,
            send_metrics_from_scheduler=None,
        )

    def init_request_receiver(self) -> None:
        self.request_receiver = types.SimpleNamespace(recv_requests=self._receive_inputs)

    def _receive_inputs(self, local_reqs: list[Any]) -> list[Any]:
        """Begins a round of the event loop. A later stage gets its inputs from the stage before it."""
        self.loop.begin_round()
        if not self.pp_group.is_first_rank:
            return self._pp_recv_pyobj_from_prev_stage()
        inputs = [self.mailbox.inputs.popleft() for _ in range(len(self.mailbox.inputs))]
        return self.tp_group.broadcast_object(inputs + local_reqs)

    def _add_request_to_queue(self, req: Req, is_retracted: bool = False) -> None:
        self.mailbox.reqs[req.rid] = req
        super()._add_request_to_queue(req, is_retracted)

    # The other stages

    def _pp_send_pyobj_to_next_stage(self, data: Any, async_send: bool = False) -> list[Any]:
        if self.tp_group.is_first_rank:
            self.pp_group.send_object(data, self.pp_group.rank_in_group + 1)
        return []

    def _pp_recv_pyobj_from_prev_stage(self) -> Any:
        data = self.pp_group.recv_object(self.pp_group.rank_in_group - 1) if self.tp_group.is_first_rank else None
        return self.tp_group.broadcast_object(data)
