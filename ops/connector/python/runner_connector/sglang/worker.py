"""Stands in for SGLang's model worker. Its forward pass computes nothing, so the caches keep the scenario's rows."""

import types
from typing import Any

import torch
from sglang.srt.configs.model_config import ModelConfig
from sglang.srt.layers.logits_processor import LogitsProcessorOutput
from sglang.srt.managers.tp_worker import TpModelWorker
from sglang.srt.managers.utils import GenerationBatchResult
from sglang.srt.model_executor.forward_batch_info import PPProxyTensors
from sglang.srt.runtime_context import get_model, get_parallel

from .layout import Pools
from .model import Model


class Worker:
    random_seed = 0
    device = "cpu"
    dllm_algorithm = None
    weight_load_time = 0.0

    get_worker_info = TpModelWorker.get_worker_info

    def __init__(self, model: Model, config: ModelConfig) -> None:
        self.model_config = config
        self.is_hybrid_swa = config.is_hybrid_swa
        self.sliding_window_size = model.window or None
        self.graph_time_usage: dict[str, float] = {}
        self.graph_memory_usage: dict[str, float] = {}
        self.pools = Pools(model, config)
        tokens = self.pools.sizes.max_total_num_tokens
        self.model_runner = types.SimpleNamespace(
            device="cpu",
            model_config=config,
            req_to_token_pool=self.pools.requests,
            token_to_kv_pool=self.pools.kv,
            token_to_kv_pool_allocator=self.pools.allocator,
            kv_cache_dtype_str=get_model().kv_cache_dtype,
            max_running_requests=len(model.first.seq_lens),
            logical_max_total_num_tokens=tokens,
            effective_logical_max_total_num_tokens=tokens,
            swa_max_total_num_tokens=self.pools.sizes.swa_max_total_num_tokens,
            forward_stream=torch.cpu.Stream(),
            prewarm_sampling=lambda: None,
            ngram_embedding_manager=types.SimpleNamespace(prepare_for_forward=lambda batch, chunked_req: batch),
            attn_backend=types.SimpleNamespace(needs_cpu_seq_lens=True),
            weight_load_mem_usage=0.0,
            mtp_draft_device_pools=(),
            mtp_draft_mamba_pools=(),
            prefill_aware_swa=False,
            canary_manager=None,
            eplb_manager=None,
            hisparse_coordinator=None,
            sampling_observer=None,
        )

    def get_memory_pool(self) -> tuple[Any, Any]:
        return self.pools.requests, self.pools.allocator

    def get_tokens_per_layer_info(self) -> tuple[int, int]:
        return self.pools.sizes.full_max_total_num_tokens, self.pools.sizes.swa_max_total_num_tokens

    def get_pad_input_ids_func(self) -> None:
        return None

    def forward_batch_generation(self, batch: Any, pp_proxy_tensors: Any = None) -> GenerationBatchResult:
        if not get_parallel().pp_group.is_last_rank:
            return GenerationBatchResult(pp_hidden_states_proxy_tensors=PPProxyTensors({}))
        tokens = torch.zeros(len(batch.reqs), dtype=torch.int64)
        return GenerationBatchResult(logits_output=LogitsProcessorOutput(next_token_logits=None), next_token_ids=tokens)
