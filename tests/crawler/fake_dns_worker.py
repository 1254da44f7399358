"""The worker, with a name service of its own: every `.test` host is on loopback, and none other."""

import os
import runpy
import socket
from pathlib import Path


def getaddrinfo(host, port, *_, **__):
    host = host if isinstance(host, str) else host.decode()
    if host != "127.0.0.1":
        with Path(os.environ["LOOKUPS"]).open("a") as log:
            print(host, file=log)
        if host.startswith("flaky."):
            raise socket.gaierror(socket.EAI_AGAIN, "Temporary failure in name resolution")
        if not host.rstrip(".").endswith(".test"):
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    addresses = ["127.0.0.2", "127.0.0.1"] if host.startswith("two.") else ["127.0.0.1"]
    return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", (each, port or 0)) for each in addresses]


socket.getaddrinfo = getaddrinfo
runpy.run_module("vortex_crawler", run_name="__main__")
