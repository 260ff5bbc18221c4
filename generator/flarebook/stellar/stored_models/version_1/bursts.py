"""The strongest run of high bins."""

import numpy as np

from flarebook.run.arrays import Floats, Ints
from flarebook.stellar.numerics.compiled import kernel
from flarebook.stellar.numerics.scan import window_deviance


@kernel
def bursts(offsets: Ints, counts: Floats, expected: Floats) -> Floats:
    """For each curve, the Poisson deviance of its strongest run of bins over all the others:
    as it is, and with the most deviant single bin left out."""
    found = np.zeros((len(offsets) - 1, 2))
    for curve in range(len(found)):
        a, n = offsets[curve], offsets[curve + 1] - offsets[curve]
        seen, due = np.zeros(n + 1), np.zeros(n + 1)
        worst, loudest = -1, 0.0
        for column in range(2):
            for i in range(n):
                kept = 0.0 if i == worst else 1.0
                seen[i + 1] = seen[i] + kept * counts[a + i]
                due[i + 1] = due[i] + kept * expected[a + i]
            length, best = 1, 0.0
            while length <= n // 2:
                for start in range(0, n - length + 1, 1 + length // 6):
                    inside = seen[start + length] - seen[start]
                    share = (due[start + length] - due[start]) / due[n]
                    if inside > share * seen[n]:
                        deviance = window_deviance(inside, seen[n], share, best)
                        best = max(best, deviance)
                        if length == 1 and column == 0 and deviance > loudest + 1e-6:
                            worst, loudest = start, deviance
                length += 1 + length // 3
            found[curve, column] = best
    return found
