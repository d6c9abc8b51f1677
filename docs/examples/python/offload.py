"""Saves a request's blocks to a file, and loads them again, by NIXL's POSIX plug-in.

Its pools are [layer][block][token][head][plane][dim]. The file holds the blocks in order, one layer after another.
"""

import os
import weakref

import numpy as np
from nixl import nixl_agent, nixl_agent_config


class Store:
    def __init__(self, path: str, size: int, bug: int) -> None:
        self.bug = bug
        self.file = os.open(path, os.O_RDWR | os.O_CREAT)
        weakref.finalize(self, os.close, self.file)
        os.ftruncate(self.file, size)
        self.agent = nixl_agent("store", nixl_agent_config(backends=["POSIX"]))
        self.agent.register_memory([(0, size, self.file, "")], "FILE")

    def save(self, pool: np.ndarray, table: np.ndarray) -> None:
        self._move("WRITE", pool, table[0].tolist())

    def load(self, pool: np.ndarray, table: np.ndarray) -> None:
        self._move("READ", pool, table[0].tolist())

    def _move(self, operation: str, pool: np.ndarray, blocks: list[int]) -> None:
        size = pool.strides[1]
        blocks_per_layer = len(blocks) - 1 if self.bug else len(blocks)
        in_memory, in_file = [], []
        for layer in range(len(pool)):
            for index, block in enumerate(blocks):
                in_memory.append((pool[layer, block].ctypes.data, size, 0))
                in_file.append(((layer * blocks_per_layer + index) * size, size, self.file))

        region = self.agent.register_memory([(pool.ctypes.data, pool.nbytes, 0, "")], "DRAM")
        descriptors = self.agent.get_xfer_descs(in_memory, "DRAM"), self.agent.get_xfer_descs(in_file, "FILE")
        transfer = self.agent.initialize_xfer(operation, *descriptors, "store")
        state = self.agent.transfer(transfer)
        while state == "PROC":
            state = self.agent.check_xfer_state(transfer)
        transfer.release()
        self.agent.deregister_memory(region)
        if state != "DONE":
            raise OSError(f"the transfer ended as {state}")
