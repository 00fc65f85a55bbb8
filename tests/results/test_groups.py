import io

import polars as pl
import pytest
from matplotlib.figure import Figure

import reticent as rt

NUMBERS = {"column": "x", "bounds": [0, 9], "by": {"value": ["F", "$_{\x1b"], "x": [1, 2]}}


@pytest.fixture(scope="module")
def publication():
    statistics = [{"name": k, "kind": k} | NUMBERS for k in ("mean", "density", "histogram")]
    statistics.append({"name": "rows", "kind": "count"})
    frame = pl.DataFrame({"x": [1] * 100, "value": ["f"] * 100})
    return rt.publish({"budget": {"epsilon": 9}, "statistic": statistics}, data=frame, seed=0)


def test_results_are_found_by_name_and_key(publication):
    groups = publication["mean"]
    assert list(publication) == ["mean", "density", "histogram", "rows"]
    assert groups["F", 2] is groups["f", "2"] is groups.groups[1].result
    with pytest.raises(KeyError, match="did you mean 'F, 2'"):
        groups["F", 22]
    with pytest.raises(KeyError, match="did you mean 'mean'"):
        publication["means"]


def test_a_group_column_never_hides_a_tidy_one(publication):
    first = publication.rows()[0]
    assert (first["value_"], first["value"]) == ("F", publication["mean"]["F", 1].value)


def test_they_print_and_plot_with_labels_as_text(publication):
    for result in (publication, publication["mean"], publication["density"]):
        assert str(result).startswith("NOT PRIVATE")
        assert "\x1b" not in str(result)
        figure = Figure()
        assert "NOT PRIVATE" in result.plot(figure.add_subplot()).get_title("left")
        figure.savefig(io.BytesIO(), format="svg")
