"""The forecast as a service.

`now.now` and `today.forecast_today` read the `inputs`, call `forecast.issue`, add each input's
`health`, and write the `log`. `track_record` scores the log, and `alerts` finds events in it.
"""
