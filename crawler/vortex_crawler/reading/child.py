"""The reading process. It answers each document with a Fetch, or an outcome and its detail.

Before it extracts a main text, it sends the Fetch as it then stands, marked as not final.
"""

import faulthandler
import sys
from contextlib import suppress

from vortex_crawler.fault import Fault
from vortex_crawler.reading import documents
from vortex_idl.generated.crawl import Fetch
from vortex_idl.generated.model import Outcome
from vortex_idl.processes.reading import Send, serve

MAX_MEMORY = 1024**3


def _answer(document: documents.Document, raw: bytes, send: Send) -> Fetch | tuple[Outcome, str]:
    try:
        data = documents.decompress(document, raw)
        return documents.read(document, data, before_extraction=lambda fetch: send((fetch, False)))
    except Fault as fault:
        return fault.outcome, fault.detail
    except MemoryError:
        return "too_large", f"reading it takes more than {MAX_MEMORY >> 30} GiB of memory"
    except BaseException as error:  # A panic in a library's Rust code is no Exception.
        return "unreadable", repr(error)


def _handle(request: tuple[documents.Document, bytes, float], send: Send) -> None:
    document, raw, timeout = request
    # Should the worker be killed, nobody else would end a read that hangs.
    faulthandler.dump_traceback_later(timeout + 1, exit=True)
    send((_answer(document, raw, send), True))
    faulthandler.cancel_dump_traceback_later()


def main() -> None:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError):  # The limit may be lower already.
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    serve(_handle)


if __name__ == "__main__":
    main()
