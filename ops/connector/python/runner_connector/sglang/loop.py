"""Runs SGLang's endless event loop in a thread, one round in each step, and carries its messages to other ranks."""

import collections
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any

from .. import Steps

# How long a step waits for another instance to answer an HTTP request. After that, the round ends in a later step.
HTTP_WAIT_SECONDS = 0.2


class Loop:
    def __init__(self, rank: int, ranks: int, body: Callable[[], None]) -> None:
        self.rank = rank
        self.is_alone = ranks == 1
        # has_started says that the instance is up, so any HTTP request now goes to another instance.
        self.has_started = False
        self.error: Exception | None = None
        self._changed = threading.Condition()
        self._is_running = False
        self._may_begin_round = False
        self._must_stop = False
        self._inbox: dict[tuple[int, Any], collections.deque[Any]] = collections.defaultdict(collections.deque)
        self._outbox: list[tuple[int, Any, Any]] = []
        self._thread = threading.Thread(target=self._run, args=(body,), name="scheduler", daemon=True)
        self._thread.start()

    # The scheduler's thread calls these.

    def _run(self, body: Callable[[], None]) -> None:
        try:
            self.begin_round()
            body()
        except SystemExit:
            pass
        except Exception as error:  # noqa: BLE001 - The step raises it.
            self.error = error
        with self._changed:
            self._must_stop = True
            self._changed.notify_all()

    def begin_round(self) -> None:
        self._wait_until(lambda: self._may_begin_round)
        self._may_begin_round = False

    def send(self, rank: int, tag: Any, value: Any) -> None:
        with self._changed:
            self._outbox.append((rank, tag, value))

    def receive(self, rank: int, tag: Any) -> Any:
        self._wait_until(lambda: bool(self._inbox[rank, tag]))
        return self._inbox[rank, tag].popleft()

    def _wait_until(self, is_ready: Callable[[], bool]) -> None:
        with self._changed:
            while not self._must_stop and not is_ready():
                self._is_running = False
                self._changed.notify_all()
                self._changed.wait()
            if self._must_stop:
                raise SystemExit

    # The runner's thread calls these.

    def step(self) -> Steps:
        """Lets each rank begin a round, and passes messages on until no rank can go further."""
        self._resume(begins_round=True)
        while not self.is_alone:
            with self._changed:
                outgoing, self._outbox = self._outbox, []
            of_each_rank = yield outgoing
            if not any(of_each_rank):
                return
            self._resume(of_each_rank)

    def _resume(self, of_each_rank: Any = (), begins_round: bool = False) -> None:
        with self._changed:
            self._may_begin_round |= begins_round
            for sender, messages in enumerate(of_each_rank):
                for receiver, tag, value in messages:
                    if receiver == self.rank:
                        self._inbox[sender, tag].append(value)
            self._is_running = True
            self._changed.notify_all()
            while not self._changed.wait_for(lambda: self._must_stop or not self._is_running, HTTP_WAIT_SECONDS):
                if self.has_started and self._is_in_http_request():
                    return

    def _is_in_http_request(self) -> bool:
        frames = traceback.walk_stack(sys._current_frames()[self._thread.ident or 0])
        return any(frame.f_globals.get("__name__") == "http.client" for frame, _ in frames)

    def stop(self) -> None:
        with self._changed:
            self._must_stop = True
            self._changed.notify_all()
        self._thread.join()
