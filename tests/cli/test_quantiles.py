import json
import subprocess
import sys

import polars as pl
import pytest

import reticent as rt

MAIN_JOB = ("--column", "meddol", "--bounds", 0, 100000, "--epsilon", 1)


@pytest.fixture(scope="module")
def people(examples):
    return examples / "randhie_people.csv"


def test_the_main_job_prints_deciles(cli, people):
    ran = cli("quantiles", people, *MAIN_JOB)
    rows = dict(line.split() for line in ran.stdout.splitlines() if line.startswith("p"))
    assert list(rows) == [f"p{level}" for level in range(10, 100, 10)]
    assert 30 < float(rows["p50"]) < 45
    assert "Private at epsilon = 1" in ran.stdout


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_each_format_gives_what_the_library_does(cli, people, tmp_path, suffix):
    frame, path = pl.read_csv(people, infer_schema_length=None), tmp_path / f"people.{suffix}"
    if suffix == "parquet":
        frame.write_parquet(path)
    else:
        frame.write_csv(path, separator="," if suffix == "csv" else "\t")
    ran = cli("quantiles", path, *MAIN_JOB, "--probs", "0.9,0.5", "--seed", 1, "--json")
    expected = rt.quantiles(frame["meddol"], [0.9, 0.5], bounds=(0, 1e5), epsilon=1, seed=1)
    assert json.loads(ran.stdout)["values"] == expected.values.tolist()


def test_plot(cli, people, tmp_path):
    cli("quantiles", people, *MAIN_JOB, "--confidence", 0.9, "--plot", tmp_path / "q.png")
    assert (tmp_path / "q.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--column meddol", "budget"),
        ("--column meddol --epsilon 0", "above 0"),
        ("--column meddol --epsilon 1 --bounds 9 1", "not below"),
        ("--column meddol --epsilon 1 --bounds 0 inf", "finite"),
        ("--column meddol --epsilon 1 --probs 0.5,1.5", "between 0 and 1"),
        ("--column meddol --epsilon 1 --probs half", "not a list of numbers"),
        ("--column medol --epsilon 1", "'meddol'"),
        ("--column meddol --epsilon 1 --plot q.gif", ".png"),
        ("--column meddol --epsilon 1 --plot nowhere/q.png", "cannot write"),
    ],
)
def test_a_mistake_is_one_line(cli, people, arguments, message):
    ran = cli("quantiles", people, *arguments.split())
    assert (ran.exit_code, ran.stdout, len(ran.stderr.splitlines())) == (2, "", 1)
    assert message in ran.stderr


def test_an_unreadable_file_and_an_unknown_command(cli, tmp_path):
    assert cli("quantiles", tmp_path / "absent.csv", *MAIN_JOB).exit_code == 2
    assert "did you mean 'quantiles'" in cli("quantile").stderr


@pytest.mark.parametrize("rows", ["", "1,\n2,n/a\n", "1,7\n" * 50, "1,inf\n2,-inf\n"])
def test_odd_data_gives_a_normal_release(cli, tmp_path, rows):
    (tmp_path / "odd.csv").write_text("id,meddol\n" + rows)
    ran = cli("quantiles", tmp_path / "odd.csv", *MAIN_JOB, "--json")
    assert len(json.loads(ran.stdout)["values"]) == 9


def test_help_and_version_import_nothing_heavy():
    for flag, expected in (("--help", "quantiles"), ("--version", rt.__version__)):
        command = [sys.executable, "-X", "importtime", "-m", "reticent", flag]
        ran = subprocess.run(command, capture_output=True, text=True, check=True)
        assert expected in ran.stdout
        assert "numpy" not in ran.stderr
