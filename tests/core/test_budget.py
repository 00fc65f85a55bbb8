from fractions import Fraction

import pytest

from reticent.core.budget import Budget, check_budget


def test_budgets_are_the_decimals_that_were_written():
    assert 3 * check_budget(0.1, None).amount == check_budget(0.3, None).amount


def test_group_privacy():
    assert Budget("epsilon", Fraction(1)).per_record(3).amount == Fraction(1, 3)
    assert Budget("rho", Fraction(1)).per_record(3).amount == Fraction(1, 9)


@pytest.mark.parametrize(
    ("epsilon", "rho", "error", "message"),
    [
        (None, None, ValueError, "give a privacy budget"),
        (1, 1, ValueError, "only one"),
        (0, None, ValueError, "above 0"),
        (None, -1, ValueError, "rho must be above 0"),
        (float("nan"), None, ValueError, "finite"),
        (1e13, None, ValueError, "between"),
        ("1", None, TypeError, "number"),
        (True, None, TypeError, "number"),
    ],
)
def test_bad_budgets(epsilon, rho, error, message):
    with pytest.raises(error, match=message):
        check_budget(epsilon, rho)
