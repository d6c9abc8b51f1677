"""One rank of a vLLM instance. Each has a worker, and rank 0 has the scheduler too."""

import contextlib
import uuid
from collections.abc import Iterator
from typing import Any

import pydantic
from vllm.config import KVTransferConfig
from vllm.distributed.kv_transfer.kv_connector.factory import KVConnectorFactory

from .. import Lacking, Mistake, Refused, Request, Setup, Steps
from . import complaints, layout, model
from .engine import Engine
from .worker import Worker


def import_connector(options: dict[str, Any]) -> None:
    """Imports the connector's class during load, so that the import does not count against the step's timeout."""
    name = options.get("connector") or "NixlConnector"
    module = model.importable_name(options.get("module"))
    try:
        config = KVTransferConfig(kv_connector=name, kv_connector_module_path=module, kv_role="kv_both")
        KVConnectorFactory.get_connector_class(config)
    except ModuleNotFoundError as error:
        raise Lacking(f"Python lacks {error.name}, for the connector {name}") from None
    except (ValueError, AttributeError) as error:
        if not complaints.refusal_in(error.__cause__ or error) and "not found in" not in str(error):
            raise
        raise Mistake(f"vLLM cannot find the connector: {error}") from None


@contextlib.contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except pydantic.ValidationError as error:
        raise Refused("; ".join(problem["msg"] for problem in error.errors())) from None
    except Exception as error:
        if words := complaints.refusal_in(error):
            raise Refused(words) from None
        raise


class Rank:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.log = complaints.Listener()
        self.requests: dict[int, Request] = {}
        self.worker: Worker | None = None
        self.engine: Engine | None = None

    def start(self) -> Steps:
        engine_ids = yield str(uuid.uuid4())
        with _refusals():
            config = model.make_config(self.setup, engine_ids[0])
            plan = layout.Plan(self.setup, config)
            self.worker = Worker(self.setup, config, plan)
        of_each_rank = yield self.worker.handshake_metadata()
        if self.setup.rank == 0:
            handshakes = {place: metadata for of_rank in of_each_rank for place, metadata in of_rank.items()}
            with _refusals():
                self.engine = Engine(self.setup, config, plan, handshakes)

    def submit(self, request: Request) -> None:
        self.requests[request.id] = request
        if self.engine:
            self.engine.submit(request)

    def abort(self, request: Request) -> None:
        if self.engine:
            self.engine.abort(request)

    def step(self) -> Steps:
        """Does what EngineCore.step does."""
        assert self.worker
        own = self.engine.schedule() if self.engine else None
        scheduled, *_ = yield own
        if scheduled is not None:
            of_each_rank = yield self.worker.execute(scheduled), self.log.take()
            if self.engine:
                collected = [complaint for _, of_rank in of_each_rank for complaint in of_rank]
                self.engine.update(own, [output for output, _ in of_each_rank], collected)

        verdicts, *_ = yield self.engine.take_verdicts() if self.engine else None
        for request_id, method, arguments in verdicts:
            getattr(self.requests[request_id], method)(*arguments)
            if method == "released":
                del self.requests[request_id]

    def close(self) -> None:
        self.log.close()
        if self.worker:
            self.worker.close()
        if self.engine:
            self.engine.close()
