"""The flare search of version 0.2.0, whose statistics are the inputs of version 2 models.

A curve's bins are joined into `cells`. Bayesian `blocks` suggest peaks. `decompose` fits each
peak's `profile` over a `baseline` of red `noise`, measures its `significance`, drops the weak ones
(`prune`), and searches the `residuals` once more. `peaks`, `shape_statistics` and `evidence` turn
the result into the model's inputs.
"""
