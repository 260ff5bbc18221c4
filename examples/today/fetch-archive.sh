#!/bin/sh
# What the model learns from. A second run fetches only what is missing.
set -eu
cd "$(dirname "$0")"

flarebook fetch sharp --start 2021-01-01 --end 2024-09-30 --cadence-hours 3
# From before the first record, for its history, to after the last, for its label.
flarebook fetch flares --start 2020-12-15 --end 2024-10-02
