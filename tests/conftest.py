import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")
# A shell's background job ignores SIGINT, and so would the processes to which tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    if not os.environ.get("REPLICATION_MIRROR"):
        for item in items:
            if item.get_closest_marker("mirror"):
                item.add_marker(pytest.mark.skip(reason="REPLICATION_MIRROR is not set"))


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]
