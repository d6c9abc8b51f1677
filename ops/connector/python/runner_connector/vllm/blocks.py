"""Steers vLLM's allocator, so that each request gets the blocks that the cache's table has for it."""

from typing import Any

from .. import Mistake, Setup


def extra_blocks(setup: Setup) -> int:
    """Counts the blocks that vLLM may allocate beyond the tables, as for the tokens before a window.

    The scheduler is told that the cache has this many extra blocks. They have no memory behind them,
    and are handed out only when the cache has no real block to spare.
    """
    return sum(len(blocks) + 2 for cache in setup.groups for blocks in cache.table)


class Steering:
    """Puts the wanted blocks at the front of vLLM's free list, just before vLLM takes blocks from it."""

    def __init__(self, manager: Any, setup: Setup) -> None:
        self.pool = manager.block_pool
        self.in_tables = {block for cache in setup.groups + setup.states for row in cache.table for block in row}
        # wanted holds each request's blocks, for each of vLLM's groups.
        self.wanted: dict[str, list[list[int]]] = {}
        self.allocating = ""

        allocate_slots = manager.allocate_slots

        def note_and_allocate(request: Any, *args: Any, **kwargs: Any) -> Any:
            self.allocating = request.request_id
            return allocate_slots(request, *args, **kwargs)

        manager.allocate_slots = note_and_allocate
        for group, of_group in enumerate(manager.coordinator.single_type_managers):
            of_group.block_pool = _GroupPool(self, group, of_group.req_to_blocks)

    def take(self, group: int, first: int, count: int) -> list[Any]:
        """Gives the request that is being allocated its next blocks in a group."""
        row = self.wanted[self.allocating][group]
        queue = self.pool.free_block_queue
        chosen = []
        for index in range(first, first + count):
            block = self.pool.blocks[row[index]] if index < len(row) and row[index] >= 0 else self._spare()
            if block.ref_cnt or block.is_null or block.next_free_block is None:
                raise Mistake(f"block {block.block_id} is in the tables twice, or is vLLM's own")
            queue.remove(block)
            chosen.append(block)
        queue.prepend_n(chosen)
        return self.pool.get_new_blocks(count)

    def _spare(self) -> Any:
        free = self.pool.free_block_queue.get_all_free_blocks()
        spare = [block for block in free if block.block_id not in self.in_tables]
        return min(spare, key=lambda block: (block.block_hash is not None, block.block_id))


class _GroupPool:
    """The block pool, as one group's manager sees it."""

    def __init__(self, steering: Steering, group: int, blocks_by_request: dict[str, list[Any]]) -> None:
        self._steering = steering
        self._group = group
        self._blocks_by_request = blocks_by_request

    def __getattr__(self, name: str) -> Any:
        return getattr(self._steering.pool, name)

    def get_new_blocks(self, count: int) -> list[Any]:
        held = self._blocks_by_request[self._steering.allocating]
        return self._steering.take(self._group, len(held), count)
