"""The scheduler's side of a connector, under vLLM's own scheduler. It stands in for the engine core and the proxy."""

import dataclasses
import json
import os
import uuid
from typing import Any

from vllm.config import VllmConfig
from vllm.distributed.kv_transfer.kv_connector.utils import KVOutputAggregator
from vllm.sampling_params import SamplingParams
from vllm.utils.hashing import get_hash_fn_by_name
from vllm.v1.core import kv_cache_utils
from vllm.v1.core.sched.scheduler import Scheduler
from vllm.v1.engine import FinishReason
from vllm.v1.request import Request as VllmRequest
from vllm.v1.request import RequestStatus
from vllm.v1.structured_output import StructuredOutputManager

from .. import Request, Setup
from . import blocks
from .complaints import Complaint
from .layout import Plan

# A proxy sends this with each request to prefill.
PREFILL_PARAMS = {
    "do_remote_decode": True,
    "do_remote_prefill": False,
    "remote_engine_id": None,
    "remote_block_ids": None,
    "remote_host": None,
    "remote_port": None,
}

# Verdict is a request's id, the method of Request to call, and its arguments.
Verdict = tuple[int, str, tuple[Any, ...]]


@dataclasses.dataclass
class _Tracked:
    id: int
    # complaint is the first warning or error that vLLM has logged about the request.
    complaint: Complaint | None = None
    # recomputed counts the tokens that decode has computed instead of loading them.
    # It starts at -1, since decode always computes the last token.
    recomputed: int = -1


class Engine:
    def __init__(self, setup: Setup, config: VllmConfig, plan: Plan, handshakes: dict[tuple[int, int], Any]) -> None:
        self.setup = setup
        self.tracked: dict[str, _Tracked] = {}
        self.verdicts: list[Verdict] = []

        cache_config = kv_cache_utils.generate_scheduler_kv_cache_config([plan.kv_cache_config])
        cache_config.num_blocks += blocks.extra_blocks(setup)
        self.kinds = [plan.kind_of_group(group) for group in cache_config.kv_cache_groups]
        block_size, hash_block_size = kv_cache_utils.resolve_kv_cache_block_sizes(cache_config, config)
        hash_function = get_hash_fn_by_name(config.cache_config.prefix_caching_hash_algo)
        kv_cache_utils.init_none_hash(hash_function)
        self.hasher = kv_cache_utils.get_request_block_hasher(hash_block_size, hash_function)

        os.environ["VLLM_NIXL_SIDE_CHANNEL_PORT"] = str(setup.port)
        self.scheduler = Scheduler(config, cache_config, StructuredOutputManager(config), block_size, hash_block_size)
        self.steering = blocks.Steering(self.scheduler.kv_cache_manager, setup)
        self.aggregator = KVOutputAggregator.from_connector(self.scheduler.connector, setup.tp * setup.pp)
        if handshakes:
            self.scheduler.connector.set_xfer_handshake_metadata_pp_aware(handshakes)

    def submit(self, request: Request) -> None:
        rows = [*request.blocks, [request.state_block or -1]]
        wanted = [rows[kind] for kind in self.kinds]
        if self.setup.role == "decode" and request.cached_tokens and not self.setup.states:
            self._cache_prefix(request, wanted)

        # Each engine adds a suffix of its own to the id that the proxy gives.
        name = f"cmpl-{request.id}-{uuid.uuid4().hex[:8]}"
        params = dict(PREFILL_PARAMS) if self.setup.role == "prefill" else json.loads(request.ticket)
        # With Mamba layers, vLLM sends the state before the prompt's last token.
        tokens = request.tokens + bool(self.setup.states)
        self.steering.wanted[name] = wanted
        self.tracked[name] = _Tracked(request.id)
        self.scheduler.add_request(self._new_request(name, request.id, tokens, params))

    def _new_request(self, name: str, token: int, count: int, params: Any) -> VllmRequest:
        """Makes a request whose prompt repeats one token, so that only its own prefix can be a hit."""
        sampling = SamplingParams(max_tokens=1, ignore_eos=True, extra_args={"kv_transfer_params": params})
        return VllmRequest(name, [token % 2**31] * count, sampling, None, block_hasher=self.hasher)

    def _cache_prefix(self, request: Request, wanted: list[list[int]]) -> None:
        """Leaves the request's first blocks in vLLM's prefix cache, as an earlier request would."""
        earlier = self._new_request("earlier", request.id, request.cached_tokens, None)
        self.steering.wanted[earlier.request_id] = wanted
        self.scheduler.kv_cache_manager.allocate_slots(earlier, request.cached_tokens)
        self.scheduler.kv_cache_manager.free(earlier)

    def abort(self, request: Request) -> None:
        names = [name for name, tracked in self.tracked.items() if tracked.id == request.id]
        self.scheduler.finish_requests(names, RequestStatus.FINISHED_ABORTED)

    def schedule(self) -> Any:
        """Gives the workers' next step, or None if vLLM's engine would be idle."""
        return self.scheduler.schedule() if self.scheduler.has_requests() else None

    def update(self, scheduled: Any, outputs: list[Any], complaints: list[Complaint]) -> None:
        for complaint in complaints:
            self._note_complaint(complaint)
        aggregated = self.aggregator.aggregate(outputs)
        output = dataclasses.replace(aggregated, req_ids=[], req_id_to_index={}, sampled_token_ids=[])
        for name, count in scheduled.num_scheduled_tokens.items():
            request = self.scheduler.requests[name]
            self.tracked[name].recomputed += count
            output.req_id_to_index[name] = len(output.req_ids)
            output.req_ids.append(name)
            output.sampled_token_ids.append([0] if request.num_computed_tokens >= request.num_tokens else [])

        for batch in self.scheduler.update_from_output(scheduled, output).values():
            for answer in batch.outputs:
                if answer.finish_reason is not None:
                    self._report_answer(self.tracked[answer.request_id], answer)

    def _note_complaint(self, complaint: Complaint) -> None:
        for tracked in self.tracked.values():
            if str(tracked.id) not in complaint.message:
                continue
            tracked.complaint = tracked.complaint or complaint
            if complaint.is_refusal:
                self.verdicts.append((tracked.id, "refused", (complaint.words,)))

    def _report_answer(self, tracked: _Tracked, answer: Any) -> None:
        """Turns the answer that a client would get into a verdict for the runner."""
        verdict: tuple[str, tuple[Any, ...]]
        if answer.finish_reason != FinishReason.LENGTH:
            reason = f"the request has ended with the finish reason {answer.finish_reason}"
            verdict = ("failed", (tracked.complaint.words if tracked.complaint else reason,))
        elif self.setup.role == "prefill":
            verdict = ("hand_over", (json.dumps(answer.kv_transfer_params),))
        elif tracked.recomputed:
            verdict = ("failed", (f"vLLM has computed {tracked.recomputed} tokens again, in place of loading them",))
        else:
            verdict = ("arrived", ())
        self.verdicts.append((tracked.id, verdict[0], verdict[1]))

    def take_verdicts(self) -> list[Verdict]:
        # The scheduler forgets a request when it frees the request's blocks.
        for name in [name for name in self.tracked if name not in self.scheduler.requests]:
            self.verdicts.append((self.tracked.pop(name).id, "released", ()))
            del self.steering.wanted[name]
        verdicts, self.verdicts = self.verdicts, []
        return verdicts

    def close(self) -> None:
        self.scheduler.shutdown()
