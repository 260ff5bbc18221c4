import pytest

from fake_services import serving


@pytest.fixture(autouse=True)
def services():
    with serving() as server:
        yield server
