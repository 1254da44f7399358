"""The one Thrift client and server: framed, on loopback, behind the data folder's secret."""

import hmac
import logging
import os
import socket
import socketserver
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

from thriftpy2.thrift import TApplicationException, TException, TMessageType

from vortex_idl.bulk import no_collection
from vortex_idl.generated.errors import Refused, Unavailable
from vortex_idl.rpc import work
from vortex_idl.wire import Fields, Message, Method, VortexError, encode, missing_field

log = logging.getLogger(__name__)

MAX_FRAME = 1024 * 1024 * 1024
LARGE_CALL = 4_000_000
GREETING_TIMEOUT = 5.0
# Seconds between two looks at a call that has not been answered.
LOOK_EVERY = 0.25


# What a caller does now and then, while it waits for a reply.
Meanwhile = Callable[[], None] | None


class Endpoint(NamedTuple):
    port: int
    secret: bytes


class Unreachable(Unavailable):
    """The other process is not there, or the connection broke before its answer."""

    def __init__(self, message: str = "") -> None:
        super().__init__(message, unanswered=True)


def _send(connection: socket.socket, frame: bytes) -> None:
    connection.sendall(len(frame).to_bytes(4, "big") + frame)


def _receive(connection: socket.socket, limit: int = MAX_FRAME) -> bytes:
    def exactly(size: int) -> bytes:
        chunks = []
        while size:
            chunks.append(connection.recv(min(size, 1 << 20)))
            if not chunks[-1]:
                raise ConnectionError("the connection was closed")
            size -= len(chunks[-1])
        return b"".join(chunks)

    size = int.from_bytes(exactly(4), "big")
    if size > limit:
        raise ConnectionError(f"a frame of {size} bytes is over the limit of {limit}")
    return exactly(size)


def _in_bulk(frame: bytes) -> AbstractContextManager[None]:
    """A large call or reply makes up to a million objects, and no cycle for Python to find."""
    return no_collection() if len(frame) >= LARGE_CALL else nullcontext()


def _has_reply(connection: socket.socket, seconds: float) -> bool:
    connection.settimeout(seconds)
    try:
        connection.recv(1, socket.MSG_PEEK)
    except TimeoutError:
        return False
    return True


def _still_open(connection: socket.socket) -> bool:
    """An idle connection has nothing to read, unless the server has closed it."""
    connection.setblocking(False)
    try:
        connection.recv(1, socket.MSG_PEEK)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


class Client:
    """Calls a service by attribute. Threads may share it: each call has a connection to itself.

    `locate` is asked before every new connection, so a server may restart on another port.
    A call is never sent twice, unless it is a write with an id, which the server makes only once.
    That is sent again after each of the `pauses`, for as long as it gets no answer.
    """

    def __init__(
        self,
        service: str,
        methods: dict[str, Method],
        locate: Callable[[], Endpoint],
        timeout: float | None = None,
        pauses: tuple[float, ...] = (),
    ) -> None:
        self._pauses = pauses
        self._service = service
        self._methods = methods
        self._locate = locate
        self._timeout = timeout
        self._idle: list[socket.socket] = []
        self._pid = os.getpid()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or name not in self._methods:
            raise AttributeError(name)
        return partial(self._call, name)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _connection(self) -> socket.socket:
        if self._pid != os.getpid():
            # After a fork, two processes on one connection would read each other's replies.
            self.close()
            self._pid = os.getpid()
        with suppress(IndexError):
            while not _still_open(connection := self._idle.pop()):
                connection.close()
            return connection
        port, secret = self._locate()
        connection = socket.create_connection(("127.0.0.1", port), GREETING_TIMEOUT)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _send(connection, secret)
        return connection

    def _call(self, name: str, /, *arguments: Any, **named: Any) -> Any:
        names = [spec[1] for spec in self._methods[name].arguments.values()]
        values = dict(zip(names[: len(arguments)], arguments, strict=True), **named)
        return self._make(name, values)

    def _make(self, name: str, values: dict[str, Any]) -> Any:
        """A call that a server makes for another has that one's ticket."""
        request = self._encoded(name, values, work.current().ticket)
        return self._deliver(values, partial(self._ask, name, request))

    def _encoded(self, name: str, values: dict[str, Any], ticket: int) -> bytes:
        arguments = Fields(self._methods[name].arguments, values)
        try:
            request = encode(name, TMessageType.CALL, ticket, arguments)
        except TException as error:
            field, value = getattr(error, "field", ""), repr(getattr(error, "value", ""))
            raise Refused(
                f"{value[:80]} cannot be sent as {field}: it is of the wrong type, "
                "too large a number, or not valid Unicode."
            ) from error
        if len(request) > MAX_FRAME:
            raise Refused(f"That request is over {MAX_FRAME >> 20} MB. Send it in parts.")
        return request

    def _deliver(self, values: dict[str, Any], ask: Callable[[], Any]) -> Any:
        has_id = bool(getattr(values.get("intent"), "id", ""))
        for pause in self._pauses if has_id else ():
            try:
                return ask()
            except Unavailable as error:
                if not error.unanswered:
                    raise
            time.sleep(pause)
        return ask()

    def _ask(self, name: str, request: bytes, meanwhile: Meanwhile = None) -> Any:
        frame = self.exchange(request, meanwhile)
        method, reply = self._methods[name], Message(frame)
        if reply.kind == TMessageType.EXCEPTION:
            raise Unavailable(self._explain(name, reply.read(TApplicationException()).message))
        with _in_bulk(frame):
            result = vars(reply.read(Fields(method.result, {})))
        for value in result.values():
            if isinstance(value, VortexError):
                raise value
        return result.get("success")

    def _explain(self, name: str, message: str) -> str:
        """A server of an earlier version does not know the calls that were added since."""
        if f"KeyError({name!r})" not in message:
            return message
        return (
            f"An earlier Vortex is still serving this data folder, and lacks the call {name}. "
            "Stop it, with any notebook that uses it, and try again."
        )

    def exchange(self, request: bytes, meanwhile: Meanwhile = None) -> bytes:
        """Send an encoded call, and return the encoded reply."""
        connection = None
        try:
            connection = self._connection()
            connection.settimeout(self._timeout)
            _send(connection, request)
            if meanwhile:
                while not _has_reply(connection, LOOK_EVERY):
                    meanwhile()
                connection.settimeout(self._timeout)
            frame = _receive(connection)
        except BaseException as error:
            # A timed-out or interrupted connection would hand this reply to the next call.
            if connection:
                connection.close()
            if isinstance(error, OSError):
                raise Unreachable(f"{self._service} is not answering: {error}.") from error
            raise
        self._idle.append(connection)
        return frame


