import pytest

from clawlive.proofs.pool import installed_code, sandbox_for
from tests.support.needs import need_bubblewrap


@pytest.fixture(scope="session")
def parts():
    """The code and the sandbox that a scenario is played with."""
    need_bubblewrap()
    return installed_code(), sandbox_for("bwrap", None)
