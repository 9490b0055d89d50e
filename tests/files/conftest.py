import pytest

from classifier.files import Choices, Source, read


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return Source(name, path)

    return save


@pytest.fixture
def rows_in(save):
    return lambda name, content, **choices: list(read(save(name, content), Choices(**choices)))
