import json

import polars as pl
import pytest

import reticent as rt

CASES = [
    ("count", "meddol", "--confidence 0.9", {"confidence": 0.9}),
    ("proportion", "binexp", "--fill yes", {"fill": True}),
    (
        "mean",
        "xage",
        "--bounds 0 90 --neighbours replace",
        {"bounds": (0, 90), "neighbours": "replace"},
    ),
    ("sum", "mdvis", "--bounds 0 30 --step 1", {"bounds": (0, 30), "step": 1}),
    ("histogram", "xage", "--bounds 0 70 --bins 7", {"bounds": (0, 70), "bins": 7}),
    ("histogram", "xage", "--edges 0,18,65 --fill 20", {"edges": [0, 18, 65], "fill": 20}),
    ("histogram", "site", "--categories 1,2,9", {"categories": [1, 2, 9]}),
    ("density", "meddol", "--bounds 0 1e5", {"bounds": (0, 1e5)}),
    (
        "density",
        "xage",
        "--bounds 0 70 --method fourier --size 9",
        {"bounds": (0, 70), "method": "fourier", "size": 9},
    ),
]


@pytest.fixture
def run(cli, examples):
    def command(name, words):
        return cli(name, examples / "randhie_people.csv", "--rho", 0.5, *words.split())

    return command


@pytest.mark.parametrize(("name", "column", "words", "settings"), CASES)
def test_the_command_gives_what_the_library_gives(run, examples, name, column, words, settings):
    printed = json.loads(run(name, f"--column {column} {words} --seed 3 --json").stdout)
    values = pl.read_csv(examples / "randhie_people.csv", infer_schema_length=None)[column]
    expected = getattr(rt, name)(values, rho=0.5, seed=3, **settings).to_dict()
    assert printed | {"guarantee": None} == expected | {"guarantee": None}


def test_count_needs_no_column(run):
    assert json.loads(run("count", "--json").stdout)["value"] == pytest.approx(5912, abs=10)


def test_a_density_is_printed_and_drawn(run, tmp_path):
    outcome = run("density", f"--column mdvis --bounds 0 99 --step 1 --plot {tmp_path}/d.svg")
    assert "50% quantile" in outcome.stdout
    assert (tmp_path / "d.svg").stat().st_size


@pytest.mark.parametrize(
    ("name", "words", "message"),
    [
        ("mean", "--column xage", "bounds are required"),
        ("sum", "--column xage", "bounds are required"),
        ("density", "--column xage", "bounds are required"),
        ("density", "--column xage --bounds 0 9 --method spline --size 99999", "at most 4,097"),
        ("histogram", "--column xage", "exactly one of"),
        ("histogram", "--column xage --edges 0,ten", "'ten' is not one"),
        ("proportion", "--column femal", "did you mean 'female'"),
    ],
)
def test_a_mistake_is_one_line(run, name, words, message):
    outcome = run(name, words)
    assert (outcome.exit_code, outcome.stdout) == (2, "")
    assert message in outcome.stderr.splitlines()[-1]
