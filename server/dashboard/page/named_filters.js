// The filters that are served over the Redis protocol.
import {byId, element, setChildren, setText} from "./dom.js";
import {showBytes, showCount, showCounted, showOdds, showShare} from "./format.js";
import {keepInAddress, keptInAddress} from "./view.js";

let namedFilters = null;

export const filterSearch = () => byId("named-search").value.trim();

function roomCell({items, capacity, grows, why_full: whyFull}) {
  if (whyFull) return [element("b", "problem", "Full"), `: ${whyFull}. New items are refused.`];
  return [grows ? "Grows as needed" : `${showCount(items)} of ${showCount(capacity)} used`];
}

function namedFilterRow(filter) {
  const {name, database, type, accepted, skipped, bytes, error_rate: rate} = filter;
  const cells = [[name], [database === 0 ? type : `${type}, database ${database}`], [showCount(accepted)],
    [showCount(skipped)], [showShare(skipped, accepted + skipped)], [showBytes(bytes)], [showOdds(rate)],
    roomCell(filter)];
  return element("tr", "", ...cells.map((cell, i) => {
    const made = element("td", "", ...cell);
    made.dataset.heading = byId("named-columns").children[i].textContent;
    return made;
  }));
}

// The server searches all of them. A report has only those that were listed.
function drawNamedFilters() {
  const {listed, matching, total, full, bytes, limit} = namedFilters;
  const search = filterSearch().toLowerCase();
  const found = listed.filter(({name}) => name.toLowerCase().includes(search));
  setText("named-note", total === 0 ? "None yet. Create one with BF.ADD or CF.ADD."
    : `${showCounted(total, "filter")}, using ${showBytes(bytes)} of ${showBytes(limit)} with overhead`);
  setText("named-full", full > 0 ? `${showCount(full)} full` : "");
  byId("named-full").hidden = full === 0;
  setChildren(byId("named-rows"), found.map(namedFilterRow));
  setText("named-range", listed.length < matching
    ? `Showing ${listed.length} of ${showCount(matching)}: full filters first, then the busiest.`
    : found.length === 0 && total > 0 ? "No filter matches." : "");
}

export function showNamedFilters({named_filters: filters}) {
  namedFilters = filters;
  byId("named-filters").hidden = !filters;
  if (filters) drawNamedFilters();
}

// `askAgain` gets figures for the new search.
export function setUpNamedFilters(askAgain) {
  byId("named-search").value = keptInAddress("filters") || "";
  byId("named-search").addEventListener("input", () => {
    keepInAddress({filters: filterSearch()});
    drawNamedFilters();
    askAgain();
  });
}
