/* The arithmetic of a light curve, which is a list of bins as `unpackBins` makes them. */
(() => {
  "use strict";

  const { exact } = window.Flarebook.catalog;
  const FALSE_ALARM = 0.05;
  const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);

  /** An empty bin has the error of one count. */
  const counted = (counts, exposure) => ({
    rate: counts / exposure,
    error: Math.sqrt(Math.max(counts, 1)) / exposure,
  });

  /** The curve at `place` in arrays written by site/catalog/sources.py. */
  function unpackBins(content, place, width) {
    const bins = [];
    let milliseconds = 0;
    for (let at = content.offsets[place]; at < content.offsets[place + 1]; at++) {
      const [rate, error, exposure, counts, background] = [
        content.rate,
        content.error,
        content.exposure,
        content.counts,
        content.background,
      ].map((array) => exact(array, at));
      const time = (milliseconds += content.step[at]) / 1000;
      const isPlain = Number.isNaN(rate);
      const measured = isPlain ? counted(counts, exposure) : { rate, error };
      const edges = { start: time - width / 2, end: time + width / 2 };
      bins.push({ time, ...edges, ...measured, exposure, counts, background, isPlain });
    }
    return bins;
  }

  /** The function from a time to the plot's: kiloseconds since the first of these bins. */
  const ksSince = (bins) => (time) => (time - bins[0].time) / 1000;

  /** Joins bins into one. The rate is weighted by exposure, so the counts are conserved. */
  function joined(bins) {
    const [exposure, counts] = ["exposure", "counts"].map((name) => sum(bins, (bin) => bin[name]));
    const mean = (name) => sum(bins, (bin) => bin[name] * bin.exposure) / exposure;
    const isPlain = bins.every((bin) => bin.isPlain);
    const error = Math.sqrt(sum(bins, (bin) => (bin.error * bin.exposure) ** 2)) / exposure;
    const measured = isPlain ? counted(counts, exposure) : { rate: mean("rate"), error };
    const [start, end] = [bins[0].start, bins.at(-1).end];
    const background = mean("background");
    return {
      time: (start + end) / 2,
      start,
      end,
      ...measured,
      exposure,
      counts,
      background,
      isPlain,
    };
  }

  /** Bins are grouped by time and not by their number, so no new bin spans a long gap. */
  function rebinned(bins, seconds) {
    const groups = Map.groupBy(bins, ({ time }) => Math.floor((time - bins[0].start) / seconds));
    return [...groups.values()].map(joined);
  }

  /** Whether the rates are proportional to counts ÷ exposure. */
  function followsCounts(bins) {
    const total = sum(bins, (bin) => bin.rate * bin.exposure);
    const factor = total / sum(bins, (bin) => bin.counts);
    return sum(bins, (it) => Math.abs(it.rate * it.exposure - factor * it.counts)) < 1e-3 * total;
  }

  /**
   * Bayesian blocks (Scargle et al. 2013, ApJ 764, 167): the partition with the greatest sum of
   * block fitness, minus `ncpPrior` (their equation 21) for each block. For counts N in the
   * exposure T, the fitness is N ln(N / T), so a gap or a partial bin is not a change of rate. For
   * other curves it is (Σ x / σ²)² / (2 Σ 1 / σ²).
   */
  function bayesianBlocks(bins) {
    const isPoisson = followsCounts(bins);
    const weight = bins.map((bin) => (isPoisson ? bin.exposure : bin.error ** -2));
    const amount = bins.map((bin, i) => (isPoisson ? bin.counts : bin.rate * weight[i]));
    const fitness = isPoisson
      ? (n, t) => (n > 0 ? n * Math.log(n / t) : 0)
      : (b, a) => b ** 2 / (2 * a);
    const ncpPrior = 4 - Math.log(73.53 * FALSE_ALARM * bins.length ** -0.478);
    const best = [0];
    const lastStart = [];
    for (let end = 1; end <= bins.length; end++) {
      let [amounts, weights] = [0, 0];
      best[end] = -Infinity;
      for (let start = end - 1; start >= 0; start--) {
        const value = best[start] + fitness((amounts += amount[start]), (weights += weight[start]));
        if (value - ncpPrior > best[end]) [best[end], lastStart[end]] = [value - ncpPrior, start];
      }
    }
    const blocks = [];
    for (let end = bins.length; end > 0; end = lastStart[end]) {
      blocks.unshift(joined(bins.slice(lastStart[end], end)));
    }
    return blocks;
  }

  const dip = (t, centre, width, low, high) =>
    high - (high - low) * Math.exp(-0.5 * ((t - centre) / width) ** 2);

  /** The fitted models of stellar/features/models.py. A test checks that the two agree. */
  const MODELS = {
    constant: (t, level) => level,
    linear: (t, level, slope) => level + slope * t,
    quadratic: (t, level, slope, curvature) => level + slope * t + curvature * t ** 2,
    exponential: (t, level, amplitude, decay) => level + amplitude * Math.exp(-t / decay),
    dip,
    periodic_dip: (t, centre, width, low, high, period) =>
      dip(t - period * Math.round((t - centre) / period), centre, width, low, high),
    eclipse: (t, start, end, low, high) => (start <= t && t < end ? low : high),
    periodic_eclipse: (t, start, end, low, high, period) =>
      t - start - period * Math.floor((t - start) / period) < end - start ? low : high,
    flare: (t, level, amplitude, peak, decay, rise) =>
      level + amplitude * Math.exp(-Math.abs(t - peak) / (t < peak ? rise : decay)),
  };

  window.Flarebook.catalog.curves = {
    unpackBins,
    ksSince,
    rebinned,
    bayesianBlocks,
    MODELS,
  };
})();
