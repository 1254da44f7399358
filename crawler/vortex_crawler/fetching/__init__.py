"""From a URL to the bytes that a server sends."""
