// Numbers as people read them.

const wholeNumbers = new Intl.NumberFormat("en", {maximumFractionDigits: 0});
const shortNumbers = new Intl.NumberFormat("en", {notation: "compact", maximumSignificantDigits: 3});
const roughNumbers = new Intl.NumberFormat("en",
  {notation: "compact", compactDisplay: "long", maximumSignificantDigits: 2});

export const showCount = (count) => wholeNumbers.format(count);
export const capitalised = (words) => words.charAt(0).toUpperCase() + words.slice(1);
export const showShort = (count) => shortNumbers.format(count);
export const nounFor = (count, noun) => showCount(count) === "1" ? noun : `${noun}s`;
export const showCounted = (count, noun) => `${showCount(count)} ${nounFor(count, noun)}`;

// For a figure that need not be whole.
export function showAbout(value) {
  if (value === 0 || value >= 10) return showCount(value);
  return value < 0.01 ? "< 0.01" : value.toFixed(value < 1 ? 2 : 1);
}

export function showShare(part, whole) {
  const percent = whole > 0 ? 100 * part / whole : 0;
  if (percent > 0 && percent < 0.1) return "<0.1%";
  const needsTenths = percent > 0 && percent < 100 && (percent < 9.95 || percent >= 99.5);
  return `${needsTenths ? Math.min(percent, 99.9).toFixed(1) : percent.toFixed(0)}%`;
}

export function showOdds(chance) {
  if (chance === 0) return "None";
  return chance < 1e-14 ? "Under 1 in 100 trillion" : `1 in ${roughNumbers.format(1 / chance)
    .replace(/^([\d.]+) thousand$/, (all, thousands) => showCount(1000 * thousands))}`;
}

export function showBytes(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = bytes < 1024 ? 0 : Math.min(Math.floor(Math.log2(bytes) / 10), units.length - 1);
  return `${(bytes / 1024 ** power).toFixed(power === 0 ? 0 : 1)} ${units[power]}`;
}

export function showSeconds(seconds) {
  if (seconds > 0 && seconds < 0.001) return "< 1 ms";
  if (seconds > 0 && seconds < 0.9995) return `${Math.round(1000 * seconds)} ms`;
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  const whole = Math.round(seconds);
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const first = units.findIndex(([size]) => whole >= size);
  const parts = units.slice(first, first + 2)
    .map(([size, unit], i) => [Math.floor((i === 0 ? whole : whole % units[first][0]) / size), unit]);
  return parts.filter(([count]) => count > 0).map((part) => part.join(" ")).join(" ");
}

export const showMoment = (date) => date.toLocaleString([], {dateStyle: "medium", timeStyle: "medium"});
