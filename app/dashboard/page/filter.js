// The filter, and what it loses.
import {byId, cssPercent, element, setChildren, setText} from "./dom.js";
import {
  nounFor, showAbout, showBytes, showCount, showCounted, showOdds, showShare, showShort,
} from "./format.js";

function layerRow({keys, capacity, bytes, fill}, index) {
  const bar = element("i", keys > capacity ? "skipped" : "queued");
  bar.style.width = cssPercent(keys / capacity);
  const cells = [String(index + 1), element("div", "meter", bar),
    `${showShort(keys)} of ${showShort(capacity)}`, showShare(fill, 1), showBytes(bytes)];
  return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
}

function showErrorRate({error_rate: rate, error_rate_limit: limit, at_memory_limit: full}) {
  setText("error-rate", showOdds(rate));
  byId("error-bar").style.width = cssPercent(rate / limit);
  byId("error-bar").className = rate > limit ? "failed" : "fetched";
  const against = rate > limit ? "Over" : `${showShare(rate, limit)} of`;
  setText("error-note", `${against} the limit of ${showOdds(limit)}. ${full
    ? "The filter is at its memory limit, so the store now checks every repeat."
    : "The filter adds layers to stay under it."}`);
}

function auditNote({audit_share: share, caught, low, high}) {
  if (share === 0) return "The audit is off (--audit 0), so nothing is measured.";
  if (share === 1 && high === 0) {
    return `The audit checks every repeat, so none is lost. It has rescued ${showCounted(caught, "URL")}.`;
  }
  const checked = `The audit checks ${share === 1 ? "all" : showShare(share, 1)} of the repeats`;
  if (caught === 0) {
    const bound = ` A sample of this size rules out more than ${showCount(high)}, at 95% confidence.`;
    return `${checked}, and has found no new URL among them.${high > 0 ? bound : ""}`;
  }
  const others = nounFor(high, "other") === "other" ? "other was" : "others were";
  const interval = `At 95% confidence, ${showCount(low)} to ${showCount(high)} ${others} lost.`;
  return `${checked}, and has rescued ${showCounted(caught, "URL")}. ${interval}`;
}

function showWrongSkips(wrong) {
  const {expected, estimate, low, high} = wrong;
  const audited = wrong.audit_share > 0;
  setText("lost", showAbout(expected));
  setText("lost-note", `expected${audited ? `; ${showCount(estimate)} by the audit` : ""}`);
  setText("expected", showAbout(expected));
  setText("estimate", audited ? showCount(estimate) : "–");
  setText("audit-note", auditNote(wrong));

  const scale = 1.05 * Math.max(expected, audited ? high : 0, 1);
  byId("expected-mark").style.left = cssPercent(expected / scale);
  byId("estimate-mark").style.left = cssPercent(estimate / scale);
  byId("interval").style.left = cssPercent(low / scale);
  byId("interval").style.width = cssPercent((high - low) / scale);
  byId("estimate-mark").hidden = byId("interval").hidden = !audited;
}

export function showFilter({stats, layers, filter_memory_limit: limit}) {
  const most = limit > 0 ? ` of at most ${showBytes(limit)}` : "";
  setText("keys-noun", nounFor(stats.filter.keys, "URL"));
  setText("filter-size", showBytes(stats.filter.bytes) + most);
  setChildren(byId("layers"), layers.map(layerRow));
  showErrorRate(stats.filter);
  showWrongSkips(stats.wrongly_skipped);
}
