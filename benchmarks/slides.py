"""Redraw the results of Lalanne (2023) into docs/img/, and check their shapes.

Name parts to run only those: `python benchmarks/slides.py 11 42`.
"""

import sys

import slides_concentration
import slides_estimation
import slides_quantiles

PARTS = {
    "11": slides_estimation.two_regimes,
    "28": slides_estimation.density_rates,
    "34": slides_concentration.one_quantile,
    "35": slides_concentration.many_quantiles,
    "36": slides_concentration.joint_and_inverse_sensitivity,
    "39": slides_quantiles.winners,
    "40": slides_quantiles.error_against_levels,
    "42": slides_quantiles.atoms,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"no part {', '.join(sorted(unknown))}; choose from {', '.join(PARTS)}")
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
