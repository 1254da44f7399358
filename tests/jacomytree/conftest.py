import pytest

from tests.jacomytree.rig import Rig


@pytest.fixture
def rig(tmp_path):
    (tmp_path / "corpora").mkdir()
    rig = Rig(tmp_path / "corpora")
    yield rig
    rig.close()
