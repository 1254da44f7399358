"""What Vortex's processes share: the Thrift interface, the key format and the data folder."""
