#!/bin/sh
# The last two weeks, which is as long as a region stays in view.
set -u
cd "$(dirname "$0")" || exit

# One service's fault must not keep the other's data away.
status=0
flarebook fetch sharp --nrt --days 14 --out data/latest/sharp-nrt || status=1
flarebook fetch flares --days 14 --out data/latest/flares || status=1
if [ "$status" = 0 ]; then
  find data/latest -type f -mtime +30 -delete
fi
exit "$status"
