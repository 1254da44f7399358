"""Decompression that stops at a limit."""

import zlib

import brotli

from vortex_crawler.fault import Fault, too_large

GZIP = b"\x1f\x8b"
MAX_CODINGS = 3
MAX_MEMBERS = 100


def unpack(data: bytes, codings: tuple[str, ...], limit: int, partial: bool = False) -> bytes:
    """Undo `codings`, then the gzip of a `.gz` file. A result over `limit` has been cut short.

    With `partial`, `data` is only the start of a body. Unknown codings, such as the `UTF-8`
    that some servers send, are ignored.
    """
    if len(codings) > MAX_CODINGS:
        raise Fault("unreadable", f"it is compressed {len(codings)} times over")
    cut = False
    for coding in (*reversed(codings), "file"):
        if not data:
            break
        try:
            if coding in ("gzip", "x-gzip") or (coding == "file" and data.startswith(GZIP)):
                data, whole = _gunzip(data, limit)
            elif coding == "deflate":
                data, whole = _inflate(data, limit)
            elif coding == "br":
                decoder = brotli.Decompressor()
                data = decoder.process(data, output_buffer_limit=limit + 1)
                whole = decoder.is_finished()
            else:
                continue
        except (zlib.error, brotli.error) as error:
            raise Fault("unreadable", "its compressed data is corrupt") from error
        if cut and len(data) <= limit and not partial:
            raise too_large(limit)
        cut = cut or len(data) > limit
        if not (whole or cut or partial):
            raise Fault("unreadable", "its compressed data ends too soon")
    return data


def _gunzip(data: bytes, limit: int) -> tuple[bytes, bool]:
    result = b""
    for _ in range(MAX_MEMBERS):
        decoder = zlib.decompressobj(zlib.MAX_WBITS | 16)
        result += decoder.decompress(data, limit + 1 - len(result))
        data = decoder.unused_data
        # Anything but another member is trailing rubbish, which browsers ignore.
        if len(result) > limit or not data.startswith(GZIP):
            return result, decoder.eof
    return result, False


def _inflate(data: bytes, limit: int) -> tuple[bytes, bool]:
    # The standard asks for a zlib header, and many servers leave it out.
    has_header = data[0] & 0x0F == 8 and int.from_bytes(data[:2], "big") % 31 == 0
    decoder = zlib.decompressobj(zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS)
    return decoder.decompress(data, limit + 1), decoder.eof
