"""Escaping text so that LaTeX compiles it without a package, and estimating its printed width."""

import re
import unicodedata
from functools import cache

from flarebook.io.export.number_text import MISSING

_GREEK = {
    letter: "\\" + (name.title() if letter.isupper() else name)
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    if (name := unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"))
}
_SCRIPTS = {
    small: f"{mark}{{{plain}}}"
    for mark, smalls in (("^", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺"), ("_", "₀₁₂₃₄₅₆₇₈₉₋₊"))
    for small, plain in zip(smalls, "0123456789-+", strict=True)
}
_MATH = {
    **{"<": "<", ">": ">", "|": "|", "−": "-", "±": r"\pm", "×": r"\times", "÷": r"\div"},
    **{"≥": r"\geq", "≤": r"\leq", "≈": r"\approx", "√": r"\surd", "∞": r"\infty", "→": r"\to"},
    **{"°": r"^{\circ}", "′": r"^{\prime}", "″": r"^{\prime\prime}", "∇": r"\nabla", "µ": r"\mu"},
    **{"ς": r"\varsigma", "ϵ": r"\epsilon", "ϕ": r"\phi", "ϑ": r"\vartheta", "·": r"\cdot"},
    **{"☉": r"\odot", "⊙": r"\odot", "∼": r"\sim", "≠": r"\neq"},
}
_LETTERS = {"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "ß": "ss", "æ": "ae", "Æ": "AE", "œ": "oe"}
_ESCAPES = (
    {character: "\\" + character for character in "&%#_{}"}
    # Brackets and a star would be read as options of the \\ that ends the row before.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"$": r"{\char36}", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``", "”": "''"}
    | {character: f"${code}$" for character, code in (_GREEK | _SCRIPTS | _MATH).items()}
    | {letter: f"{{\\{name}}}" for letter, name in _LETTERS.items()}
    # LaTeX has no commands for the Greek letters that look like Latin ones.
    | dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))
    | {"ο": r"\textit{o}", MISSING: r"\ldots{}"}
)
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
# A number with a sign, an error or a power of ten, which is set as one formula.
_FORMULA = "^(?=.*[±×<>−∞])[0-9 .,±×<>−∞()⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+$"
# The width of a character, in digits of Computer Modern. The first pattern that matches is used.
_WIDTHS = (
    ("[0-9]", 1.0),
    ("[ .,:;'!|Iijl-]", 0.62),
    ("[()frst⁰¹²³⁴⁵⁶⁷⁸⁹]", 0.82),
    ("[MWm×—…]", 2.2),
    ("[a-vx-z_/]", 1.08),
)
_OTHER_WIDTH = 1.6
RULES = {
    "escapes": _ESCAPES,
    "accents": _ACCENTS,
    "formula": _FORMULA,
    "widths": _WIDTHS,
    "otherWidth": _OTHER_WIDTH,
    "missing": MISSING,
}


def escaped(text: str) -> str:
    return _joined("".join(map(_character, unicodedata.normalize("NFC", " ".join(text.split())))))


def for_bibtex(text: str) -> str:
    """A bibliography keeps the letters of names as they are."""
    return _joined(text.translate(str.maketrans(_ESCAPES)))


def _joined(code: str) -> str:
    """Neighbouring symbols join into one formula, and neighbouring powers into one power."""
    return code.replace("$$", "").replace("}^{", "").replace("}_{", "")


def cell(text: str) -> str:
    if text == MISSING:
        return r"\ldots"
    if re.match(_FORMULA, text):
        return "$" + escaped(text).replace("$", "").replace(",", "{,}") + "$"
    return escaped(text)


def width(text: str) -> float:
    return sum(map(_character_width, text))


@cache
def _character_width(character: str) -> float:
    if "U+" in (code := _character(character)):
        return width(code.replace("{", "").replace("}", ""))
    return next((size for pattern, size in _WIDTHS if re.match(pattern, character)), _OTHER_WIDTH)


@cache
def _character(character: str) -> str:
    """The LaTeX for one character. If LaTeX's fonts lack it, its Unicode number is printed."""
    if character in _ESCAPES or " " <= character <= "~":
        return _ESCAPES.get(character, character)
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"{{[}}U+{ord(character):04X}{{]}}"
