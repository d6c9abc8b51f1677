"""Answers the worker on behalf of an adapter. ops/connector/host.go is the other end."""

import base64
import functools
import importlib
import json
import os
import pickle
import threading
import time
from collections.abc import Generator
from typing import Any

from . import Cache, Lacking, Mistake, Refused, Request, Setup, Steps, leaks

# These are the exceptions by which a changed interface shows.
MISFITS = (ImportError, AttributeError, TypeError)


def _pack(value: Any) -> str:
    return base64.b64encode(pickle.dumps(value)).decode()


def _unpack(text: str) -> Any:
    return pickle.loads(base64.b64decode(text))


class _Outbox:
    """Collects the news of a rank's requests."""

    def __init__(self) -> None:
        self.requests: dict[int, Request] = {}
        self.news: list[dict[str, Any]] = []
        self.ended: set[int] = set()
        self._reported: dict[int, set[str]] = {}

    def report(self, request_id: int, event: str, value: Any) -> None:
        if request_id in self.ended or event in self._reported.setdefault(request_id, set()):
            return
        self._reported[request_id].add(event)
        self.news.append({"id": request_id, "event": event, "text": _pack(value) if event == "handed_over" else value})
        if event == "released":
            self.ended.add(request_id)
            del self.requests[request_id], self._reported[request_id]


class Host:
    """Holds an adapter and, once it has started, one rank of it."""

    # This counts the ranks that are open in the process.
    open_ranks = 0

    def __init__(self, adapter: Any, options: dict[str, Any], trusted: bool) -> None:
        self.rank: Any = None
        if not trusted:
            os.chdir("/")  # Libraries read files such as ucx.conf from the current folder.
        self.adapter = importlib.import_module(f"{__package__}.{adapter}") if isinstance(adapter, str) else adapter
        self.options = options
        self.version = ""
        self.outbox = _Outbox()
        self.under_way: Steps | None = None

    def answer(self, method: str, request: str, *pools: Any) -> str:
        try:
            return json.dumps({"answer": getattr(self, method)(*pools, **json.loads(request))})
        except (Refused, Lacking, Mistake) as verdict:
            return json.dumps({type(verdict).__name__.lower(): str(verdict) or "it gives no reason"})
        except MISFITS as error:
            tested = getattr(self.adapter, "TESTED", None)
            if tested is None or self.version in tested:
                raise
            cause = f"{type(error).__name__}: {error}"
            words = f"the adapter was written for {', '.join(tested)}, and does not fit {self.version}: {cause}"
            return json.dumps({"lacking": words})

    def describe(self) -> dict[str, Any]:
        for name in ("version", "DEFAULTS", "Rank"):
            if not hasattr(self.adapter, name):
                raise Mistake(f"the file is no adapter: it has no {name}")
        self.version = str(self.adapter.version())
        return {"version": self.version, "separate": [], **self.adapter.DEFAULTS}

    def load(self, on_gpu: bool) -> str:
        self.describe()
        if hasattr(self.adapter, "load"):
            self.adapter.load(self.options, on_gpu)
        return self.version

    def start(self, *pools: Any, setup: dict[str, Any], rank: int, caches: list[Any], tables: list[Any]) -> Any:
        tp, pp = caches[0]["tp"], caches[0]["pp"]
        made = [_cache(pools[i], tables[i], **geometry) for i, geometry in enumerate(caches)]
        count = setup.pop("groups")
        groups, states = made[:count], made[count:]
        self.setup = Setup(**setup, rank=rank, tp=tp, pp=pp, groups=groups, states=states, options=self.options)
        self.threads_before = set(threading.enumerate())
        self.rank = self.adapter.Rank(self.setup)
        Host.open_ranks += 1
        return self._begin(self.rank.start() if hasattr(self.rank, "start") else None)

    def step(self, orders: list[dict[str, Any]], orders_only: bool) -> Any:
        for order in orders:
            if not order["abort"]:
                self.rank.submit(self._new_request(order))
            elif order["id"] in self.outbox.requests:
                self.rank.abort(self.outbox.requests[order["id"]])
        return self._begin(None if orders_only else self.rank.step())

    def resume(self, gathered: list[str]) -> Any:
        return self._go_on([_unpack(text) for text in gathered])

    def audit(self) -> dict[str, int]:
        remembered = leaks.find_ids(self.rank, self.outbox.ended, but=self.outbox)
        return {"ended": len(self.outbox.ended), "remembered": len(remembered)}

    def close(self) -> None:
        rank, self.rank = self.rank, None
        if rank is None:
            return
        self.under_way = None
        del self.setup
        Host.open_ranks -= 1
        if hasattr(rank, "close"):
            rank.close()
        if Host.open_ranks == 0:
            # A thread that outlasts the case would cost the next case a new interpreter.
            deadline = time.monotonic() + 2
            for thread in set(threading.enumerate()) - self.threads_before:
                thread.join(max(0, deadline - time.monotonic()))

    def _new_request(self, order: dict[str, Any]) -> Request:
        groups = len(self.setup.groups)
        request = Request(
            id=order["id"],
            tokens=self.setup.groups[0].seq_lens[order["seq"]],
            cached_tokens=order["cached_tokens"],
            blocks=order["blocks"][:groups],
            state_block=order["blocks"][groups][0] if self.setup.states else None,
            ticket=_unpack(order["ticket"]) if order["ticket"] else None,
            _report=functools.partial(self.outbox.report, order["id"]),
        )
        self.outbox.requests[request.id] = request
        return request

    def _begin(self, returned: Any) -> Any:
        self.under_way = returned if isinstance(returned, Generator) else None
        return self._go_on(None)

    def _go_on(self, gathered: Any) -> Any:
        yielded = ""
        if self.under_way is not None:
            try:
                yielded = _pack(self.under_way.send(gathered))
            except StopIteration:
                self.under_way = None
        news, self.outbox.news = self.outbox.news, []
        return {"yielded": yielded, "news": news}


class Handle:
    """Closes a host when the worker lets go of it. A stack may keep the host itself alive, in a traceback."""

    def __init__(self, host: Host) -> None:
        self.answer = host.answer
        self.close = host.close

    def __del__(self) -> None:
        self.close()


def _cache(pools: list[Any], table: list[list[int]], tp: int, pp: int, rank: int, **geometry: Any) -> Cache:
    stage, part = divmod(rank, tp)
    layers, heads = geometry["layers"], geometry["heads"]

    def first_layer(of_stage: int) -> int:
        return of_stage * (layers // pp) + min(of_stage, layers % pp)

    first_head = part * heads // tp
    return Cache(
        **geometry,
        own_layers=range(first_layer(stage), first_layer(stage + 1)),
        own_heads=range(first_head, first_head + max(1, heads // tp)),
        table=table,
        pools=pools,
    )
