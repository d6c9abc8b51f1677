"""An adapter for a toy stack, which moves each head of a cache through a file."""

import pathlib
import shutil
import tempfile
from collections.abc import Iterator

from runner_connector import Request, Setup, Steps

DEFAULTS = {"layout": ["layer", "block", "token", "head", "plane"], "tokens_per_block": 16}


def version() -> str:
    return "1.0"


class Rank:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.waiting: list[Request] = []

    def start(self) -> Steps:
        folders = yield tempfile.mkdtemp() if self.setup.rank == 0 else None
        self.folder = pathlib.Path(folders[0])

    def submit(self, request: Request) -> None:
        self.waiting.append(request)

    def abort(self, request: Request) -> None:
        self.waiting.remove(request)
        request.released()

    def step(self) -> Steps:
        requests, self.waiting = self.waiting, []
        for request in requests:
            if self.setup.role == "prefill":
                self.save(request)
                yield  # Every rank has saved its heads before decode hears of them.
                request.hand_over(self.folder)
            else:
                self.load(request)
            request.released()

    def save(self, request: Request) -> None:
        for name, rows in self.heads(request):
            (self.folder / name).write_bytes(b"".join(rows))

    def load(self, request: Request) -> None:
        for name, rows in self.heads(request):
            try:
                data = (request.ticket / name).read_bytes()
            except FileNotFoundError as error:
                return request.failed(str(error))
            for i, row in enumerate(rows):
                row[:] = data[i * len(row) : (i + 1) * len(row)]
        request.arrived()

    def heads(self, request: Request) -> Iterator[tuple[str, list[memoryview]]]:
        """Gives a file's name and the rows, for each head of each plane and layer that this rank holds."""
        caches = [(cache, request.blocks[i], request.tokens) for i, cache in enumerate(self.setup.groups)]
        caches += [(cache, [request.state_block or 0], 1) for cache in self.setup.states]
        for number, (cache, blocks, count) in enumerate(caches):
            tokens = range(max(0, count - cache.window) if cache.window else 0, count)
            places = [(blocks[token // cache.tokens_per_block], token % cache.tokens_per_block) for token in tokens]
            for i, layer in enumerate(cache.own_layers):
                for j, head in enumerate(cache.own_heads):
                    for plane in range(cache.planes):
                        starts = [cache.locate(i, block, plane, j, slot) for block, slot in places]
                        rows = [cache.pools[pool][at : at + cache.row_bytes] for pool, at in starts]
                        yield f"{request.id}-{number}-{layer}-{head}-{plane}", rows

    def close(self) -> None:
        if self.setup.rank == 0:
            shutil.rmtree(self.folder)
