"""Checks an installed Vortex: it crawls a site on loopback, exports it, and serves its own."""

import json
import re
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

VORTEX = Path(sys.executable).with_name("vortex")
PAGES = {
    "/": '<a href="/a">a</a> <a href="https://oak.wordpress.com/">oak</a>',
    "/a": '<a href="https://oak.wordpress.com/2012/">oak</a>',
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path in PAGES else 404)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, "").encode())

    def log_message(self, *_):
        pass


def check_crawl(vortex, folder):
    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    seed, output = f"http://127.0.0.1:{site.server_port}/", Path(folder, "graph.json")
    subprocess.run([*vortex, "crawl", seed, "--allow-private", "--delay=0"], check=True, timeout=90)
    subprocess.run([*vortex, "export", "entity-graph", "-o", output], check=True, timeout=90)
    graph = json.loads(output.read_text())
    prefixes = {node["id"]: node["prefixes"] for node in graph["nodes"]}
    [edge] = graph["edges"]
    assert edge["weight"] == 2, edge
    # An entity for the blog, not for its host, shows that the shipped rules were installed.
    assert "oak.wordpress.com" in prefixes[edge["target"]][0], prefixes


def check_site(vortex):
    with subprocess.Popen([*vortex, "serve", "--port=0"], stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().split()[-1].decode()
            browser = build_opener(ProxyHandler({}))
            page = browser.open(address, timeout=30).read().decode()
            assets = re.findall(r'"(/static/[^"]+)"', page)
            assert assets, page
            for asset in assets:
                browser.open(urljoin(address, asset), timeout=30).close()
        finally:
            server.terminate()


with tempfile.TemporaryDirectory() as folder:
    command = [VORTEX, "--data", Path(folder, "data")]
    check_crawl(command, folder)
    check_site(command)
print("The installed command crawls, exports and serves.")
