// The filters that are served over the Redis protocol.
import {byId, element, setChildren, setText} from "./dom.js";
import {showBytes, showCount, showCounted, showOdds, showShare} from "./format.js";

function acceptedAgainstSkipped(accepted, skipped) {
  const parts = [["queued", accepted], ["skipped", skipped]].filter(([, count]) => count > 0);
  return element("div", "stack", ...parts.map(([tint, count]) => {
    const part = element("i", tint);
    part.style.flexGrow = count;
    return part;
  }));
}

function namedFilterRow({name, database, type, accepted, skipped, bytes, error_rate: rate}) {
  const cells = [name, database === 0 ? type : `${type}, database ${database}`, showCount(accepted),
    showCount(skipped), acceptedAgainstSkipped(accepted, skipped), showShare(skipped, accepted + skipped),
    showBytes(bytes), showOdds(rate)];
  const row = element("tr", "", ...cells.map((cell) => element("td", "", cell)));
  row.firstChild.title = name;
  return row;
}

export function showNamedFilters({named_filters: filters}) {
  byId("named-filters").hidden = !filters;
  if (!filters) return;
  const {busiest, total, bytes, limit} = filters;
  const part = busiest.length < total ? `The busiest ${busiest.length} of ` : "";
  setText("named-note", total === 0 ? "None yet: BF.ADD or CF.ADD makes one"
    : `${part}${showCounted(total, "filter")} in ${showBytes(bytes)} of at most ${showBytes(limit)}`);
  setChildren(byId("named-rows"), busiest.map(namedFilterRow));
}
