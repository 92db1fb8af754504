// The filter, and what it skips wrongly.
import {byId, element, meter, setChildren, setText} from "./dom.js";
import {nounFor, showAbout, showBytes, showCount, showOdds, showShare, showShort} from "./format.js";

function layerRow({keys, capacity, bytes, fill, frozen}) {
  const cells = frozen
    ? ["Frozen", meter(1, "fetched"), showShort(keys), "", showBytes(bytes)]
    : ["Live", meter(keys / capacity, keys > capacity ? "skipped" : "queued"),
      `${showShort(keys)} of ${showShort(capacity)}`, showShare(fill, 1), showBytes(bytes)];
  return element("tr", "", ...cells.map((cell) => element("td", "", cell)));
}

function showErrorRate({error_rate: rate, error_rate_limit: limit}, auditShare) {
  // Where every duplicate is checked, the filter's own errors cost time and no URL.
  const checked = auditShare === 1;
  setText("error-rate", showOdds(checked ? 0 : rate));
  const against = `${rate > limit ? "Over" : "Within"} the limit of ${showOdds(limit)} (--error-rate).`;
  setText("error-note", checked
    ? `Every duplicate is verified on disk. The filter alone: ${showOdds(rate).toLowerCase()}.`
    : `${against} That holds however large the crawl grows.`);
}

function showWrongSkips({expected, estimate, audit_share: share}, accuracy) {
  setText("lost", accuracy.figure);
  setText("lost-note", accuracy.has_losses ? "new URLs mistaken for duplicates"
    : expected > 0 ? `${showAbout(expected)} expected` : "by the duplicate filter");
  setText("accuracy", accuracy.headline);
  byId("accuracy").className = `accuracy ${accuracy.has_losses ? "skipped" : "fetched"}`;
  setText("expected", showAbout(expected));
  setText("estimate", estimate > 0 ? showCount(estimate) : share > 0 ? "None found" : "Off");
  setText("audit-note", accuracy.details.join(" "));
}

export function showFilter({stats, summary, layers, filter_memory_limit: limit}) {
  const most = limit > 0 ? ` of at most ${showBytes(limit)}` : "";
  setText("keys-noun", nounFor(stats.filter.keys, "URL"));
  setText("filter-size", showBytes(stats.filter.bytes) + most);
  const {keys, bits_per_key: bits} = stats.filter;
  setText("layers-note", (keys > 0 ? `${showCount(Math.round(bits))} bits per URL. ` : "") +
    "New URLs go into a live layer. A full one is frozen, which takes less memory.");
  setChildren(byId("layers"), layers.slice(0, stats.filter.layers).map(layerRow));
  showErrorRate(stats.filter, stats.wrongly_skipped.audit_share);
  showWrongSkips(stats.wrongly_skipped, summary.accuracy);
}
