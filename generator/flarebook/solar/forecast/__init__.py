"""The forecasts of regions and of the whole disk: their inputs, models and training.

| Command    | Entry point  | Model              | Inputs                                |
|------------|--------------|--------------------|---------------------------------------|
| `forecast` | `regions.py` | `forecaster.py`    | `region_inputs`, `spots`, `history`   |
| `outlook`  | `outlook.py` | `outlook_model.py` | `disk_inputs`, `disk_flares`          |
| `now`      | `issue.py`   | `now_model.py`     | Both, by `now_regions` and `now_disk` |

`training.py` trains all three. Every model is a logistic regression, logit p = b + w · x, with a
bias b and weights w for each level of peak flux (`learn.graded`).
"""
