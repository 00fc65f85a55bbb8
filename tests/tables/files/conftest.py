import pytest


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    """Write text or bytes to a file, whose name says nothing about its format."""
    path = tmp_path_factory.mktemp("saved") / "table"

    def write(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
