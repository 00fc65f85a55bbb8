from pathlib import Path

import pytest

from reticent.core.errors import ReticentError
from reticent.tables.sources import Source, split_url


def test_a_path_is_relative_to_its_folder_and_the_engine_is_inferred():
    source = Source.from_dict({"path": "a.csv", "dialect": {"separator": ";"}}, Path("/data"))
    assert (source.path, source.engine) == (Path("/data/a.csv"), None)
    assert source.settings()["dialect"] == {"separator": ";"}
    assert Source(path="a.duckdb", table="t").engine == "duckdb"
    assert Source(url="postgresql://localhost/db", table="t").engine == "postgres"
    assert Source(url="local[1]", table="t").engine == "spark"


@pytest.mark.parametrize(
    ("url", "shown", "password"),
    [
        ("postgresql://u:s3cret@h:1/d", "postgresql://u@h:1/d", "s3cret"),
        ("postgresql://u:s3cret%40@h/d", "postgresql://u@h/d", "s3cret@"),
        ("postgresql://u:a@s3cret/?#@h/d", "postgresql://u@h/d", "a@s3cret/?#"),
        ("postgresql://u@x:s3cret@h/d", "postgresql://u@x@h/d", "s3cret"),
        (
            "postgresql://h/d?password=s3cret&sslmode=require",
            "postgresql://h/d?sslmode=require",
            "s3cret",
        ),
        ("postgresql://h:1/d?user=a@b&password=s3cret", "postgresql://h:1/d?user=a@b", "s3cret"),
        ("sc://h:1/;token=s3cret", "sc://h:1/", None),
    ],
)
def test_no_secret_is_shown(url, shown, password):
    source = Source(url=url, table="t")
    assert source.settings()["url"] == shown
    assert "s3cret" not in repr(source)
    assert split_url(url)[1].get("password") == password


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "say where the data is"),
        ({"pth": "a"}, "did you mean 'path'"),
        ({"path": 3}, "must be text"),
        ({"path": "postgresql://u:s3cret@h/d"}, "give a server as url"),
        ({"path": "a", "engine": "duck"}, "did you mean 'duckdb'"),
        ({"path": "a", "table": "t"}, "say where the data is"),
        ({"url": "postgresql://h/d"}, "a url and a table"),
        ({"url": "mysql://u:s3cret@h/d", "table": "t"}, "must look like postgresql://"),
        ({"engine": "spark"}, "either a table or"),
        ({"engine": "spark", "table": "t", "dialect": {"skip": 1}}, "describes a file"),
    ],
)
def test_mistakes_are_named(settings, cause):
    with pytest.raises(ReticentError, match=cause) as raised:
        Source.from_dict(settings, Path())
    assert "s3cret" not in str(raised.value)
