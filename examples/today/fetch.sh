#!/bin/sh
# Fills data/ beside this script with the newest of NOAA's and JSOC's.
set -u
cd "$(dirname "$0")" || exit

# One service's fault must not keep the other's data away.
status=0
flarebook fetch sharp --nrt --days 4 || status=1
find data/sharp-nrt -type f -mtime +14 -delete
# Last, so that the flare list is as new as it can be when the forecast is made.
flarebook fetch today || status=1
exit "$status"
