import os

import pytest
from hypothesis import HealthCheck, settings

from benchmarks.setting import DATA

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

pytest_plugins = ["tests.support.engines", "tests.support.photos"]


@pytest.fixture(scope="session")
def data():
    """The folder of real photos and labels, which is not ours to redistribute."""
    if not DATA.is_dir():
        pytest.skip("set ES_CMRM_DATA to the folder of benchmark photos")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def scratch_home(tmp_path_factory):
    """No test may touch the developer's own home or cluster. Tests share its feature cache."""
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("ES_CMRM_")]:
            if not name.startswith(("ES_CMRM_TEST_", "ES_CMRM_WEIGHTS")):
                patch.delenv(name)
        patch.setenv("ES_CMRM_HOME", str(folder))
        yield folder
