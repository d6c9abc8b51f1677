"""A small KV connector for vLLM, which sends each head of a layer through a file. It serves full attention and MLA."""

import dataclasses
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

import torch
from vllm.distributed import get_tensor_model_parallel_rank, get_tensor_model_parallel_world_size
from vllm.distributed.kv_transfer.kv_connector.v1.base import KVConnectorBase_V1, KVConnectorMetadata, KVConnectorRole
from vllm.v1.request import RequestStatus


@dataclasses.dataclass
class Job:
    request_id: str
    # The names of the job's files start with stem.
    stem: str
    blocks: list[int]
    tokens: range


@dataclasses.dataclass
class Jobs(KVConnectorMetadata):
    jobs: list[Job]


class FileConnector(KVConnectorBase_V1):
    def __init__(self, vllm_config: Any, role: KVConnectorRole, kv_cache_config: Any) -> None:
        super().__init__(vllm_config, role, kv_cache_config)
        self.saves = vllm_config.kv_transfer_config.is_kv_producer
        self.jobs: list[Job] = []
        self.lost_blocks: set[int] = set()
        self.folder = tempfile.mkdtemp() if self.saves and role == KVConnectorRole.SCHEDULER else ""
        if role == KVConnectorRole.WORKER:
            heads = vllm_config.model_config.get_total_num_kv_heads()
            self.first_head = get_tensor_model_parallel_rank() * heads // get_tensor_model_parallel_world_size()

    def shutdown(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder)

    # The scheduler's side

    def get_num_new_matched_tokens(self, request: Any, num_computed_tokens: int) -> tuple[int, bool]:
        # vLLM asks again after it has loaded a prompt of one token, since it must compute that token itself.
        if self.saves or request.kv_transfer_params.get("loaded"):
            return 0, False
        return request.num_prompt_tokens - num_computed_tokens, True

    def update_state_after_alloc(self, request: Any, blocks: Any, num_external_tokens: int) -> None:
        if num_external_tokens:
            tokens = range(request.num_prompt_tokens - num_external_tokens, request.num_prompt_tokens)
            stem = request.kv_transfer_params["stem"]
            request.kv_transfer_params["loaded"] = True
            self.jobs.append(Job(request.request_id, stem, blocks.get_block_ids()[0], tokens))

    def request_finished(self, request: Any, block_ids: list[int]) -> tuple[bool, dict[str, Any] | None]:
        if not self.saves or request.status == RequestStatus.FINISHED_ABORTED:
            return False, None
        stem = os.path.join(self.folder, request.request_id)
        self.jobs.append(Job(request.request_id, stem, block_ids, range(request.num_prompt_tokens)))
        return True, {"stem": stem}  # The blocks stay allocated until the workers have saved them.

    def build_connector_meta(self, scheduler_output: Any) -> Jobs:
        jobs, self.jobs = self.jobs, []
        return Jobs(jobs)

    # The workers' side

    def register_kv_caches(self, kv_caches: dict[str, torch.Tensor]) -> None:
        self.layers = kv_caches

    def start_load_kv(self, forward_context: Any, **kwargs: Any) -> None:
        self.jobs += self._get_connector_metadata().jobs

    def get_finished(self, finished_req_ids: set[str]) -> tuple[set[str], set[str]]:
        work = self.save if self.saves else self.load
        done = {job.request_id for job in self.jobs if work(job)}
        self.jobs = [job for job in self.jobs if job.request_id not in done]
        return (done, set()) if self.saves else (set(), done)

    def get_block_ids_with_load_errors(self) -> set[int]:
        lost, self.lost_blocks = self.lost_blocks, set()
        return lost

    def save(self, job: Job) -> bool:
        for path, head, places in self.heads(job):
            draft = f"{path}.{os.getpid()}"
            torch.save(head[places], draft)
            os.rename(draft, path)
        return True

    def load(self, job: Job) -> bool:
        if not os.path.isdir(os.path.dirname(job.stem)):
            self.lost_blocks.update(job.blocks)
            return True
        if not all(os.path.exists(path) for path, _, _ in self.heads(job)):
            return False
        for path, head, places in self.heads(job):
            head[places] = torch.load(path)[job.tokens.start :]
        return True

    def heads(self, job: Job) -> Iterator[tuple[str, torch.Tensor, tuple[torch.Tensor, torch.Tensor]]]:
        """Gives a file, a tensor of [block][token][K and V], and the job's places in it, for each head of a layer."""
        tokens = torch.tensor(job.tokens)
        for name, layer in self.layers.items():
            size = layer.shape[2]
            places = torch.tensor(job.blocks)[tokens // size], tokens % size
            for head in range(layer.shape[1]):
                yield f"{job.stem}-{name}-{self.first_head + head}", layer[:, head], places

    # This connector does nothing during a forward pass.

    def wait_for_layer_load(self, layer_name: str) -> None: ...
    def save_kv_layer(self, layer_name: str, kv_layer: torch.Tensor, attn_metadata: Any, **kwargs: Any) -> None: ...
    def wait_for_save(self) -> None: ...
