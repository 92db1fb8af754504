// The headline, the breakdown of links and URLs, and the responses. The server supplies the entries' words.
import {byId, cssPercent, dot, element, meter, setChildren, setText} from "./dom.js";
import {toggleExamples} from "./examples.js";
import {
  capitalised, nounFor, showAbout, showBytes, showCount, showCounted, showSeconds, showShare,
} from "./format.js";
import {averageRate, rateAt, samplesOf} from "./history.js";

const entryTints = {
  "accepted": "queued", "seen": "skipped", "out_of_scope": "scope", "too_deep": "deep", "excluded": "rule",
  "blocklisted": "block", "trap": "trap", "nofollow": "hint", "fetched": "fetched", "in_flight": "flying",
  "queued": "queued", "failed": "failed", "robots": "dropped", "robots_unavailable": "block",
  "2xx": "fetched", "3xx": "queued", "4xx": "skipped", "5xx": "failed",
};
const shownOnlyIfAny = ["robots_unavailable", "private_address", "excluded", "removed"];
const workingStates = ["running", "starting"];

const entryTint = (name) => entryTints[name] || "other";
const figureAt = (stats, path) => path.split(".").reduce((part, key) => part[key], stats);

function breakdownEntry({name, words, path, meaning}) {
  const count = element("span", "number");
  if (path) count.dataset.count = path;
  const entry = element(meaning ? "button" : "div", "entry", dot(entryTint(name)),
    element("span", "label", capitalised(words)), count, element("span", "share"));
  entry.dataset.name = name;
  if (meaning) {
    entry.setAttribute("aria-controls", "examples");
    entry.setAttribute("aria-expanded", false);
    entry.addEventListener("click", () => toggleExamples(name));
  }
  return entry;
}

// Its entries are made once, so that one keeps the keyboard's focus.
function fillBreakdown(id, entries, whole, hiddenAtZero = []) {
  for (const entry of entries) {
    const row = byId(id).querySelector(`[data-name="${entry.name}"]`) ||
      byId(id).appendChild(breakdownEntry(entry));
    row.classList.toggle("none", entry.count === 0);
    row.hidden = entry.count === 0 && hiddenAtZero.includes(entry.name);
    setText(row.querySelector(".number"), showCount(entry.count));
    setText(row.lastElementChild, entry.count > 0 ? showShare(entry.count, whole) : "");
  }
}

function fillStack(id, entries) {
  setChildren(byId(id), entries.filter(({count}) => count > 0).map(({name, words, count}) => {
    const part = element("i", entryTint(name));
    part.title = capitalised(words);
    part.style.flexGrow = count;
    return part;
  }));
}

function showHeadline({stats, history: saved, ended, client_queues: clientQueues}) {
  const {links, urls} = stats;
  const {made, changed} = stats.revisits;
  const revisits = made > 0 ? ` · ${showCounted(made, "revisit")}, ${showCount(changed)} changed` : "";
  setText("fetched-note", clientQueues ? `in ${showCounted(stats.hosts, "queue")}`
    : `${showBytes(stats.bytes)} · ${showCounted(stats.hosts, "host")} known${revisits}`);
  setText("skipped", showCount(links.offered - links.accepted));
  setText("skipped-note", `${showShare(links.offered - links.accepted, links.offered)} of all links`);
  setText("queued-note", `${showCount(urls.in_flight)} being fetched`);

  const samples = samplesOf(saved, ended ? "whole" : "recent");
  const last = samples.length - 1;
  const present = (key) => workingStates.includes(stats.state) ? rateAt(samples, last, key, 4.5) : 0;
  const rate = (key) => ended ? averageRate(samples, key) : present(key);
  setText("speed", showAbout(rate("fetched")));
  setText("speed-note", `${showBytes(rate("bytes"))} per second${ended ? ", on average" : ""}`);
  setText("elapsed", showSeconds(Math.round(samples[last].seconds)));
}

function showResponseTimes({response_bounds_ms: bounds, response_counts: counts, stats}) {
  const limits = bounds.map((ms) => showSeconds(ms / 1000));
  const labels = [...limits.map((limit) => `≤ ${limit}`), `> ${limits[limits.length - 1]}`];
  let rest = counts.reduce((sum, count) => sum + count) / 2;
  setText("median", rest > 0 ? `median ${labels[counts.findIndex((count) => (rest -= count) <= 0)]}` : "");

  const isUsed = counts.map((count) => count > 0);
  const rows = counts.map((count, i) => [labels[i], count, "fetched"])
    .slice(isUsed.indexOf(true), isUsed.lastIndexOf(true) + 1);
  if (stats.errors.timeout) rows.push(["URLs timed out", stats.errors.timeout, "failed"]);
  const most = Math.max(...rows.map(([, count]) => count));
  setChildren(byId("times"), rows.map(([label, count, tint]) => element("tr", "",
    ...[label, meter(count / most, tint), showCount(count)].map((cell) => element("td", "", cell)))));
}

export function showStats(figures) {
  const {stats, summary} = figures;
  const {links} = stats;
  for (const node of document.querySelectorAll("[data-count]")) {
    setText(node, showCount(figureAt(stats, node.dataset.count)));
  }
  showHeadline(figures);

  setText("offered-noun", nounFor(links.offered, "link"));
  fillStack("links-bar", [{name: "accepted", words: "accepted", count: links.accepted}, ...summary.skips]);
  byId("funnel").style.setProperty("--accepted", cssPercent(links.accepted / links.offered));
  fillStack("urls-bar", summary.urls);
  fillBreakdown("url-states", summary.urls, links.accepted, shownOnlyIfAny);
  setText("skipped-again", showCount(links.offered - links.accepted));
  fillBreakdown("reasons", summary.skips, links.offered - links.accepted);

  fillStack("statuses-bar", summary.statuses);
  fillBreakdown("statuses", summary.statuses, stats.urls.fetched);
  const errors = summary.errors.map(({words, count}) => `${showCount(count)} ${words}`);
  setText("errors", errors.length > 0 ? `Errors: ${errors.join(", ")}` : "");
  showResponseTimes(figures);

  byId("rendering").hidden = summary.rendering.length === 0;
  setChildren(byId("rendering-facts"), summary.rendering.map((sentence) => element("li", "", sentence)));
}
