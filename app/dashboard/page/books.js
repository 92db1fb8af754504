// The headline, the way from links to pages, and the statuses.
import {byId, cssPercent, dot, element, setChildren, setText} from "./dom.js";
import {nounFor, showAbout, showBytes, showCount, showCounted, showSeconds, showShare} from "./format.js";
import {rateAt, samplesOf} from "./history.js";

// Each entry is a path into /v1/stats, a label, a tint, and for a skip its meaning.
export const skipReasons = [
  ["links.skipped.seen", "Seen before", "skipped", "The filter knows the URL already."],
  ["links.skipped.out_of_scope", "Out of scope", "scope", "No seed covers the URL under --scope."],
  ["links.skipped.too_deep", "Too deep", "deep", "More links from a seed than --max-depth allows."],
  ["links.skipped.excluded", "Excluded", "rule", "Kept out by --include or --exclude."],
  ["links.skipped.blocklisted", "Blocklisted", "block", "A --blocklist names the URL or its host."],
  ["links.skipped.trap", "Trap", "trap", "It looks like part of an endless site, such as a calendar."],
  ["links.skipped.nofollow", "Nofollow", "hint", "Its page asks that none of its links be followed."],
  ["links.skipped.invalid", "Invalid", "other", "Malformed, or neither http nor https."],
];
const urlFates = [
  ["urls.fetched", "Fetched", "fetched"],
  ["urls.in_flight", "Being fetched", "flying"],
  ["urls.queued", "Queued", "queued"],
  ["urls.failed", "No answer", "failed"],
  ["urls.dropped.robots", "Barred by robots.txt", "dropped"],
  ["urls.dropped.private_address", "Private address", "other"],
  ["urls.dropped.excluded", "Excluded while queued", "rule"],
];
const statusClasses = [
  ["statuses.2xx", "2xx fine", "fetched"],
  ["statuses.3xx", "3xx redirect", "queued"],
  ["statuses.4xx", "4xx missing or refused", "skipped"],
  ["statuses.5xx", "5xx server error", "failed"],
  ["statuses.other", "Other", "other"],
];

let openReason = null;
let skipExamples = [];

const figureAt = (stats, path) => path.split(".").reduce((part, key) => part[key], stats);

function ledgerEntry([path, label, tint], tag) {
  const count = element("span", "number");
  count.dataset.count = path;
  return element(tag, "entry", dot(tint), element("span", "label", label), count, element("span", "share"));
}

function fillLedger(id, entries, stats, whole) {
  entries.forEach(([path], i) => {
    const entry = byId(id).children[i];
    const count = figureAt(stats, path);
    entry.classList.toggle("none", count === 0);
    setText(entry.lastElementChild, count > 0 ? showShare(count, whole) : "");
  });
}

function fillStack(id, entries, stats) {
  const parts = entries.filter(([path]) => figureAt(stats, path) > 0).map(([path, label, tint]) => {
    const part = element("i", tint);
    part.title = label;
    part.style.flexGrow = figureAt(stats, path);
    return part;
  });
  setChildren(byId(id), parts);
}

function exampleItem({url, via}) {
  const link = element(document.body.classList.contains("report") ? "span" : "button", "url", url);
  link.title = url;
  return element("li", "", link, element("span", "url via", via ? `on ${via}` : "a seed"));
}

function showExamples() {
  skipReasons.forEach((reason, i) =>
    byId("reasons").children[i].setAttribute("aria-expanded", reason === openReason));
  if (!openReason) return setChildren(byId("examples"), []);
  const [path, , , meaning] = openReason;
  const items = skipExamples.filter(({reason}) => path.endsWith(`.${reason}`)).reverse().map(exampleItem);
  const lead = element("p", "", `${meaning} ${items.length > 0 ? "Lately:" : "None so far."}`);
  setChildren(byId("examples"), [lead, element("ul", "", ...items)]);
}

// `explain` takes the URL of an example that was chosen.
export function setUpBooks(explain) {
  byId("fates").append(...urlFates.map((fate) => ledgerEntry(fate, "div")));
  byId("statuses").append(...statusClasses.map((entry) => ledgerEntry(entry, "div")));
  for (const reason of skipReasons) {
    const button = byId("reasons").appendChild(ledgerEntry(reason, "button"));
    button.setAttribute("aria-controls", "examples");
    button.addEventListener("click", () => {
      openReason = openReason === reason ? null : reason;
      showExamples();
    });
  }
  byId("examples").addEventListener("click", ({target}) => {
    if (target.matches("button")) explain(target.textContent);
  });
}

function showHeadline({stats, history: saved}, ended) {
  const {links, urls} = stats;
  setText("fetched-note", `${showBytes(stats.bytes)} from ${showCounted(stats.hosts, "host")}`);
  setText("skipped", showCount(links.offered - links.accepted));
  setText("skipped-note", `${showShare(links.offered - links.accepted, links.offered)} of all links`);
  setText("queued-note", `${showCount(urls.in_flight)} being fetched`);

  const samples = samplesOf(saved, ended ? "whole" : "recent");
  const last = samples.length - 1;
  const rate = (key) =>
    ended ? samples[last][key] / (samples[last].seconds || Infinity) : rateAt(samples, last, key, 4.5);
  setText("speed", showAbout(rate("fetched")));
  setText("speed-note", `${showBytes(rate("bytes"))} a second${ended ? ", on average" : ""}`);
  setText("elapsed", showSeconds(Math.round(samples[last].seconds)));
}

function showMedian({response_bounds_ms: bounds, response_counts: counts}) {
  let rest = counts.reduce((sum, count) => sum + count) / 2;
  if (rest === 0) return setText("median", "");
  const middle = counts.findIndex((count) => (rest -= count) <= 0);
  const bound = showSeconds(bounds[Math.min(middle, bounds.length - 1)] / 1000);
  setText("median", `median ${middle < bounds.length ? "≤" : ">"} ${bound}`);
}

export function showBooks(figures, ended) {
  const {stats} = figures;
  const {links} = stats;
  for (const node of document.querySelectorAll("[data-count]")) {
    setText(node, showCount(figureAt(stats, node.dataset.count)));
  }
  showHeadline(figures, ended);

  setText("offered-noun", nounFor(links.offered, "link"));
  fillStack("links-bar", [["links.accepted", "Accepted", "queued"], ...skipReasons], stats);
  byId("funnel").style.setProperty("--accepted", cssPercent(links.accepted / links.offered));
  fillStack("urls-bar", urlFates, stats);
  fillLedger("fates", urlFates, stats, links.accepted);
  setText("skipped-again", showCount(links.offered - links.accepted));
  fillLedger("reasons", skipReasons, stats, links.offered - links.accepted);
  skipExamples = figures.examples;
  // Examples hold still while someone is about to choose one.
  if (!byId("examples").matches(":hover, :focus-within")) showExamples();

  fillStack("statuses-bar", statusClasses, stats);
  fillLedger("statuses", statusClasses, stats, stats.urls.fetched);
  const errors = Object.entries(stats.errors).filter(([kind]) => !(kind in stats.urls.dropped))
    .sort((a, b) => b[1] - a[1]).map(([kind, count]) => `${showCount(count)} ${kind.replace(/_/g, " ")}`);
  setText("errors", errors.length > 0 ? `Errors: ${errors.join(", ")}` : "");
  showMedian(figures);
}
