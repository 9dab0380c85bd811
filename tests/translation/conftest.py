import pytest


@pytest.fixture(autouse=True)
def copies_count_as_translations(monkeypatch):
    """Many of these tests use a model that echoes its source."""
    monkeypatch.setattr("docmt.translation.contexts.is_copy", lambda *_: False)
