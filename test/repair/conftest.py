import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parent.parent / "audit"))


@pytest.fixture(scope="session")
def device():
    from device import Device

    with Device() as opened:
        yield opened
