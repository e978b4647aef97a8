import pytest

#: These are about Python code, and hidden from users.
HIDDEN = (DeprecationWarning, PendingDeprecationWarning, ResourceWarning)


@pytest.fixture(autouse=True)
def silence(capfd, caplog, recwarn):
    """No codec may print, log or warn, whatever the file."""
    yield
    assert capfd.readouterr().err == ""
    assert [record for record in caplog.get_records("call") if record.name != "gpuimg"] == []
    assert [str(warning.message) for warning in recwarn if not issubclass(warning.category, HIDDEN)] == []
