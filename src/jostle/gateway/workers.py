"""Several processes on one port. They share the socket, the noise key, the metrics and the log."""

import multiprocessing
import os
import secrets
import signal
import socket
from multiprocessing.connection import wait
from tempfile import TemporaryDirectory
from threading import Thread

from jostle.errors import JostleError
from jostle.gateway import server
from jostle.gateway.app import Gateway
from jostle.gateway.deployment import Deployment, Options
from jostle.gateway.metrics import SHARED_FOLDER_VARIABLE
from jostle.noise.keys import KEY_VARIABLE


def serve(options: Options, workers: int = 1) -> None:
    server.log_to_standard_error()
    with server.bind(options) as listener:
        if workers == 1:
            server.run(options, listener, lambda gateway: server.announce(gateway, listener))
            return
        Deployment(options)  # A mistake in the config is reported once, and from here.
        os.environ[KEY_VARIABLE] = os.environ.get(KEY_VARIABLE) or secrets.token_hex(32)
        with TemporaryDirectory(prefix="jostle-metrics-") as folder:
            os.environ[SHARED_FOLDER_VARIABLE] = folder
            _supervise(options, listener, workers)


def _supervise(options: Options, listener: socket.socket, count: int) -> None:
    """Pass signals on. If one worker ends, all do, and a service manager can start afresh."""
    spawn = multiprocessing.get_context("spawn")
    workers = [spawn.Process(target=_work, args=(options, listener)) for _ in range(count)]
    for worker in workers:
        worker.start()
    listener.close()
    stopping = False

    def pass_on(number: int, frame: object = None) -> None:
        nonlocal stopping
        stopping = stopping or number != signal.SIGHUP
        for worker in workers:
            if worker.pid and worker.is_alive():
                os.kill(worker.pid, number)

    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, pass_on)
    wait([worker.sentinel for worker in workers])
    if unasked := not stopping:
        pass_on(signal.SIGTERM)
    for worker in workers:
        worker.join()
    if unasked:
        raise JostleError("a worker ended, so the others were stopped: see the log above")


def _work(options: Options, listener: socket.socket) -> None:
    def on_ready(gateway: Gateway) -> None:
        server.announce(gateway, listener)
        Thread(target=_stop_with_parent, daemon=True).start()

    server.log_to_standard_error()
    server.run(options, listener, on_ready)


def _stop_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os.kill(os.getpid(), signal.SIGTERM)
