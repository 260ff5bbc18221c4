"""Result tables and explained terms as HTML that needs no JavaScript."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup
from pandas.api.types import is_string_dtype

from flarebook.io.export.number_text import in_powers
from flarebook.learn.methods import FAMILIES, METHODS
from flarebook.learn.splits import PROTOCOLS
from flarebook.site.colours import colour_of
from flarebook.site.findings import digits_to_show
from flarebook.site.glossary import describe, target_label
from flarebook.site.templating import as_text
from flarebook.stellar.columns import VARIANTS

_NAMED: dict[str, Mapping[str, Any]] = {
    **dict.fromkeys(("method", "against", "best", "second"), METHODS),
    "family": FAMILIES,
    "protocol": PROTOCOLS,
    "variant": VARIANTS,
}
_LARGEST_WRITTEN_OUT = 1e9
# A number is shown to three decimals. Below this size it is a physical quantity, such as a flux,
# and is shown with a power of ten.
_SMALLEST_AS_ZERO = 1e-7
_COLUMNS_ON_A_PHONE = 4
_LONGEST_NAME = 40
_ROWS_WITHOUT_SCROLLING = 35
_SPREADS = ("low", "high", "std")
_FORMATS = {"p_value": ".2g", "radius": "g"}


def term(name: str, text: str | None = None) -> Markup:
    """HTML for a declared name: its label, or `text`, with its meaning as a tooltip."""
    declared = describe(name)
    if declared is None:
        return as_text(text or name)
    return _explained(text or declared.label, declared.meaning)


def number(value: Any, *, percent: bool = False) -> str:
    if pd.isna(value):
        return "–"
    if percent:
        return _percentage(value)
    if isinstance(value, int | np.integer) or 1000 <= abs(value) < _LARGEST_WRITTEN_OUT:
        text = f"{value:,.0f}"
    elif abs(value) >= 10 or 0 < abs(value) < _SMALLEST_AS_ZERO:
        text = in_powers(f"{value:#.3g}".removesuffix("."))
    else:
        text = f"{value:z.3f}"
    return text.replace("-", "−")


def _percentage(share: float) -> str:
    """A share in percent. Only exactly 0 and exactly 1 are shown as 0.0% and 100.0%."""
    text = f"{share:z.1%}".replace("-", "−")
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < share < 1 else text


def table(
    rows: pd.DataFrame,
    caption: str,
    /,
    percent: Collection[str] = (),
    phone: Collection[str] = (),
    **heads: str,
) -> Markup:
    """The columns named in `heads`, each with its interval or deviation if `rows` has one.

    A phone shows those named in `phone`, and the rest on request. By default they are the names
    and the first score that has an interval, or else the first few.
    """
    is_number = {name: rows[name].dtype.kind in "iuf" for name in heads}
    phone = phone or _essential(rows, heads)
    classes = {
        name: " ".join(["fb-number"] * is_number[name] + ["fb-extra"] * (name not in phone))
        for name in heads
    }
    styled = {name: f' class="{names}"' if names else "" for name, names in classes.items()}
    head = "".join(
        f'<th scope="col" data-name="{as_text(name)}"{styled[name]}>{as_text(text)}</th>'
        for name, text in heads.items()
    )

    def cell(row: dict[str, Any], name: str) -> str:
        if not is_number[name]:
            return f"<td{styled[name]}>{_text(row[name], name)}</td>"
        text = _number_text(row, name, name in percent)
        return f"<td{styled[name]}{_plain_values(row, name)}>{text}</td>"

    body = "".join(
        f"<tr>{''.join(cell(row, name) for name in heads)}</tr>" for row in rows.to_dict("records")
    )
    is_long = len(rows) > _ROWS_WITHOUT_SCROLLING
    return Markup(
        f'<div class="fb-scroll{is_long * " fb-long"}" tabindex="0"><table class="fb-table">'
        f"<caption><span>{as_text(caption)}</span></caption><thead><tr>{head}</tr></thead>"
        f"<tbody data-search-exclude>{body}</tbody></table></div>"
    )


def _essential(rows: pd.DataFrame, heads: Collection[str]) -> Collection[str]:
    """The columns that a phone shows by default."""
    shown = [name for name in heads if name != "family"]
    names = [name for name in shown if is_string_dtype(rows[name])]
    scores = [name for name in shown if f"{name}_low" in rows]
    if scores:
        return ["rank", *names[:2], scores[0]]
    if len(shown) < _COLUMNS_ON_A_PHONE:
        return shown
    sentences = [name for name in names[1:] if rows[name].str.len().mean() > _LONGEST_NAME]
    return [name for name in shown if name not in sentences][:_COLUMNS_ON_A_PHONE]


def _plain_values(row: dict[str, Any], name: str) -> str:
    """The `data-` attributes with the unformatted numbers, which a script sorts and saves."""
    values = {"value": row[name]} | {key: row.get(f"{name}_{key}", np.nan) for key in _SPREADS}
    return "".join(
        f' data-{key}="{value if float(value).is_integer() else format(value, ".7g")}"'
        for key, value in values.items()
        if pd.notna(value)
    )


def _number_text(row: dict[str, Any], name: str, percent: bool) -> str:
    value = row[name]
    if pd.isna(value):
        return "–"
    shown = partial(_escaped_number, percent=percent)
    text = format(value, _FORMATS[name]) if name in _FORMATS else shown(value)
    if name == "threshold" and not percent:
        text = np.format_float_positional(value, 3, fractional=False, trim="-").ljust(2, ".")
        text = text.ljust(4, "0")
    low, high, deviation = (row.get(f"{name}_{key}", np.nan) for key in _SPREADS)
    if pd.notna(low):
        return f"{text} <small>({as_text(interval_text(low, high, percent=percent))})</small>"
    if pd.notna(deviation):
        return f"{text} <small>± {shown(deviation)}</small>"
    return text


def interval_text(low: float, high: float, *, percent: bool = False) -> str:
    """An interval as text. An end near zero gets more decimals, so that its sign can be seen."""
    scale, least, unit = (100, 1, "%") if percent else (1, 3, "")
    digits = digits_to_show(scale * low, scale * high, least)
    if digits == least:
        return " to ".join(number(end, percent=percent) for end in (low, high))
    return " to ".join(f"{scale * end:.{digits}f}{unit}" for end in (low, high)).replace("-", "−")


def _escaped_number(value: Any, *, percent: bool) -> str:
    return str(as_text(number(value, percent=percent)))


def _text(value: Any, name: str) -> str:
    if pd.isna(value):
        text = "–"
    elif isinstance(value, bool):
        text = "yes" if value else "no"
    elif value in _NAMED.get(name, ()):
        text = _named(_NAMED[name][value])
    elif name in ("feature", "predictor"):
        text = term(value)
    else:
        text = as_text(target_label(value) if name == "target" else value)
    return text


def _named(declared: Any) -> str:
    meaning = getattr(declared, "meaning", "")
    swatch = f'<span class="fb-swatch" style="background:{colour_of(declared.name)}"></span>'
    swatch *= declared not in PROTOCOLS.values()
    # Unlike a term, the name has no `tabindex`. The Tab key would otherwise stop at each of a
    # hundred rows.
    hint = f' title="{as_text(meaning)}"' if meaning else ""
    return f'<span class="fb-name"{hint}>{swatch}{as_text(declared.label)}</span>'


def _explained(text: str, meaning: str) -> Markup:
    opening = f'<abbr class="fb-term" tabindex="0" title="{as_text(meaning)}">'
    return Markup(f"{opening}{as_text(text)}</abbr>")
