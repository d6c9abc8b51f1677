"""Has SGLang's allocators choose the pages of the runner's table, by putting those first in their free lists."""

import math
from typing import Any

import torch
from sglang.srt.managers.schedule_batch import Req
from sglang.srt.mem_cache.base_prefix_cache import EvictParams, InsertParams
from sglang.srt.mem_cache.radix_cache import RadixKey

from .. import Lacking, Request
from .model import Model


class Steering:
    def __init__(self, model: Model, scheduler: Any, requests: dict[str, Request]) -> None:
        self.model = model
        self.scheduler = scheduler
        self.requests = requests
        self.allocator = scheduler.token_to_kv_pool_allocator
        if model.setup.role == "prefill":
            self._steer_prefill(scheduler.req_to_token_pool)
        else:
            self._steer_decode(scheduler.disagg_decode_prealloc_queue)

    def _steer_prefill(self, pool: Any) -> None:
        alloc = pool.alloc

        # Prefill calls req_to_token_pool.alloc for a batch just before it allocates the batch's pages.
        def steered_alloc(reqs: list[Req]) -> Any:
            for req in reversed(reqs):
                self._put_first(req, req.prefix_len, req.prefix_len, req.extend_end)
            return alloc(reqs)

        pool.alloc = steered_alloc

    def _steer_decode(self, queue: Any) -> None:
        match, pre_alloc = queue._match_prefix_and_lock, queue._pre_alloc

        def match_after_earlier_request(req: Req) -> Any:
            self._cache_prefix(req)
            return match(req)

        def steered_pre_alloc(req: Req, prefix_indices: Any, prefix_len: int, total_prefix_len: int) -> Any:
            self._empty_radix_cache()
            end = len(req.origin_input_ids)
            self._put_first(req, prefix_len, max(prefix_len, end - queue._swa_tail_len(end)), end)
            indices = pre_alloc(req, prefix_indices, prefix_len, total_prefix_len)
            self.confirm(req)
            return indices

        queue._match_prefix_and_lock = match_after_earlier_request
        queue._pre_alloc = steered_pre_alloc

    def _cache_prefix(self, req: Req) -> None:
        """Leaves the request's first pages in decode's radix cache, as an earlier request would."""
        page_size = self.model.page_size
        count = self.requests[req.rid].cached_tokens // page_size * page_size
        if not count:
            return
        self._empty_radix_cache()
        self._put_first(req, 0, 0, count)
        if page_size == 1:
            indices = self.allocator.alloc(count)
        else:
            start, end = torch.tensor([0]), torch.tensor([count])
            indices = self.allocator.alloc_extend(start, start, end, end, torch.tensor([-1]), count)
        self.scheduler.tree_cache.insert(InsertParams(key=RadixKey(req.origin_input_ids[:count]), value=indices))

    def _empty_radix_cache(self) -> None:
        """Frees the pages that no request has locked."""
        everything = self.scheduler.max_total_num_tokens
        self.scheduler.tree_cache.evict(EvictParams(num_tokens=everything))

    def _put_first(self, req: Req, start: int, window_start: int, end: int) -> None:
        """Prepares to allocate the tokens from start to end, or from window_start in the layers with a window."""
        model, request = self.model, self.requests[req.rid]

        def new_pages(group: int, first_token: int) -> list[int]:
            return request.blocks[group][math.ceil(first_token / model.page_size) : math.ceil(end / model.page_size)]

        if model.full is not None:
            allocator = self.allocator.full_attn_allocator if model.window else self.allocator
            _reorder(allocator, new_pages(model.full, start))
        else:
            # These layers lie in SGLang's own memory, which has only the allocator's lowest pages.
            allocator = self.allocator.full_attn_allocator
            allocator.merge_and_sort_free()
            allocator.free_pages = allocator.free_pages.sort().values
        if model.windowed is not None:
            self._reorder_with_spares(new_pages(model.windowed, window_start))
        if request.state_block is not None and not req.kv.holds_mamba:
            slots = self.scheduler.req_to_token_pool.mamba_allocator
            slots.free_slots = _with_first([request.state_block], slots.free_slots)

    def _reorder_with_spares(self, pages: list[int]) -> None:
        """Puts pages first in the window's free list, with a spare page in place of each page before the window.

        Spares come from the list's end, since its start has the pages for other requests of the batch.
        """
        assert self.model.windowed is not None
        allocator = self.allocator.swa_attn_allocator
        allocator.merge_and_sort_free()
        first_spare = self.model.setup.groups[self.model.windowed].blocks
        spares = [page for page in allocator.free_pages.tolist() if page >= first_spare]
        _reorder(allocator, [page if page >= 0 else spares.pop() for page in pages])

    def confirm(self, req: Req) -> None:
        """Checks that a request has got the table's pages. Otherwise a wrong transfer would be the adapter's fault."""
        model, request = self.model, self.requests[req.rid]
        tokens = self.scheduler.req_to_token_pool.req_to_token[req.kv.req_pool_idx, : req.extend_end].long()
        of_group = {model.full: tokens}
        if model.windowed is not None:
            of_group[model.windowed] = self.allocator.full_to_swa_index_mapping[tokens]
        for group, wanted in enumerate(request.blocks):
            pages = (of_group[group][:: model.page_size] // model.page_size).tolist()
            if any(page != block for page, block in zip(pages, wanted, strict=False) if block >= 0):
                raise Lacking(f"the adapter could not have SGLang take the pages {wanted}, and it took {pages}")
        if request.state_block is not None and req.kv.mamba_pool_idx != request.state_block:
            raise Lacking("the adapter could not have SGLang take the table's block for a Mamba state")


def _reorder(allocator: Any, pages: list[int]) -> None:
    allocator.merge_and_sort_free()
    allocator.free_pages = _with_first(pages, allocator.free_pages)


def _with_first(wanted: list[int], free: torch.Tensor) -> torch.Tensor:
    first = torch.tensor(wanted, dtype=free.dtype)
    if len(set(wanted)) < len(wanted) or not torch.isin(first, free).all():
        raise Lacking("the adapter for SGLang cannot give a block to two requests at once")
    return torch.cat([first, free[~torch.isin(free, first)]])
