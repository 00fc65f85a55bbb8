import json

import numpy as np
import polars as pl
import pytest

import reticent as rt


@pytest.fixture
def audit(cli, examples):
    def run(*flags, file=examples / "randhie_people.csv", secret="female"):
        return cli("audit", file, "--secret", secret, *flags)

    return run


@pytest.fixture
def table(tmp_path):
    def write(secret, values):
        path = tmp_path / "table.csv"
        path.write_text(
            "s,x\n" + "".join(f"{s},{x}\n" for s, x in zip(secret, values, strict=True))
        )
        return {"file": path, "secret": "s"}

    return write


def test_json_is_the_librarys_result(audit, examples):
    people = pl.read_csv(examples / "randhie_people.csv", infer_schema_length=None)
    run = audit("--column", "MDVIS", "--planned-noise", 2, "--json")
    assert rt.load(json.loads(run.stdout)) == rt.audit(
        people["female"], people["mdvis"], planned_noise=2
    )


def test_the_gate_sets_the_exit_status(audit):
    flags = "--column", "meddol", "--min-error", 0.4
    assert audit(*flags, "--round-to", 100).exit_code == 0
    failed = audit(*flags)
    assert failed.exit_code == 1
    assert "inconclusive" in failed.stdout
    assert "does not certify --min-error 0.4" in failed.stderr


def test_person_side_and_a_step_for_each_column(audit, examples, tmp_path):
    run = audit(
        *("--column", "xage", "--column", "mdvis", "--round-to", "20,5", "--side", "site"),
        *("--person", "zper", "--json", "--plot", tmp_path / "audit.png"),
        file=examples / "randhie_panel.csv",
    )
    found = json.loads(run.stdout)
    assert (found["n"], found["round_to"], found["side"]) == (5912, [20, 5], ["site"])
    assert (tmp_path / "audit.png").stat().st_size > 5000


def test_a_secret_that_is_a_number(audit):
    flags = "--column", "hlthg", "--secret-bounds", 0, 65, "--min-mmse"
    assert audit(*flags, 200, secret="xage").exit_code == 0
    assert audit(*flags, 400, secret="xage").exit_code == 1


def test_noise_already_added_with_the_papers_bound(audit, table):
    signs = np.tile([-1, 1], 500)
    noisy = table(signs, signs + np.random.default_rng(0).normal(size=1000))
    flags = (
        "--existing-noise",
        1,
        "--value-bounds",
        -1,
        1,
        "--barron-constant",
        1,
        "--support",
        -4,
        4,
    )
    run = audit("--column", "x", *flags, **noisy)
    assert "nobody guesses s from x" in run.stdout
    assert "Conditional bound" in run.stdout


@pytest.mark.parametrize(
    "pair",
    [
        ("wife", "husband"),
        ("1", "1.0"),
        ("<5", ">90"),
        (2**60, 2**60 + 1),
        ("1", ""),
        ("none", "?"),
        ("NA", ""),
    ],
)
def test_what_the_text_of_a_cell_gives_away_is_audited(audit, table, pair):
    run = audit("--column", "x", "--json", **table(["f", "m"] * 100, pair * 100))
    assert json.loads(run.stdout)["error"]["upper"] < 0.05


def test_na_among_numbers_is_a_missing_secret(audit, table):
    run = audit("--column", "x", "--json", **table(["0", "1", "NA", ""] * 20, [1] * 80))
    assert json.loads(run.stdout)["n"] == 40


@pytest.mark.parametrize(
    ("secret", "flags", "message"),
    [
        ("zper", [], "identifier"),
        ("femal", [], "did you mean 'female'"),
        ("female", ["--planned-noise", -1], "negative"),
        ("female", ["--planned-noise", "much"], "not a number"),
        ("female", ["--min-error", 30], "between 0 and 1"),
        ("female", ["--side", "mdvis"], "both --column and --side"),
        ("female", ["--person", "site"], "too few rows"),
        ("xage", ["--secret-bounds", 0, 65, "--min-error", 0.3], "no error rate"),
    ],
)
def test_a_mistake_is_one_line(audit, secret, flags, message):
    run = audit("--column", "mdvis", *flags, secret=secret)
    assert (run.exit_code, run.stdout, run.stderr.count("\n")) == (2, "", 1)
    assert message in run.stderr


def test_a_constant_secret_and_noise_on_words(audit, table):
    assert "constant" in audit("--column", "x", **table([1] * 20, range(20))).stderr
    words = table([0, 1] * 10, ["a", "b"] * 10)
    assert "--side" in audit("--column", "x", "--planned-noise", 1, **words).stderr


def test_top_coded_cells_are_not_one_blank_once_released(audit, table):
    flags = "--column", "x", "--existing-noise", 1, "--value-bounds", -5, 5
    run = audit(*flags, **table(["f", "m"] * 100, [0, 0, *["<-1", ">1"] * 99]))
    assert run.exit_code == 2
    assert "2 different cells that are not numbers" in run.stderr
    assert audit(*flags, **table(["f", "m"] * 100, [0, 1, "NA", "NA"] * 50)).exit_code == 0
