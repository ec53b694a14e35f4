import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

SHARED = Path(os.environ.get("BILINK_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def missing():
    """Skip for want of something, or fail where everything is required, as in CI."""
    return pytest.fail if os.environ.get("BILINK_REQUIRE_ALL") else pytest.skip


@pytest.fixture(scope="session")
def shared(missing):
    """The folder that holds the real `data/`."""
    if not (SHARED / "data").is_dir():
        missing("the real data are not here: set BILINK_SHARED to their folder")
    return SHARED
