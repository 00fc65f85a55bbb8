"""Options that several statistics' commands share, so that each is spelt and explained once."""

import click

column_option = click.option("--column", required=True, metavar="NAME", help="The column to read.")
bounds_option = click.option(
    "--bounds",
    type=(float, float),
    metavar="LO HI",
    help="The plausible range, chosen without looking at the data. Values beyond it are clamped.",
)
step_option = click.option(
    "--step", type=float, metavar="S", help="Values, and so results, lie on LO + k * S."
)
confidence_option = click.option(
    "--confidence", type=float, metavar="P", help="The level of the intervals, such as 0.95."
)
fill_option = click.option(
    "--fill",
    type=float,
    metavar="VALUE",
    help="What a missing value becomes under --neighbours replace.  [default: LO]",
)
