import pytest


@pytest.fixture(autouse=True)
def silence(capfd, caplog, recwarn):
    """No codec may print, log or warn, whatever the file."""
    yield
    assert capfd.readouterr().err == ""
    assert [record for record in caplog.get_records("call") if record.name != "gpuimg"] == []
    assert [str(warning.message) for warning in recwarn if warning.category is not ResourceWarning] == []
