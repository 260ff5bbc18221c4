#!/bin/sh
# Fills data/ beside this script. A second run fetches only what is missing.
set -eu
cd "$(dirname "$0")"

flarebook fetch sharp --start 2012-10-01 --end 2016-01-13 --cadence-hours 3
flarebook fetch regions
# The fields of SV Cam, Swift J0503.7-2819 and GSN 069.
flarebook fetch xmm 0029340101 0801780301 0831790701
flarebook fetch stars data/xmm
