"""`python -m vortex_cli` is `vortex`."""

from vortex_cli.main import main

main()
