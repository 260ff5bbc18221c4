"""Sorted indexes from names to rows, cut so that one search loads one shard."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.site.catalog.shards import write_shard
from flarebook.stellar.curves import offsets_of

KEYS_PER_SHARD = 4096
NAME_RULES = ((r"[\u2010-\u2015\u2212]", "-"), (r"[\s_/*]+", " "))
"""Patterns and their replacements, which `names.js` applies to a search too. `CD−53 544` is
printed with a true minus, and `Sgr A*` is `sgra` in a file's name."""
_RULES = [(re.compile(pattern), replacement) for pattern, replacement in NAME_RULES]
_DIGITS = frozenset("0123456789")


def search_keys(name: str) -> Iterator[str]:
    """The name from each of its words on, the shortest first, as `names.js` spells a search.

    Case and separators are dropped, but for a space between two numbers.
    """
    name = unicodedata.normalize("NFKC", name).lower()
    for pattern, replacement in _RULES:
        name = pattern.sub(replacement, name)
    key = ""
    for word in reversed(name.split(" ")):
        if word:
            key = f"{word} {key}" if word[-1] in _DIGITS and key[:1] in _DIGITS else word + key
            yield key


def rows_by_key(names: Iterable[pd.Series]) -> dict[str, list[int]]:
    """The rows that each search key finds. Each series holds names, indexed by row."""
    found: dict[str, list[int]] = defaultdict(list)
    for column in map(pd.Series.dropna, names):
        rows_by_name = defaultdict(list)
        for row, name in zip(column.index.tolist(), column.tolist(), strict=True):
            rows_by_name[name].append(row)
        for name, rows in rows_by_name.items():
            for key in search_keys(name):
                found[key] += rows
    return found


def write_index(folder: Path, rows: Mapping[str, list[int]]) -> list[str]:
    """Write the index, and return the first key of each of its shards."""
    # JavaScript compares text by its UTF-16 units.
    keys = sorted(rows, key=lambda key: key.encode("utf-16-be"))
    for number, start in enumerate(range(0, len(keys), KEYS_PER_SHARD)):
        part = keys[start : start + KEYS_PER_SHARD]
        lists = [rows[key] for key in part]
        content = {
            "keys": part,
            "offsets": offsets_of(list(map(len, lists))).astype(np.uint32),
            "rows": np.fromiter(chain.from_iterable(lists), np.uint32),
        }
        write_shard(folder, str(number), content)
    return keys[::KEYS_PER_SHARD]
