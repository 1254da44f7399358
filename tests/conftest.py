from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The folder of public test files, which lies beside the project."""
    if not (SHARED / "public").is_dir():
        pytest.skip("../shared is absent")
    return SHARED
