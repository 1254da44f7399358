"""Core: URL normalisation, exceptions, creation rules and the scheduler."""
