"""Options that several statistics' commands share, so that each is spelt and explained once."""

import click


def number_list(_: click.Context, __: click.Parameter, text: str | None) -> list[float] | None:
    """The callback of an option that takes numbers separated by commas."""
    if text is None:
        return None
    numbers = []
    for item in text.split(","):
        try:
            numbers.append(float(item))
        except ValueError:
            raise click.BadParameter(
                f"{text!r} is not a number, and not a list of numbers between commas: "
                f"{item.strip()!r} is not one"
            ) from None
    return numbers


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
probs_option = click.option(
    "--probs",
    callback=number_list,
    metavar="P,P,...",
    help="Levels between 0 and 1, such as 0.25,0.5,0.75.  [default: the deciles]",
)
