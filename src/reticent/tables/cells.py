"""How one cell is read as a number, a flag, text or a key.

Every rule looks at one cell alone and never fails, so no cell can cause a refusal or change how
another is read. Each takes the column's dtype, and gives the same answer for a typed value as for
that value written as text. Polars is imported on first use: declared keys do not need it.
"""

from __future__ import annotations

import datetime as dt
import math
import re
import unicodedata
from decimal import Decimal
from numbers import Integral, Real
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import polars as pl

Kind = Literal["number", "flag", "text", "key"]

# Trimmed from every cell: Unicode white space, the zero-width space and the byte-order mark.
SPACES = (
    " \t\n\v\f\r\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u200b\u2028\u2029\u202f\u205f\u3000\ufeff"
)

# Spellings are compared in lower case. "na", "none" and "-" are real keys (Namibia, no insurance,
# a blood group), so they mean missing only where a number or a flag is expected.
MISSING_KEYS = ("", "?", "n/a", "nan", "null", "<na>", "#n/a", "#null!", "\\n")
_MISSING_SIGNS = (".", "..", "-", "--", "\u2013", "\u2014")
MISSING = (*MISSING_KEYS, *_MISSING_SIGNS, "na", "n.a.", "none", "nil", "missing")
TRUE = ("true", "t", "yes", "y", "ja", "oui", "si", "sí", "sim", "wahr", "vrai", "verdadero")
FALSE = ("false", "f", "no", "n", "nein", "nee", "non", "não", "falsch", "faux", "falso")

# Typographic forms of the characters in a number.
PLAIN_FORMS = {
    **{chr(0xFF10 + digit): str(digit) for digit in range(10)},
    **{"\uff0e": ".", "\uff0c": ",", "\uff05": "%", "\u2212": "-", "\u2019": "'"},
    **dict.fromkeys("\xa0\u2009\u202f", " "),
}

_CURRENCIES = ("a$", "c$", "r$", "us$", *"$€£¥₹₩₽₺₪¢", "kr", "zł", "kč")
_CURRENCIES += ("usd", "eur", "gbp", "chf", "jpy", "cad", "aud")
_CURRENCY = "|".join(_CURRENCIES).replace("$", "[$]")
_SPACE_RUN = f"[{SPACES}]+"
WHOLE_WITH_ZEROS = r"^(-?(?:0|[1-9][0-9]*))\.0+$"
WHOLE_WITH_MARKS = "^-?[1-9][0-9]{0,2}(?:[, '][0-9]{3})+(?:[.]0+)?$"
_LARGEST_WHOLE_KEY = 2.0**63


def number_pattern(decimal: str = ".") -> str:
    """A number as people write it, in lower case and plain forms, with marks and signs around it.

    Thousands marks must stand in their proper places, so `1,5` is no number under a decimal point.
    """
    marks = "[, ']" if decimal == "." else "[. ']"
    grouped = f"[1-9][0-9]{{0,2}}(?:{marks}[0-9]{{2,3}})*{marks}[0-9]{{3}}"
    digits = f"(?:(?:{grouped}|[0-9]+)(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:e[-+]?[0-9]+)?"
    before, after = f"(?:(?:{_CURRENCY}) *)?", f"(?: *(?:{_CURRENCY}|%))?"
    signed = f"(?:[-+]?{before}|{before}[-+]){digits}{after}"
    bracketed = f"{before}[(]{before}{digits}{after}[)]{after}"
    return f"^(?:{signed}|{bracketed})$"


def as_kind(kind: Kind, cell: pl.Expr, dtype: pl.DataType, *, decimal: str = ".") -> pl.Expr:
    """The cell under the rule for `kind`."""
    if kind == "text":
        return as_text(cell, dtype)
    rule = {"number": as_number, "flag": as_flag, "key": as_key}[kind]
    return rule(cell, dtype, decimal=decimal)


def as_number(cell: pl.Expr, dtype: pl.DataType, *, decimal: str = ".") -> pl.Expr:
    """Float64, null where missing, NaN or not a number. Infinities stay; true is 1 and false 0.

    Currency and percent signs are dropped (`12%` is 12), and `(5)` is -5, as in accounts.
    """
    import polars as pl

    if dtype.is_integer() or dtype == pl.Boolean:
        return cell.cast(pl.Float64)
    if dtype.is_float():
        return cell.cast(pl.Float64).fill_nan(None)
    decimal = "." if dtype.is_decimal() else decimal
    text = _as_string(cell, dtype)
    bare = text
    if decimal == ",":  # a point must now fail the cast
        bare = text.str.replace(".", "?", literal=True).str.replace(",", ".", literal=True)
    plain = bare.cast(pl.Float64, strict=False)
    # Masking the cells already read leaves the slow rule next to nothing to do.
    written = _written_number(pl.when(plain.is_null()).then(text), decimal)
    return pl.coalesce(plain, written).replace(math.nan, None)


def _written_number(text: pl.Expr, decimal: str) -> pl.Expr:
    import polars as pl

    tidy = text.str.strip_chars(SPACES).str.replace_many(PLAIN_FORMS).str.to_lowercase()
    is_number = tidy.str.contains(f"{number_pattern(decimal)}|^(?:true|false|[-+]?inf(?:inity)?)$")
    dropped = (*_CURRENCIES, " ", "'", "%", ")", "," if decimal == "." else ".")
    changes = {"(": "-", decimal: ".", "true": "1", "false": "0"} | dict.fromkeys(dropped, "")
    return pl.when(is_number).then(tidy).str.replace_many(changes).cast(pl.Float64, strict=False)


