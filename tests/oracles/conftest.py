import pytest

from backends import backend, gpu_problem  # noqa: F401
from frames import MEDIA


@pytest.fixture(scope="session")
def clip():
    """The start of a launch line that decodes a bundled clip."""
    return f'filesrc location="{MEDIA}/street.mp4" ! decodebin'
