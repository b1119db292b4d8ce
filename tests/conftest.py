import fcntl
import os

import pytest
from hypothesis import HealthCheck, settings

from simreel.model import load_model
from tests.helpers import FACTORY, ROOT, simreel

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def factory():
    return load_model(FACTORY)


@pytest.fixture(scope="session")
def showcase(tmp_path_factory):
    """The showcase, built once for all test processes, two folders below the root of its host."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base
    dist = shared / "host" / "some" / "path"
    with (shared / "showcase.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not dist.exists():
            simreel("build", ROOT / "site_src", "-o", dist)
    return dist
