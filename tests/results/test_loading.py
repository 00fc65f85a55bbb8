import json

import pytest

import reticent as rt


@pytest.mark.parametrize("kind", ["quantiles", "median"])
def test_version_1_opens_whole(fixtures, kind):
    path = fixtures / f"{kind}-v1.json"
    assert json.loads(path.read_text()).items() <= rt.load(path).to_dict().items()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[1]", "no format_version"),
        ('{"format_version": 99}', "upgrade Reticent"),
        ('{"format_version": 1, "kind": "os.path"}', "unknown kind"),
        ('{"format_version": 1, "kind": "median", "value": "x"}', "damaged"),
    ],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "result.json").write_text(text)
    with pytest.raises(ValueError, match=message):
        rt.load(tmp_path / "result.json")


def test_every_public_name_exists():
    assert all(getattr(rt, name) for name in rt.__all__)
    with pytest.raises(AttributeError):
        _ = rt.quantile
