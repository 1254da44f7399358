"""The faults of test_faults.py, with each worker in a network namespace. It needs root.

    python -m tests.cluster.namespaces

The server, the broker and the test web have a namespace of their own, with a bridge. No namespace
has a route out, and no worker has one to Core, which listens on the server's loopback.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from tests.cluster import faults
from tests.cluster.lab import Broker, Lab
from tests.support.command import until
from tests.support.web import Web
from vortex_client import Corpus

NETWORK, SERVER = "192.0.2.", "192.0.2.1"
WORKERS = (2, 3, 4)


def ip(namespace, words):
    subprocess.run(["ip", "-n", namespace, *words.split()], check=True)


def build(stack, hub):
    for name in (hub, *(f"{hub}-{number}" for number in WORKERS)):
        subprocess.run(["ip", "netns", "add", name], check=True)
        stack.callback(subprocess.run, ["ip", "netns", "delete", name], check=True)
        ip(name, "link set lo up")
    ip(hub, "link add name hub up type bridge")
    ip(hub, f"address add {SERVER}/24 dev hub")
    for number in WORKERS:
        name = f"{hub}-{number}"
        ip(hub, f"link add name port{number} type veth peer name eth0 netns {name}")
        ip(hub, f"link set port{number} master hub up")
        ip(name, f"address add {NETWORK}{number}/24 dev eth0")
        ip(name, "link set eth0 up")


def run(hub, folder):
    with Web() as web, Corpus(data=folder / "alone") as corpus:
        web.handle("", faults.tangled)
        corpus.crawl(faults.SEEDS, proxy=web.proxy, **faults.OPTIONS)
        expected = faults.graph(corpus)
    print(f"One machine: {len(expected[0])} pages, {len(expected[2])} links.")

    with Broker(folder, host=SERVER) as broker, Lab(folder, broker, silence=10) as lab:
        ports = {
            lab.start_worker(["ip", "netns", "exec", f"{hub}-{number}"]): f"port{number}"
            for number in WORKERS
        }
        lab.staff(0)

        def unplug_a_worker(lab, corpus):
            name = until(lab.busy)[0]
            ip(hub, f"link set {ports[name]} down")
            until(lambda: name not in lab.heard())
            ip(hub, f"link set {ports[name]} up")

        for fault in [unplug_a_worker, *faults.FAULTS]:
            lab.staff(0)
            began = time.monotonic()
            with Web(SERVER) as web:
                assert faults.crawl_through(fault, lab, web) == expected
            pause, _ = max(faults.pauses(web))
            print(
                f"{fault.__name__}: the same graph in {time.monotonic() - began:.0f} s, "
                f"from {len(web.requests)} requests. No host waited over {pause:.1f} s."
            )


def main():
    if len(sys.argv) > 1:
        with tempfile.TemporaryDirectory() as folder:
            return run(sys.argv[1], Path(folder))
    with ExitStack() as stack:
        build(stack, hub := f"vortex-{os.getpid()}")
        command = ["ip", "netns", "exec", hub, sys.executable, "-m", __spec__.name, hub]
        sys.exit(subprocess.run(command).returncode)


if __name__ == "__main__":
    main()
