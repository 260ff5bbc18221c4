"""Sorted indexes from names to rows, cut so that one search loads one shard."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from flarebook.run import disk
from flarebook.run.batch_sizes import batch_sizes
from flarebook.site.catalog.shards import write_shard
from flarebook.stellar.curves import offsets_of

KEYS_PER_SHARD = 4096
NAME_RULES = ((r"[\u2010-\u2015\u2212]", "-"), (r"[\s_/*]+", " "))
"""Patterns and their replacements, which `names.js` applies to a search too. `CD−53 544` is
printed with a true minus, and `Sgr A*` is `sgra` in a file's name."""
_RULES = [(re.compile(pattern), replacement) for pattern, replacement in NAME_RULES]
_DIGITS = frozenset("0123456789")


def search_keys(name: str) -> Iterator[str]:
    """One key for each word of the name: the name from that word on. The shortest comes first.

    Case and separators are dropped, as in `names.js`, except for a space between two numbers. If
    words are joined by that, the key also has the separate words after a tab. A search can then
    tell where each word ends.
    """
    name = unicodedata.normalize("NFKC", name).lower()
    for pattern, replacement in _RULES:
        name = pattern.sub(replacement, name)
    key = words = ""
    for word in reversed(name.split()):
        key = f"{word} {key}" if word[-1] in _DIGITS and key[:1] in _DIGITS else word + key
        words = f"{word} {words}" if words else word
        yield key if key == words else f"{key}\t{words}"


def keyed_rows(names: Iterable[pd.Series]) -> pd.DataFrame:
    """A table of each search `key` and each `row` that it finds. `names` are indexed by row."""
    pairs = [pd.DataFrame({"key": pd.Series([], dtype="str"), "row": np.zeros(0, np.uint32)})]
    for column in map(pd.Series.dropna, names):
        for part in disk.slices(len(column), batch_sizes().rows):
            places, distinct = pd.factorize(column.iloc[part])
            keys = pd.Series([list(search_keys(name)) for name in distinct.tolist()], dtype=object)
            keys = keys.explode().dropna().astype("str").rename("key")
            rows = pd.DataFrame({"row": column.index[part].astype(np.uint32)}, places)
            pairs.append(rows.join(keys, how="inner"))
    return pd.concat(pairs, ignore_index=True)


def write_index(folder: Path, pairs: pd.DataFrame) -> list[str]:
    """Write the index of a table of `key` and `row`, and return the first key of each shard."""
    places, keys = pd.factorize(pairs["key"])
    # JavaScript compares text by its UTF-16 units, in which these come after all others.
    order = keys.str.replace("([\ue000-\uffff])", "\U0010ffff\\1", regex=True).argsort()
    keys, ranks = keys.take(order), np.argsort(order)[places]
    rows = pairs["row"].to_numpy(np.uint32)[np.argsort(ranks, kind="stable")]
    offsets = offsets_of(np.bincount(ranks))
    for number, start in enumerate(range(0, len(keys), KEYS_PER_SHARD)):
        own = offsets[start : start + KEYS_PER_SHARD + 1]
        content = {
            "keys": keys[start : start + KEYS_PER_SHARD].tolist(),
            "offsets": (own - own[0]).astype(np.uint32),
            "rows": rows[own[0] : own[-1]],
        }
        write_shard(folder, str(number), content)
    return keys[::KEYS_PER_SHARD].tolist()
