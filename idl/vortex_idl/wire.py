"""Thrift's binary encoding, for the dataclasses that `codegen` writes."""

import dataclasses
from collections.abc import Callable
from functools import cache, partial
from io import BytesIO
from itertools import chain
from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, TypeVar

from thriftpy2.protocol.cybin import TCyBinaryProtocol
from thriftpy2.transport.buffered import TCyBufferedTransport

Spec = dict[int, tuple[Any, ...]]
T = TypeVar("T")

STRUCT, MAP, LIST = 12, 13, 15


class Struct:
    """Base of the generated structs, which are dataclasses.

    A dataclass would compile these two methods for each of a hundred structs, at the start of every
    command. Written once here, they do the same.
    """

    thrift_spec: ClassVar[Spec]

    def __eq__(self, other: object) -> bool:
        if type(other) is not type(self):
            return NotImplemented
        kind: Any = type(self)
        values = _values_getter(kind)
        return self is other or bool(values(self) == values(other))

    def __repr__(self) -> str:
        shown = (f"{name}={getattr(self, name)!r}" for name in _field_names(self))
        return f"{type(self).__qualname__}({', '.join(shown)})"


def _field_names(struct: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(struct)]


@cache
def _values_getter(kind: type[Any]) -> Callable[[Any], Any]:
    return attrgetter(*_field_names(kind))


class VortexError(Exception):
    """Base of the errors that Vortex raises. The message is one line, fit for a user."""

    thrift_spec: ClassVar[Spec]

    def __init__(self, message: str = "") -> None:
        super().__init__(message)
        self.message = message

    def __str__(self) -> str:
        return self.message


class Method(NamedTuple):
    arguments: Spec
    defaults: dict[str, Any]
    result: Spec


class Fields:
    """A call's arguments or its result: a struct with no class of its own."""

    def __init__(self, spec: Spec, values: dict[str, Any]) -> None:
        self.__dict__.update(values)
        self.thrift_spec = spec


@cache
def blank(cls: type[Any]) -> Callable[[], Any]:
    """The decoder builds a struct with no arguments, which its required fields would refuse."""
    fields = dataclasses.fields(cls)
    factories = [(f.name, f.default_factory) for f in fields if callable(f.default_factory)]

    def build() -> Any:
        value = object.__new__(cls)
        for name, factory in factories:
            setattr(value, name, factory())
        return value

    return build if factories else partial(object.__new__, cls)


def missing_field(value: Any) -> str | None:
    """Name a required field that is unset anywhere in a struct. thriftpy2 does not check."""
    return _missing([value])


def _missing(values: list[Any]) -> str | None:
    """Structs of one kind, a field at a time: most fields need no look."""
    for kind, name, *inner, required in values[0].thrift_spec.values() if values else ():
        many = kind == LIST and isinstance(inner[0], tuple) and inner[0][0] == STRUCT
        nested = many or kind == STRUCT
        if not (required or nested):
            continue
        fields = [field for value in values if (field := getattr(value, name, None)) is not None]
        if required and len(fields) < len(values):
            return str(name)
        if nested and (found := _missing(list(chain.from_iterable(fields)) if many else fields)):
            return f"{name}.{found}"
    return None


def encode(name: str, kind: int, sequence: int, body: Any) -> bytes:
    buffer = BytesIO()
    transport = TCyBufferedTransport(buffer)
    protocol = TCyBinaryProtocol(transport)
    protocol.write_message_begin(name, kind, sequence)
    protocol.write_struct(body)
    transport.flush()
    return buffer.getvalue()


class Message:
    """A received frame: its header at once, its body when the caller knows the type."""

    def __init__(self, frame: bytes) -> None:
        # TCyMemoryBuffer would read uninitialised memory past the end of a truncated frame.
        transport = TCyBufferedTransport(BytesIO(frame))
        self._protocol = TCyBinaryProtocol(transport, strict_decode=True)
        header: tuple[str, int, int] = self._protocol.read_message_begin()
        self.name, self.kind, self.sequence = header

    def read(self, body: T) -> T:
        self._protocol.read_struct(body)
        return body
