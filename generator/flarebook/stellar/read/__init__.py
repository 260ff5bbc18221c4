"""Reading light curves. `load` is the entry point.

A module of `formats` turns a file into a table (`raw`). `one_file` converts its `times` and
`brightness`, and hands it to `binned` or to `events`, which give `parts`. `load` gathers the parts
into batches, in which `rebin` joins bins and merges cameras, and `corrections` applies the user's
edits and good times.
"""
