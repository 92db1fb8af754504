// The filter, and what it skips wrongly.
import {byId, element, meter, setChildren, setText} from "./dom.js";
import {nounFor, showAbout, showBytes, showCount, showOdds, showShare, showShort} from "./format.js";

function layerRow({keys, capacity, bytes, fill}, index) {
  const cells = [String(index + 1), meter(keys / capacity, keys > capacity ? "skipped" : "queued"),
    `${showShort(keys)} of ${showShort(capacity)}`, showShare(fill, 1), showBytes(bytes)];
  return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
}

function showErrorRate({error_rate: rate, error_rate_limit: limit}, auditShare) {
  // Where every repeat is checked, the filter's own errors cost time and no URL.
  const checked = auditShare === 1;
  setText("error-rate", showOdds(checked ? 0 : rate));
  const against = `${rate > limit ? "Over" : "Within"} the limit of ${showOdds(limit)} (--error-rate).`;
  setText("error-note", checked
    ? `The audit checks every repeat. Without that: ${showOdds(rate).toLowerCase()}.`
    : `${against} The filter adds layers as the crawl grows.`);
}

function showWrongSkips({expected, estimate, audit_share: share}, verdict) {
  setText("lost", verdict.figure);
  setText("lost-note", verdict.has_losses ? "new URLs, by the filter"
    : expected > 0 ? `${showAbout(expected)} expected` : "by the filter");
  setText("verdict", verdict.headline);
  byId("verdict").className = `verdict ${verdict.has_losses ? "skipped" : "fetched"}`;
  setText("expected", showAbout(expected));
  setText("estimate", estimate > 0 ? showCount(estimate) : share > 0 ? "None found" : "Off");
  setText("audit-note", verdict.grounds.join(" "));
}

export function showFilter({stats, books, layers, filter_memory_limit: limit}) {
  const most = limit > 0 ? ` of at most ${showBytes(limit)}` : "";
  setText("keys-noun", nounFor(stats.filter.keys, "URL"));
  setText("filter-size", showBytes(stats.filter.bytes) + most);
  setChildren(byId("layers"), layers.map(layerRow));
  showErrorRate(stats.filter, stats.wrongly_skipped.audit_share);
  showWrongSkips(stats.wrongly_skipped, books.verdict);
}
