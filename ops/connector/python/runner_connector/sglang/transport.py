"""Lets SGLang's back ends move host memory, and stops their threads. SGLang leaves that to the end of its process."""

import ctypes
import functools
import importlib
import socket
import threading
import time
from typing import Any

import zmq
from sglang.srt.disaggregation.common.conn import CommonKVReceiver
from sglang.srt.distributed.device_communicators import mooncake_transfer_engine
from sglang.srt.managers.disagg_service import start_disagg_service

from .. import Lacking, stacks
from . import network
from .options import Options


@functools.cache
def load(backend: str) -> None:
    connector = importlib.import_module(f"sglang.srt.disaggregation.{backend}")
    if backend == "nixl":
        stacks.let_nixl_sleep()
        _let_nixl_take_host_memory()
    else:
        importlib.import_module("mooncake.engine")
        # The scheduler would copy a chunk's page numbers with a CUDA stream.
        connector.MooncakeKVSender.supports_host_tensor_indices = False


def _let_nixl_take_host_memory() -> None:
    """Has NIXL treat VRAM as DRAM, since SGLang registers every cache as VRAM."""
    from nixl import _api

    init = _api.nixl_agent.__init__

    def init_for_host_memory(agent: Any, *args: Any, **kwargs: Any) -> None:
        init(agent, *args, **kwargs)
        agent.nixl_mems["VRAM"] = agent.nixl_mems["DRAM"]

    _api.nixl_agent.__init__ = init_for_host_memory


def start_bootstrap_server() -> Any:
    """Returns once the server listens. A rank that cannot register at once would sleep for a second."""
    server = start_disagg_service()
    while server.thread.is_alive():
        with socket.socket() as probe:
            if probe.connect_ex((server.host, server.port)) == 0:
                return server
        time.sleep(0.002)
    raise Lacking(f"SGLang's bootstrap server could not listen on port {server.port}")


def stop_bootstrap_server(server: Any) -> None:
    for task in list(server._background_tasks):
        server._loop.call_soon_threadsafe(task.cancel)
    server.close()


def start(options: Options) -> None:
    if options.backend == "mooncake":
        mooncake_transfer_engine.init_mooncake_transfer_engine(network.mooncake_address(options.interface))


def stop(manager: Any, threads: list[threading.Thread]) -> None:
    """Ends a KV manager's threads, and closes its sockets. The next instance gets a transfer engine of its own."""
    if manager is not None:
        _stop_threads(manager, threads)
        manager._zmq_ctx.destroy(linger=0)
        # The engine must not outlive the caches, whatever still refers to the manager.
        vars(manager).clear()
    CommonKVReceiver.close_all_sockets()
    mooncake_transfer_engine._mooncake_transfer_engine = None


def _stop_threads(manager: Any, threads: list[threading.Thread]) -> None:
    if manager.pp_size > 1 and manager.disaggregation_mode.value == "prefill":
        manager.request_status.close()
    # Each thread gets a SystemExit, which it raises once it is woken.
    for thread in threads:
        if thread.is_alive():
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
    for queue in getattr(manager, "transfer_queues", []):
        queue.put(None)
    for event in vars(manager).values():
        if isinstance(event, threading.Event):
            event.set()
    with manager._zmq_ctx.socket(zmq.PUSH) as waker:
        # After a refusal no thread reads the message, and the context would wait for ever to deliver it.
        waker.linger = 0
        waker.connect(f"tcp://{manager.local_ip}:{manager.rank_port}")
        waker.send(b"")
        for thread in threads:
            thread.join()
    for executor in getattr(manager, "executors", []):
        executor.shutdown(cancel_futures=True)
