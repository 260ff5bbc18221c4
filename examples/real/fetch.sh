#!/bin/sh
# Fills data/ beside this script. A second run fetches only what is missing.
set -u
cd "$(dirname "$0")" || exit

# One service's fault must not keep the others' data away.
status=0
# The scoreboard and today's forecast. NOAA has a file for each day, so the first run takes hours.
flarebook fetch flares --start 1998-05-09 || status=1
flarebook fetch summaries --start 1998-05-09 || status=1
flarebook fetch forecasts --start 2001-01-01 || status=1
flarebook fetch sharp --nrt --days 4 || status=1
find data/sharp-nrt -type f -mtime +14 -delete

# The solar study.
flarebook fetch sharp --start 2012-10-01 --end 2016-01-13 --cadence-hours 3 || status=1
flarebook fetch regions || status=1

# The fields of SV Cam, Swift J0503.7-2819 and GSN 069.
flarebook fetch xmm 0029340101 0801780301 0831790701 || status=1
flarebook fetch stars data/xmm || status=1

# Last, so that the flare list is as new as it can be when the forecast is made.
flarebook fetch today || status=1
exit "$status"
