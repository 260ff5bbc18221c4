"""Result tables and explained terms as HTML that needs no JavaScript."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from flarebook.learn.methods import FAMILIES, METHODS
from flarebook.learn.splits import PROTOCOLS
from flarebook.site.colours import colour_of
from flarebook.site.glossary import describe, target_label
from flarebook.site.templating import as_text
from flarebook.stellar.columns import VARIANTS

_NAMED: dict[str, Mapping[str, Any]] = {
    **dict.fromkeys(("method", "best", "second"), METHODS),
    "family": FAMILIES,
    "protocol": PROTOCOLS,
    "variant": VARIANTS,
}
_FORMATS = {"threshold": ".2f", "p_value": ".2g", "radius": "g"}


def term(name: str, text: str | None = None) -> Markup:
    """A declared name, in its plain words unless `text` is given, that explains itself."""
    declared = describe(name)
    if declared is None:
        return as_text(text or name)
    return _explained(text or declared.label, declared.meaning)


def number(value: Any, *, percent: bool = False) -> str:
    if pd.isna(value):
        return "–"
    if percent:
        return f"{value:.1%}"
    if isinstance(value, int | np.integer) or abs(value) >= 1000:
        return f"{value:,.0f}"
    return _fixed(value) if abs(value) < 10 else f"{value:.3g}"


def _fixed(value: float) -> str:
    return f"{value:z.3f}".replace("-", "−")


def table(
    rows: pd.DataFrame, caption: str, /, percent: Collection[str] = (), **heads: str
) -> Markup:
    """The columns named in `heads`, each with its interval or deviation if `rows` has one."""
    is_number = {name: rows[name].dtype.kind in "iuf" for name in heads}
    head = "".join(
        f'<th scope="col"{" class=fb-number" * is_number[name]}>{as_text(text)}</th>'
        for name, text in heads.items()
    )
    body = "".join(
        "<tr>"
        + "".join(
            _number_cell(row, name, name in percent) if is_number[name] else _text_cell(row, name)
            for name in heads
        )
        + "</tr>"
        for row in rows.to_dict("records")
    )
    return Markup(
        f'<div class="fb-scroll" tabindex="0"><table class="fb-table">'
        f"<caption><span>{as_text(caption)}</span></caption><thead><tr>{head}</tr></thead>"
        f"<tbody>{body}</tbody></table></div>"
    )


def _number_cell(row: dict[str, Any], name: str, percent: bool) -> str:
    value = row[name]
    if pd.isna(value):
        return "<td class=fb-number>–</td>"
    text = format(value, _FORMATS[name]) if name in _FORMATS else number(value, percent=percent)
    low, high, deviation = (row.get(name + ending, np.nan) for ending in ("_low", "_high", "_std"))
    if pd.notna(low):
        text += f" <small>({_fixed(low)} to {_fixed(high)})</small>"
    elif pd.notna(deviation):
        text += f" <small>± {_fixed(deviation)}</small>"
    return f'<td class=fb-number data-value="{value:.6g}">{text}</td>'


def _text_cell(row: dict[str, Any], name: str) -> str:
    value = row[name]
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
    return f"<td>{text}</td>"


def _named(declared: Any) -> str:
    meaning = getattr(declared, "meaning", "")
    swatch = f'<span class="fb-swatch" style="background:{colour_of(declared.name)}"></span>'
    swatch *= declared not in PROTOCOLS.values()
    # Not a stop for the Tab key: a ranking has over a hundred rows.
    hint = f' title="{as_text(meaning)}"' if meaning else ""
    return f'<span class="fb-name"{hint}>{swatch}{as_text(declared.label)}</span>'


def _explained(text: str, meaning: str) -> Markup:
    opening = f'<abbr class="fb-term" tabindex="0" title="{as_text(meaning)}">'
    return Markup(f"{opening}{as_text(text)}</abbr>")
