"""How a body or a main text is compressed in the file."""

import zlib

from vortex_idl.domain.documents import zstd

# What `unpack` raises for damaged bytes.
DAMAGE = (zlib.error, zstd.ZstdError, UnicodeError)

_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
# To set up a compressor takes as long as to compress a short text. Threads may share this one.
_compressor = zstd.ZstdCompressor(
    options={
        zstd.CompressionParameter.compression_level: 1,
        zstd.CompressionParameter.checksum_flag: 1,
    }
)


def pack(text: str) -> bytes:
    return _compressor.compress(text.encode(), _compressor.FLUSH_FRAME)


def unpack(packed: bytes) -> str:
    return unpack_utf8(packed).decode()


def unpack_utf8(packed: bytes) -> bytes:
    """Format 1 used zlib, which is three times as slow. An upgrade leaves those texts alone."""
    if not packed.startswith(_ZSTD_MAGIC):
        return zlib.decompress(packed)
    # `zstd.decompress` takes longer, since it allows for several frames.
    decompressor = zstd.ZstdDecompressor()
    text = decompressor.decompress(packed)
    if not decompressor.eof or decompressor.unused_data:
        raise zstd.ZstdError("The text is not one whole frame.")
    return text
