import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def cache_directory(tmp_path_factory):
    """Give all tests, across xdist workers, one cache that is separate from the user's.

    It is temporary, unless `$DSE_TEST_CACHE_DIR` names a directory to keep between runs.
    """
    base = tmp_path_factory.getbasetemp()
    temporary = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    directory = Path(os.environ.get("DSE_TEST_CACHE_DIR", temporary))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DSE_CACHE_DIR", str(directory))
        yield directory


@pytest.fixture(scope="session", autouse=True)
def top_level_make():
    """Remove the variables of an enclosing `make test`, so that a bundle's `make` runs as in a shell."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS"):
            patch.delenv(name, raising=False)
        yield
