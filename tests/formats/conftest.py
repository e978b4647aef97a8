import pytest


@pytest.fixture(autouse=True)
def silence(capfd, caplog):
    """No codec may print or log, whatever the file."""
    yield
    assert capfd.readouterr().err == ""
    assert caplog.get_records("call") == []
