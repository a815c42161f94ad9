import pytest


@pytest.fixture
def write(tmp_path):
    def write(text, name="sample.txt", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text.encode(encoding))
        return path

    return write
