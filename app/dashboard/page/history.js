// The samples of history.hpp, as points to draw.

function toSample([ms, unixTime, run, accepted, skipped, queued, fetched, failed, bytes]) {
  return {seconds: ms / 1000, unixTime, run, accepted, skipped, queued, fetched, failed, bytes};
}

// `range` is "recent" or "whole". Both end with the newest sample.
export function samplesOf(saved, range) {
  const rows = saved[range].slice();
  const newest = saved.recent[saved.recent.length - 1];
  if (rows.length === 0 || rows[rows.length - 1][0] < newest[0]) rows.push(newest);
  return rows.map(toSample);
}

// The change a second up to sample `last`, over at least `seconds` where its run is that old.
export function rateAt(samples, last, key, seconds) {
  const end = samples[last];
  let first = Math.max(last - 1, 0);
  while (first > 0 && samples[first - 1].run === end.run && end.seconds - samples[first].seconds < seconds) {
    first -= 1;
  }
  const span = end.seconds - samples[first].seconds;
  return span > 0 ? Math.max(end[key] - samples[first][key], 0) / span : 0;
}

export const totalsOf = (samples, key) =>
  samples.map((sample) => ({x: sample.seconds, y: sample[key], sample}));

export const ratesOf = (samples, key) =>
  samples.map((sample, i) => ({x: sample.seconds, y: rateAt(samples, i, key, 1.5), sample}));
