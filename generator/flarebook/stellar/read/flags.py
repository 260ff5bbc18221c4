"""The flags that reading may give a curve."""

from flarebook.io.columns import Flag

READER_FLAGS = (
    Flag("errors_estimated", "The file gives no errors, so they are Poisson's for its count rate."),
    Flag(
        "errors_from_scatter",
        "The optical curve has no errors, so they are the scatter between neighbouring points.",
    ),
    Flag(
        "mean_subtracted",
        "The curve is centred on zero, so its quiet level is not the brightness of the source.",
    ),
    Flag(
        "width_assumed",
        "The rows are hours apart at irregular times, and state no exposure. Fluences and "
        "durations assume that each row lasts for the usual step. Add a column `exposure`.",
    ),
    Flag("no_good_times", "The event list has no good-time table, so a short gap reads as zeros."),
    Flag(
        "gaps_inferred",
        "Stretches that are empty beyond any chance, at the rate around them, were taken for gaps.",
    ),
    Flag("no_background", "The source was cut from an event list that has no photons around it."),
    Flag(
        "background_unscaled",
        "The files of the source and its background state no areas, so these are taken as equal.",
    ),
    Flag(
        "overlapping_region",
        "The source's region overlaps that of another source, whose flares may show in its curve.",
    ),
    Flag("curve_edited", "The table of edits adds, rejects or ignores something in this curve."),
    Flag(
        "whole_field",
        "The event list holds a field, not one source. Cut it with a region or with positions.",
    ),
    Flag(
        "model_curve",
        "The file holds a Gregory-Loredo model, not measurements. Give the source's event list.",
    ),
)
