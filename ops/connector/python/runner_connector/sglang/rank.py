"""One rank of an SGLang instance. Each has a scheduler, and rank 0 of prefill has the bootstrap server too."""

import array
import math
import os
import tempfile
import threading
from typing import Any
from unittest import mock

from sglang.srt import runtime_context
from sglang.srt.managers.io_struct import AbortReq, TokenizedGenerateReqInput
from sglang.srt.sampling.sampling_params import SamplingParams

from .. import Lacking, Request, Setup, Steps
from . import complaints, groups, network, transport, without_warnings
from .loop import Loop
from .model import VOCABULARY, Model
from .options import parse
from .scheduler import Mailbox, Scheduler

# The expiry of connector.open sets these, in whole seconds.
TIMEOUTS = (
    "SGLANG_DISAGGREGATION_BOOTSTRAP_TIMEOUT",
    "SGLANG_DISAGGREGATION_WAITING_TIMEOUT",
    "SGLANG_DISAGGREGATION_DEFERRED_DECODE_KV_RELEASE_TIMEOUT",
    "MC_TRANSFER_TIMEOUT",
)


class Rank:
    # SGLang keeps a rank's settings in globals, which its threads read at any time.
    is_any_open = False

    def __init__(self, setup: Setup) -> None:
        if Rank.is_any_open:
            raise Lacking("the adapter for SGLang needs a process for each rank, even of different instances")
        self.setup = setup
        self.options = parse(setup.options)
        self.model = Model(setup)
        self.mailbox = Mailbox()
        # answered holds the requests whose client has had its answer.
        self.answered: set[str] = set()
        self.watcher = complaints.Watcher()
        self.bootstrap_server: Any = None
        self.scheduler: Scheduler | None = None
        self.connector_threads: list[threading.Thread] = []
        self.loop = Loop(setup.rank, setup.tp * setup.pp, self._serve)
        Rank.is_any_open = True

    def start(self) -> Steps:
        try:
            with tempfile.TemporaryDirectory() as folder:
                self._publish_settings(folder)
                if self.setup.rank == 0 and self.setup.role == "prefill":
                    self.bootstrap_server = transport.start_bootstrap_server()
                yield None
                yield from self.loop.step()
            if self.loop.error:
                raise self.loop.error
            self.loop.has_started = True
        except Exception as error:
            if words := complaints.refusal_in(error):
                raise complaints.refused(words) from None
            raise

    def _publish_settings(self, folder: str) -> None:
        ranks = runtime_context.SpawnRanks(world_rank=self.setup.rank, gpu_id=0)
        # SGLang's warnings would be about the adapter's own choices.
        with without_warnings():
            server_args = self.model.server_args(folder, self.options)
            server_args.resolve_once()
            server_args.check_server_args()
            runtime_context.publish(server_args, role="scheduler", ranks=ranks)
        groups.install(self.setup, self.loop)

    def _serve(self) -> None:
        """Does what SGLang's run_scheduler_process does."""
        seconds = math.ceil(self.setup.expiry)
        threads_before = set(threading.enumerate())
        with mock.patch.dict(os.environ, dict.fromkeys(TIMEOUTS, str(seconds)) if seconds else {}):
            transport.start(self.options)
            self.scheduler = Scheduler(self.model, self.loop, self.mailbox)
        if seconds and self.setup.role == "decode":
            # Decode tries once a second to reach a bootstrap server.
            self.scheduler.disagg_decode_prealloc_queue._max_ensure_retries = seconds + 1
        self.connector_threads = list(set(threading.enumerate()) - threads_before)
        self.watcher.watch(self.scheduler.kv_manager)
        self.scheduler.run_event_loop()

    def submit(self, request: Request) -> None:
        # SGLang's router calls both sides at once, with the address of prefill's bootstrap server.
        port = self.setup.port if self.setup.role == "prefill" else request.ticket
        if self.setup.role == "prefill":
            request.hand_over(port)
        self.mailbox.requests[_name(request)] = request
        self._post(_new_input(request, port))

    def abort(self, request: Request) -> None:
        self._post(AbortReq(rid=_name(request)))

    def _post(self, message: Any) -> None:
        if self.setup.rank == 0:
            self.mailbox.inputs.append(message)

    def step(self) -> Steps:
        yield from self.loop.step()
        if error := self.loop.error or self.watcher.error:
            raise error
        if self.watcher.refusal:
            self._refuse_all()
        while self.mailbox.outputs:
            self._read_answers(self.mailbox.outputs.popleft())
        for name in list(self.answered):
            req = self.mailbox.reqs.get(name)
            if req is None or not (req.kv.holds_kv or req.kv.holds_mamba):
                self.answered.remove(name)
                self.mailbox.reqs.pop(name, None)
                self.mailbox.requests.pop(name).released()

    def _refuse_all(self) -> None:
        """Refuses every request, since an instance that has refused a peer serves no more."""
        for name, request in self.mailbox.requests.items():
            request.refused(self.watcher.refusal)
            if self.setup.role == "decode":
                self.answered.add(name)  # Its scheduler has ended. Prefill's goes on, and lets the requests expire.

    def _read_answers(self, output: Any) -> None:
        """Reads what a client would get."""
        if isinstance(output, AbortReq):
            answers = [(output.rid, output.finished_reason or {"type": "abort", "message": "aborted"})]
        else:
            answers = list(zip(output.rids, output.finished_reasons, strict=True))
        for name, reason in answers:
            if reason is None or name not in self.mailbox.requests:
                continue
            self.answered.add(name)
            if reason["type"] == "abort":
                self.mailbox.requests[name].failed(reason["message"])
            elif self.setup.role == "decode":
                self.mailbox.requests[name].arrived()

    def close(self) -> None:
        self.loop.stop()
        if self.bootstrap_server:
            transport.stop_bootstrap_server(self.bootstrap_server)
        transport.stop(self.scheduler and self.scheduler.kv_manager, self.connector_threads)
        runtime_context.reset_context()
        Rank.is_any_open = False


def _name(request: Request) -> str:
    return f"request-{request.id}"


def _new_input(request: Request, port: int) -> TokenizedGenerateReqInput:
    """Makes a request whose prompt repeats one token, so that only its own prefix can be a hit."""
    sampling = SamplingParams(max_new_tokens=1, ignore_eos=True)
    sampling.normalize(None)
    return TokenizedGenerateReqInput(
        rid=_name(request),
        input_text=None,
        input_ids=array.array("q", [request.id % VOCABULARY] * request.tokens),
        input_embeds=None,
        mm_inputs=None,
        token_type_ids=None,
        sampling_params=sampling,
        return_logprob=False,
        logprob_start_len=-1,
        top_logprobs_num=0,
        token_ids_logprob=None,
        stream=False,
        bootstrap_host=network.LOOPBACK,
        bootstrap_port=port,
        bootstrap_room=request.id,
    )