class Server(socketserver.ThreadingTCPServer):
    """Answers with the methods of `handler`. Calls that it lacks go to `upstream`, undecoded."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(
        self, methods: dict[str, Method], handler: object, secret: bytes, upstream: object = None
    ) -> None:
        super().__init__(("127.0.0.1", 0), socketserver.BaseRequestHandler)
        self.port: int = self.server_address[1]
        self._methods = methods
        self._secret = secret
        self._stopped = False
        self._upstream = upstream if isinstance(upstream, Client) else None
        self._handler = handler
        self._calls: work.Calls = getattr(handler, "calls", None) or work.Calls()
        # The calls that are answered here.
        self._own = {name for name in methods if hasattr(handler, name) or not self._upstream}

    def start(self) -> None:
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        # serve_forever() would keep waking to see whether it should stop.
        with self:
            while not self._stopped:
                self.handle_request()

    def shutdown(self) -> None:
        """Take no more connections."""
        self._stopped = True
        with suppress(OSError):
            socket.create_connection(("127.0.0.1", self.port), GREETING_TIMEOUT).close()

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError):
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request.settimeout(GREETING_TIMEOUT)
            # A few crafted bytes can stall the decoder, so strangers never reach it.
            if not hmac.compare_digest(_receive(request, len(self._secret)), self._secret):
                return
            request.settimeout(None)
            while True:
                _send(request, self._answer_in_bulk(_receive(request)))

    def _answer_in_bulk(self, frame: bytes) -> bytes:
        with _in_bulk(frame):
            return self._answer(frame)

    def _answer(self, frame: bytes) -> bytes:
        name, sequence = "", 0
        try:
            message = Message(frame)
            name, sequence = message.name, message.sequence
            method = self._methods[name]
            arguments = Fields(method.arguments, method.defaults)
            if name in self._own:
                message.read(arguments)
        except Exception as error:
            text = f"The call {name!r} is unknown or malformed ({error!r})."
            problem = TApplicationException(TApplicationException.PROTOCOL_ERROR, text)
            return encode(name, TMessageType.EXCEPTION, sequence, problem)

        def reply(**result: Any) -> bytes:
            return encode(name, TMessageType.REPLY, sequence, Fields(method.result, result))

        try:
            if self._upstream and name not in self._own:
                return self._upstream.exchange(frame)
            if field := missing_field(arguments):
                raise Refused(f"{name} needs {field}.")
            values = [getattr(arguments, spec[1]) for spec in method.arguments.values()]
            author = getattr(getattr(arguments, "intent", arguments), "author", "")
            # Other Thrift clients count their calls upwards. Only a negative number is a ticket.
            ticket, corpus = min(sequence, 0), getattr(arguments, "corpus", "")
            with self._calls.answering(ticket, name, corpus, author):
                answer = getattr(self._handler, name)(*values)
            return reply(success=answer)
        except Exception as error:
            for number, spec in method.result.items():
                if number and isinstance(error, spec[2]):
                    return reply(**{spec[1]: error})
            corpus = getattr(arguments, "corpus", "")
            log.exception("%s%s failed", f"corpus {corpus}: " if corpus else "", name)
            return reply(unavailable=Unavailable(f"{name} failed: {error!r}. See the logs folder."))
