"""The Poisson test of a window against the stretch that it lies in."""

import math

from flarebook.stellar.features.compiled import inner


@inner
def window_deviance(inside: float, total: float, share: float, to_beat: float) -> float:
    """Twice the binomial log-likelihood ratio of `inside` counts out of `total`, where `share` of
    them were expected. It is zero if a bound shows, without logarithms, that it is below `to_beat`.
    """
    due, outside = share * total, total - inside
    if not 0 < due < total or 2 * (inside - due) ** 2 <= to_beat * due * (1 - share):
        return 0.0
    within = inside * math.log(inside / due) if inside > 0 else 0.0
    return 2 * (within + (outside * math.log(outside / (total - due)) if outside > 1e-9 else 0.0))
