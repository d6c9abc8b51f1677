"""Times NIXL's write from one Python process into GPU memory of another."""

import statistics
import time

import torch
from nixl import nixl_agent, nixl_agent_config

ROUNDS = 41


class Side:
    def __init__(self, name: str, buffer: torch.Tensor) -> None:
        self.tensors = {"buffer": buffer, "own": torch.empty_like(buffer)}
        self.agent = nixl_agent(name, nixl_agent_config(backends=["UCX"]))
        self.agent.register_memory(list(self.tensors.values()))

    def offer(self) -> tuple[bytes, dict[str, int]]:
        return self.agent.get_agent_metadata(), {name: tensor.data_ptr() for name, tensor in self.tensors.items()}

    def rates(self, offer: tuple[bytes, dict[str, int]]) -> dict[str, float]:
        """Gives the median rate of a write into each of the other side's tensors, in 10^9 bytes a second."""
        metadata, addresses = offer
        peer = self.agent.add_remote_agent(metadata)
        source = self.tensors["buffer"]
        local = self.agent.get_xfer_descs(source)
        memory = "VRAM" if source.is_cuda else "DRAM"
        transfers = {}
        for name, address in addresses.items():
            remote = self.agent.get_xfer_descs([(address, source.nbytes, 0)], memory)
            transfers[name] = self.agent.initialize_xfer("WRITE", local, remote, peer)

        times: dict[str, list[int]] = {name: [] for name in transfers}
        for _ in range(ROUNDS):
            for name, transfer in transfers.items():
                times[name].append(self._time(transfer))
        for transfer in transfers.values():
            transfer.release()
        return {name: source.nbytes / statistics.median(taken) for name, taken in times.items()}

    def _time(self, transfer: object) -> int:
        start = time.perf_counter_ns()
        state = self.agent.transfer(transfer)
        while state == "PROC":
            state = self.agent.check_xfer_state(transfer)
        assert state == "DONE"
        return time.perf_counter_ns() - start
