"""The flare frequency distribution (FFD): how often flares above each size occur.

A flare's size is its energy, or else its fluence. The data take this way:

1. `table.py` reads the curves and finds their flares. `distribution.py` runs the steps below.
2. `sizes.py` converts fluences to sizes, and `time_watched.py` counts the exposure.
3. `injection.py` adds simulated flares to the curves and searches again. That gives the
   `response.py` of the search. `durations.py` says how long those flares last.
4. `power_law.py` fits the index and the rate through the response. Curves of like noise form
   `groups.py`, whose rates may differ (`unlike_rates.py`). Without flares, `limit.py` is used.
5. `description.py` states the result in sentences.
"""