def as_flag(cell: pl.Expr, dtype: pl.DataType, *, decimal: str = ".") -> pl.Expr:
    """Boolean: the numbers 1 and 0, or a spelling in TRUE or FALSE. Anything else is null."""
    import polars as pl

    if dtype == pl.Boolean:
        return cell
    number = as_number(cell, dtype, decimal=decimal)
    flag = number.replace_strict({0.0: False, 1.0: True}, default=None, return_dtype=pl.Boolean)
    if dtype.is_numeric():
        return flag
    word = as_text(cell, dtype).str.to_lowercase()
    words = dict.fromkeys(TRUE, True) | dict.fromkeys(FALSE, False)
    return pl.coalesce(flag, word.replace_strict(words, default=None, return_dtype=pl.Boolean))


def as_text(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """String without the spaces around it, null where nothing is left."""
    return _as_string(cell, dtype).str.strip_chars(SPACES).replace("", None)


def as_key(cell: pl.Expr, dtype: pl.DataType, *, decimal: str = ".") -> pl.Expr:
    """String in which letter case, spacing, and a whole number's `.0` or marks do not matter.

    Leading zeros stay, so `007` and `7` differ. A spelling in MISSING_KEYS is null.
    """
    import polars as pl

    text = _as_string(cell, dtype)
    if dtype.is_integer() or dtype == pl.Boolean:
        return text
    if dtype.is_numeric():
        return text.replace("NaN", None)
    # Most keys are normal already; masking them spares the slow steps.
    odd: pl.Expr = pl.when(~text.str.contains("^[-0-9a-z_]+$")).then(text)
    odd = odd.str.strip_chars(SPACES).str.replace_all(_SPACE_RUN, " ")
    odd = odd.str.to_lowercase().str.normalize("NFC")
    if decimal == ",":
        is_number = odd.str.contains("^-?(?:[0-9]+|[1-9][0-9]{0,2}(?:[. '][0-9]{3})+)(?:,[0-9]+)?$")
        changes = {",": ".", ".": "", " ": "", "'": ""}
        odd = pl.coalesce(pl.when(is_number).then(odd).str.replace_many(changes), odd)
    grouped = pl.when(odd.str.contains(WHOLE_WITH_MARKS)).then(odd)
    odd = pl.coalesce(grouped.str.replace_all("[, ']", ""), odd)
    odd = odd.str.replace(WHOLE_WITH_ZEROS, "${1}")
    return pl.coalesce(odd, text).replace(list(MISSING_KEYS), None)


def is_missing(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Whether a cell says that it has no value, as opposed to holding one that cannot be read."""
    return as_text(cell, dtype).str.to_lowercase().is_in(MISSING).fill_null(True)


def _as_string(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """A typed value as people write it. Lists, bytes and objects have no such form: null."""
    import polars as pl

    if dtype.is_float():
        wide = cell.cast(pl.Float64)
        is_whole = (wide == wide.floor()) & (wide.abs() < _LARGEST_WHOLE_KEY)
        whole = pl.when(is_whole).then(wide).cast(pl.Int64, strict=False).cast(pl.String)
        return whole.fill_null(pl.when(~is_whole).then(cell).cast(pl.String))
    if dtype.is_decimal():
        return cell.cast(pl.String).str.replace(r"\.0*$|(\.[0-9]*[1-9])0+$", "${1}")
    if dtype == pl.Datetime:
        # Beyond these years a date has no text.
        known = pl.when(cell.dt.year().is_between(1, 9999)).then(cell)
        return known.dt.to_string("%Y-%m-%d %H:%M:%S%.f").str.strip_suffix(" 00:00:00")
    if dtype == pl.Date:
        return pl.when(cell.dt.year().is_between(1, 9999)).then(cell).cast(pl.String)
    if dtype.is_nested() or dtype in (pl.Binary, pl.Object, pl.Duration):
        return pl.when(cell.is_null()).then(pl.lit(None, pl.String))
    return cell.cast(pl.String)


def normalise_key(value: object) -> str | None:
    """What `as_key` makes of a cell that holds `value`; None if such a cell is missing."""
    if value is None:
        return None
    text = re.sub(_SPACE_RUN, " ", _written(value).strip(SPACES))
    text = unicodedata.normalize("NFC", text.lower())
    if re.match(WHOLE_WITH_MARKS, text):
        text = re.sub("[, ']", "", text)
    text = re.sub(WHOLE_WITH_ZEROS, r"\1", text)
    return None if text in MISSING_KEYS else text


def _written(value: object) -> str:
    """The plain-Python twin of `_as_string`."""
    if isinstance(value, Decimal):
        return re.sub(r"\.0*$|(\.[0-9]*[1-9])0+$", r"\1", f"{value if value else 0:f}")
    if isinstance(value, dt.datetime):
        digits = "milliseconds" if value.microsecond % 1000 == 0 else "microseconds"
        text = value.replace(tzinfo=None).isoformat(" ", digits if value.microsecond else "seconds")
        return text.removesuffix(" 00:00:00")
    if isinstance(value, Real) and not isinstance(value, Integral):
        number = float(value)
        if number.is_integer() and abs(number) < _LARGEST_WHOLE_KEY:
            return str(int(number))
        if 1e-5 <= abs(number) < 1e-4:  # Polars turns to exponents a decade later than Python
            return f"{Decimal(str(value)):f}"
        return str(value).replace("e-0", "e-")
    return str(value)
