// The table of hosts. It holds one page: the server sorts and searches, or a report's own list does.
import {byId, dot, element, setChildren, setText} from "./dom.js";
import {showCount, showSeconds} from "./format.js";
import {ask} from "./server.js";

const hostsPerPage = 12;
const mostOffset = 100000;

// In the order of HostWait, which is how the server sorts them.
const hostWaits = {
  fetching: ["Being fetched", "fetched"],
  ready: ["Ready for a connection", "fetched"],
  delay: ["Pause between requests", "queued"],
  crawl_delay: ["Crawl-delay of its robots.txt", "queued"],
  slow: ["Slow, so asked less often", "skipped"],
  overloaded: ["Answered 429 or 503", "skipped"],
  retry_after: ["Asked to wait (Retry-After)", "skipped"],
  parked: ["Keeps failing; will be probed", "failed"],
  retries: ["Waits to try again", "skipped"],
  address: ["Its address is busy (--per-ip)", "queued"],
  in_line: ["In line behind other hosts", "queued"],
  budget: ["Its budget is spent", "dropped"],
  given_up: ["Given up", "failed"],
  done: ["Nothing queued", "other"],
};

function waitCell({wait, wait_left: left}) {
  const [words, tint] = hostWaits[wait];
  return [dot(tint), words, element("span", "quiet", left > 0 ? ` · ${showSeconds(left)}` : "")];
}

// Each is a key of /v1/hosts, a heading, and a cell's content.
const hostColumns = [
  ["host", "Host", (host) => [host.host]],
  ["queued", "Queued", (host) => [showCount(host.queued)]],
  ["fetched", "Fetched", (host) => [showCount(host.fetched)]],
  ["failed", "Failed", (host) => [showCount(host.failed)]],
  ["response_time", "Response", (host) => [host.response_time > 0 ? showSeconds(host.response_time) : "–"]],
  ["delay", "Delay", (host) => [showSeconds(host.delay)]],
  ["wait", "Why it waits", waitCell],
];

const view = {sort: "queued", descending: true, offset: 0, matching: 0};
let heldHosts = null;  // a reply of /v1/hosts to answer from, when there is no server
let lastHostRequest = 0;

function hostRow(host) {
  const row = element("tr", "", ...hostColumns.map(([, , cell]) => element("td", "", ...cell(host))));
  row.firstChild.title = host.address ? `${host.host} at ${host.address}` : host.host;
  return row;
}

function pageOfHeld(search) {
  const rank = (host) => view.sort === "wait" ? Object.keys(hostWaits).indexOf(host.wait) : host[view.sort];
  const compare = (a, b) => a < b ? -1 : a > b ? 1 : 0;
  const found = heldHosts.hosts.filter(({host}) => host.includes(search))
    .sort((a, b) => (view.descending ? -1 : 1) * compare(rank(a), rank(b)) || compare(a.host, b.host));
  return {hosts: found.slice(view.offset, view.offset + hostsPerPage), matching: found.length,
    searched: heldHosts.hosts.length, total: heldHosts.total};
}

const canTurnTo = (offset) => offset >= 0 && offset < view.matching && offset <= mostOffset;

function showHostPage({hosts, matching, searched, total}) {
  view.matching = matching;
  setChildren(byId("hosts"), hosts.map(hostRow));
  const range = hosts.length === 0 ? "No host matches"
    : `${showCount(view.offset + 1)} to ${showCount(view.offset + hosts.length)} of ${showCount(matching)}`;
  const among = `the ${showCount(searched)} ${heldHosts ? "kept here" : "listed so far"}`;
  setText("host-range", searched < total ? `${range}, among ${among}` : range);
  // A button that is really disabled would lose the keyboard's focus.
  byId("hosts-before").setAttribute("aria-disabled", !canTurnTo(view.offset - hostsPerPage));
  byId("hosts-after").setAttribute("aria-disabled", !canTurnTo(view.offset + hostsPerPage));
  hostColumns.forEach(([key], i) => {
    const heading = byId("host-columns").children[i];
    if (key === view.sort) heading.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
    else heading.removeAttribute("aria-sort");
  });
}

export async function refreshHosts() {
  const request = ++lastHostRequest;
  const search = byId("host-search").value.trim().toLowerCase().replace(/^https?:\/\/|\/.*/g, "");
  if (heldHosts) return showHostPage(pageOfHeld(search));
  const sort = (view.descending ? "-" : "") + view.sort;
  const query = new URLSearchParams({search, sort, offset: view.offset, limit: hostsPerPage});
  // The poll for the figures is what tells of a lost connection.
  const page = await ask(`v1/hosts?${query}`).catch(() => null);
  if (page && request === lastHostRequest) showHostPage(page);
}

// Makes the table work with these alone; with none, it asks the server.
export function holdHosts(reply) {
  heldHosts = reply;
  if (!reply) return;
  const pointless = view.sort === "queued" && reply.hosts.every(({queued}) => queued === 0);
  changeView({offset: 0, sort: pointless ? "fetched" : view.sort});
}

function changeView(change) {
  Object.assign(view, change);
  refreshHosts();
}

export function setUpHosts() {
  for (const [key, title] of hostColumns) {
    const button = element("button", "", title);
    byId("host-columns").appendChild(element("th", "", button)).scope = "col";
    button.addEventListener("click", () => changeView({
      sort: key,
      descending: view.sort === key ? !view.descending : !["host", "wait"].includes(key),
      offset: 0,
    }));
  }
  byId("host-search").addEventListener("input", () => changeView({offset: 0}));
  for (const [id, step] of [["hosts-before", -hostsPerPage], ["hosts-after", hostsPerPage]]) {
    byId(id).addEventListener("click", () => {
      if (canTurnTo(view.offset + step)) changeView({offset: view.offset + step});
    });
  }
}
