"""The workers' side of a connector, under the hooks that vLLM's GPU model runner calls."""

import os
import types
from typing import Any

from vllm.config import VllmConfig, set_current_vllm_config
from vllm.distributed import parallel_state
from vllm.distributed.kv_transfer import kv_transfer_state
from vllm.distributed.kv_transfer.kv_connector.factory import KVConnectorFactory
from vllm.distributed.kv_transfer.kv_connector.v1 import KVConnectorRole
from vllm.forward_context import set_forward_context
from vllm.v1.outputs import ModelRunnerOutput
from vllm.v1.worker.gpu.kv_connector import ActiveKVConnector

from .. import Setup
from . import model
from .layout import Plan


class Worker:
    def __init__(self, setup: Setup, config: VllmConfig, plan: Plan) -> None:
        self.config = config
        self.views = plan.views
        self.stage, self.part = divmod(setup.rank, setup.tp)
        self.tp_group = _group(self.part, setup.tp)
        self.pp_group = _group(self.stage, setup.pp)
        self.connector: Any = None
        for name, view in plan.views.items():
            config.compilation_config.static_forward_context[name] = model.Layer(plan.specs[name], view)

        # On a CPU, NixlConnector pins its process to the last core, which all ranks here would then share.
        cores = os.sched_getaffinity(0)
        self._become_current()
        with set_current_vllm_config(config):
            self.connector = KVConnectorFactory.create_connector(config, KVConnectorRole.WORKER, plan.kv_cache_config)
            os.sched_setaffinity(0, cores)
            self._become_current()
            self.hooks = ActiveKVConnector(config, plan.views)

    def _become_current(self) -> None:
        """Sets vLLM's globals, since a process may hold ranks of several instances."""
        parallel_state._TP = self.tp_group
        parallel_state._PP = self.pp_group
        kv_transfer_state._KV_CONNECTOR_AGENT = self.connector

    def handshake_metadata(self) -> dict[tuple[int, int], Any]:
        metadata = self.connector.get_handshake_metadata()
        return {} if metadata is None else {(self.stage, self.part): metadata}

    def execute(self, scheduled: Any) -> ModelRunnerOutput:
        """Makes the calls of a forward pass. It computes nothing, so the caches keep the scenario's rows."""
        self._become_current()
        if not scheduled.total_num_scheduled_tokens:
            return self.hooks.no_forward(scheduled)
        attention = types.SimpleNamespace()
        with set_forward_context(dict.fromkeys(self.views, attention), self.config):
            self.hooks.pre_forward(scheduled)
            for name, view in self.views.items():
                self.connector.wait_for_layer_load(name)
                self.connector.save_kv_layer(name, view, attention)
            self.hooks.finish_forward()
        output = ModelRunnerOutput(req_ids=[], req_id_to_index={})
        output.kv_connector_output = self.hooks.post_forward(scheduled.finished_req_ids)
        return output

    def close(self) -> None:
        self._become_current()
        kv_transfer_state.ensure_kv_transfer_shutdown()


def _group(rank: int, size: int) -> Any:
    """Stands in for a group of torch.distributed, from which a connector reads only its rank and the size."""
    return types.SimpleNamespace(
        rank_in_group=rank, world_size=size, is_first_rank=rank == 0, is_last_rank=rank == size - 1
    )
