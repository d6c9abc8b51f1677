"""A connector in which decode pulls its heads of a request from prefill, by NIXL's Python API.

Its pools are [layer][block][head][token][plane][dim], so a run of heads in one block is one descriptor.
"""

import time
from dataclasses import dataclass

import numpy as np
from nixl import nixl_agent, nixl_agent_config


@dataclass
class Offer:
    """What prefill tells decode. The runner carries it from one process to the other."""

    metadata: bytes
    address: int
    strides: tuple[int, ...]
    blocks: list[int]


class Connector:
    def __init__(self, name: str, pool: np.ndarray, table: np.ndarray) -> None:
        self.pool = pool
        self.blocks = table[0].tolist()
        self.agent = nixl_agent(name, nixl_agent_config(backends=["UCX"]))
        self.agent.register_memory([(pool.ctypes.data, pool.nbytes, 0, "")], "DRAM")

    def offer(self) -> Offer:
        return Offer(self.agent.get_agent_metadata(), self.pool.ctypes.data, self.pool.strides, self.blocks)

    def pull(self, offer: Offer, rank: int, bug: int) -> int:
        """Reads this rank's heads of every block, and gives the number of descriptors."""
        layers, _, heads = self.pool.shape[:3]
        first_head = rank if bug else rank * heads
        size = self.pool.strides[1]
        local, remote = [], []
        for layer in range(layers):
            for here, there in zip(self.blocks, offer.blocks):
                local.append((self.pool[layer, here].ctypes.data, size, 0))
                offset = layer * offer.strides[0] + there * offer.strides[1] + first_head * offer.strides[2]
                remote.append((offer.address + offset, size, 0))

        peer = self.agent.add_remote_agent(offer.metadata)
        descriptors = self.agent.get_xfer_descs(local, "DRAM"), self.agent.get_xfer_descs(remote, "DRAM")
        transfer = self.agent.initialize_xfer("READ", *descriptors, peer)
        state = self.agent.transfer(transfer)
        while state == "PROC":
            time.sleep(0.001)
            state = self.agent.check_xfer_state(transfer)
        transfer.release()
        if state != "DONE":
            raise ConnectionError(f"the read ended as {state}")
        return len(local)
