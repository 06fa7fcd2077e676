import os

import pytest


@pytest.fixture(scope="session")
def engine_url():
    return os.environ["ES_CMRM_TEST_URL"]
