// The samples of history.hpp, as points to draw.

// Under this many pages, a fixed span would give a rate that jumps with each page.
const fewPages = 10;
const longestSpanSeconds = 120;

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

// A killed run has done more than its last sample says, so no rate is taken across a restart.
const continuesRun = (samples, i) => i > 0 && samples[i - 1].run === samples[i].run;

// The first sample of the run that has as many pages as sample `i`.
function arrivalOf(samples, i) {
  let first = i;
  while (continuesRun(samples, first) && samples[first - 1].fetched === samples[i].fetched) first -= 1;
  return first;
}

// From one page's arrival to a later one's. Null if there are no two, or if pages have stopped coming.
function spanOfSlowCrawl(samples, last) {
  const end = arrivalOf(samples, last);
  let first = end;
  let longestGap = 0;
  while (continuesRun(samples, first) && samples[end].seconds - samples[first].seconds < longestSpanSeconds) {
    const earlier = arrivalOf(samples, first - 1);
    if (samples[end].fetched - samples[earlier].fetched > 2 * fewPages) break;
    longestGap = Math.max(longestGap, samples[first].seconds - samples[earlier].seconds);
    first = earlier;
  }
  const silence = samples[last].seconds - samples[end].seconds;
  return first < end && silence <= 1.5 * longestGap + 1 ? [samples[first], samples[end]] : null;
}

// The two samples between which the rate at sample `last` is taken: `seconds` apart, if the run is that old.
function spanAt(samples, last, seconds) {
  const end = samples[last];
  let first = last;
  while (continuesRun(samples, first) && end.seconds - samples[first].seconds < seconds) first -= 1;
  const isSlow = end.fetched - samples[first].fetched < fewPages;
  return (isSlow && spanOfSlowCrawl(samples, last)) || [samples[first], end];
}

// The change a second.
export function rateAt(samples, last, key, seconds) {
  const [from, to] = spanAt(samples, last, seconds);
  return to.seconds > from.seconds ? Math.max(to[key] - from[key], 0) / (to.seconds - from.seconds) : 0;
}

export function averageRate(samples, key) {
  let change = 0;
  let seconds = 0;
  samples.forEach((sample, i) => {
    if (!continuesRun(samples, i)) return;
    change += Math.max(sample[key] - samples[i - 1][key], 0);
    seconds += sample.seconds - samples[i - 1].seconds;
  });
  return seconds > 0 ? change / seconds : 0;
}

export const totalsOf = (samples, key) =>
  samples.map((sample) => ({x: sample.seconds, y: sample[key], sample}));

// An idle crawl takes no samples, so the drop to nothing is added here.
export function ratesOf(samples, key, idle) {
  const points = samples.map((sample, i) => {
    const beginsRun = !continuesRun(samples, i) && i + 1 < samples.length && continuesRun(samples, i + 1);
    return {x: sample.seconds, y: rateAt(samples, beginsRun ? i + 1 : i, key, 1.5), sample};
  });
  return idle ? [...points, {...points[points.length - 1], y: 0}] : points;
}
