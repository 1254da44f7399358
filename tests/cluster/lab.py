"""A real nats-server, a real `vortex serve`, and workers, each a process that a test may break."""

import asyncio
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from itertools import count
from threading import Thread

import psutil

from tests.support.command import Command, until
from vortex_client import Vortex
from vortex_idl.broker.access import read_access
from vortex_idl.broker.connection import BrokerConnection
from vortex_idl.wire import VortexError

NATS = shutil.which("nats-server", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
# The shortest that Core accepts.
SILENCE = 3


def end(process):
    process.kill()
    process.wait()


class Broker:
    def __init__(self, folder, settings="", host="127.0.0.1", jetstream=True):
        folder.mkdir(parents=True, exist_ok=True)
        with socket.create_server((host, 0)) as probe:
            self.address = probe.getsockname()
        self.url = f"nats://{host}:{self.address[1]}"
        self._folder = folder
        store = f'jetstream {{ store_dir: "{folder / "store"}" }}' * jetstream
        (folder / "nats.conf").write_text(f"listen: {host}:{self.address[1]}\n{store}\n{settings}")
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        end(self.process)

    def start(self):
        log = self._folder / "nats.log"
        with log.open("w") as output:
            command = [NATS, "-c", self._folder / "nats.conf"]
            self.process = subprocess.Popen(command, stderr=output)
        until(lambda: "Server is ready" in log.read_text() or self.process.poll() is not None)
        assert self.process.poll() is None, log.read_text()

    def restart(self, wipe=None):
        """`wipe` is a pattern for the folders of its store that it loses."""
        end(self.process)
        for folder in list((self._folder / "store").glob(wipe)) if wipe else []:
            shutil.rmtree(folder)
        self.start()

    def run(self, act):
        """Await `act(link)`, on a connection of the test's own."""

        async def connected():
            link = await BrokerConnection(read_access(self.url)).open("test")
            try:
                return await act(link)
            finally:
                await link.close()

        return asyncio.run(connected())

    def stream(self, name):
        return self.run(lambda link: link.streams.stream_info(name)).state


class Lab:
    """With no broker, its workers are local ones. It starts none unasked."""

    def __init__(
        self, folder, broker=None, silence=SILENCE, connections=4, local_workers=0, **environment
    ):
        self.folder, self.broker, self.data = folder, broker, folder / "data"
        self.connections = connections
        self.workers = {}
        self._numbers = count(1)
        self._environment = environment
        self.command = Command(
            folder, VORTEX_DATA=str(self.data), VORTEX_SILENCE=str(silence), **environment
        )
        options = ["--broker", broker.url] if broker else []
        with (folder / "serve.log").open("w") as log:
            self.server = self.command.start(
                "serve", "--port=0", f"--workers={local_workers}", *options, stderr=log
            )
        line = self.server.stdout.readline()
        assert "ready at" in line, self.log("serve")
        self.port = int(line.strip("/\n").rpartition(":")[2])
        self.vortex = Vortex.attach(self.data)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.workers.values():
            end(process)
        self.server.terminate()
        self.server.communicate()
        self.vortex.close()

    def corpus(self):
        return self.vortex.corpus(f"corpus-{next(self._numbers)}")

    def start_worker(self, before=(), url=None, local=False):
        """`before` is a command that runs it, such as `ip netns exec`."""
        name = f"crawler-{next(self._numbers)}"
        if self.broker and not local:
            command = ["vortex_cli", "worker", "--broker", url or self.broker.url]
        else:
            command = ["vortex_crawler", "--data", self.data]
        options = ["--name", name, f"--connections={self.connections}"]
        with (self.folder / f"{name}.log").open("w") as log:
            self.workers[name] = subprocess.Popen(
                [*before, sys.executable, "-m", *command, *options],
                env=os.environ | self._environment | {"VORTEX_DATA": str(self.folder / "unused")},
                stderr=log,
            )
        return name

    def staff(self, number):
        """Have at least so many workers at work."""
        self.workers = {name: one for name, one in self.workers.items() if one.poll() is None}
        for _ in range(number - len(self.workers)):
            self.start_worker()
        until(lambda: self.workers.keys() <= self.heard().keys())

    def heard(self):
        """The workers that Core hears from, by name."""
        with suppress(VortexError):
            return {worker.name: worker for worker in self.vortex.workers()}
        return {}

    def busy(self):
        return [name for name, one in self.heard().items() if one.batches and name in self.workers]

    def kill(self, name):
        end(self.workers.pop(name))

    def freeze(self, name):
        self.workers[name].send_signal(signal.SIGSTOP)

    def thaw(self, name):
        self.workers[name].send_signal(signal.SIGCONT)

    def service(self, name):
        return psutil.Process(until(lambda: self.vortex._folder.announced(name))[1])

    def activity(self):
        return self.vortex._core.getActivity()

    def log(self, name):
        places = (self.data / "logs" / f"{name}.log", self.folder / f"{name}.log")
        return "".join(path.read_text() for path in places if path.exists())


class Wire:
    """A worker's way to its broker, which can go silent without closing, as a cut cable does."""

    def __init__(self, broker):
        self.is_cut = False
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"nats://127.0.0.1:{self._listener.getsockname()[1]}"
        Thread(target=self._accept, args=(broker.address,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self, address):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(address)
                for pair in (ends, ends[::-1]):
                    Thread(target=self._carry, args=pair, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError), source:
            while data := source.recv(65536):
                if not self.is_cut:
                    target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
