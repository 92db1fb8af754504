// The table of hosts. It holds one page: the server sorts and searches, or a report's own list does.
import {byId, dot, element, setChildren, setText} from "./dom.js";
import {capitalised, showCount, showCounted, showSeconds} from "./format.js";
import {ask, crawlQuery} from "./server.js";
import {steerButton} from "./steering.js";
import {keepInAddress, keptInAddress} from "./view.js";

const hostsPerPage = 12;
const mostOffset = 100000;

// Their tints, in the order of HostWait, which is how the server sorts them.
const hostWaits = {
  fetching: "fetched", ready: "fetched", delay: "queued", crawl_delay: "queued", slow: "skipped",
  overloaded: "skipped", retry_after: "skipped", parked: "failed", retries: "skipped", address: "queued",
  in_line: "queued", budget: "dropped", given_up: "failed", done: "other", paused: "skipped",
  not_due: "queued",
};

const remark = (text, kind = "quiet") => element("small", kind, text);

// Both forms, since letters of other scripts can look like those of a better known name.
const nameCell = ({host, unicode_host: readable}) => readable === host ? [host] : [readable, remark(host)];

function errorsCell({errors, failed, client_errors: client, server_errors: server}) {
  const kinds = [[server, "5xx"], [client, "4xx"], [failed, "no response"],
    [errors - server - client - failed, "other"]].filter(([count]) => count > 0);
  const parts = kinds.map(([count, kind]) => kinds.length > 1 ? `${kind}: ${showCount(count)}` : kind);
  return errors > 0 ? [element("b", "problem", showCount(errors)), ...parts.map((part) => remark(part))]
    : ["0"];
}

function responseCell({response_time: time, timeouts}) {
  const timedOut = timeouts > 0 ? [remark(showCounted(timeouts, "timeout"), "problem")] : [];
  return [time > 0 ? showSeconds(time) : "–", ...timedOut];
}

function waitCell({host, paused, wait, wait_left: left, wait_text: words, held_by: hold}) {
  const rest = left > 0 && !hold ? ` · ${showSeconds(left)} left` : "";
  return [steerButton(host, paused), dot(hold ? "other" : hostWaits[wait]), capitalised(words),
    element("span", "quiet", rest)];
}

// Each is a way to sort /v1/hosts, a heading, and a cell's content.
const hostColumns = [
  ["host", "Host", nameCell],
  ["queued", "Queued", (host) => [showCount(host.queued)]],
  ["fetched", "Fetched", (host) => [showCount(host.fetched)]],
  ["errors", "Errors", errorsCell],
  ["slowness", "Response time", responseCell],
  ["delay", "Delay", (host) => [showSeconds(host.delay)]],
  ["wait", "Status", waitCell],
];

const view = {sort: "queued", descending: true, offset: 0, matching: 0};
let heldHosts = null;  // a reply of /v1/hosts to answer from, when there is no server
let lastHostRequest = 0;

const sortParameter = () => (view.descending ? "-" : "") + view.sort;

function hostRow(host) {
  const row = element("tr", "", ...hostColumns.map(([, , cell]) => element("td", "", ...cell(host))));
  row.firstChild.title = host.address ? `${host.host} at ${host.address}` : host.host;
  return row;
}

// As the server sorts. A timeout is slower than any answer.
function rank(host) {
  if (view.sort === "slowness") return host.timeouts > 0 ? 1e9 + host.timeouts : host.response_time;
  return view.sort === "wait" ? Object.keys(hostWaits).indexOf(host.wait) : host[view.sort];
}

function pageOfHeld(search) {
  const compare = (a, b) => a < b ? -1 : a > b ? 1 : 0;
  const found = heldHosts.hosts
    .filter((host) => host.host.includes(search) || host.unicode_host.includes(search.normalize("NFKC")))
    .sort((a, b) => (view.descending ? -1 : 1) * compare(rank(a), rank(b)) || compare(a.host, b.host));
  return {hosts: found.slice(view.offset, view.offset + hostsPerPage), matching: found.length,
    searched: heldHosts.hosts.length, total: heldHosts.total};
}

const canTurnTo = (offset) => offset >= 0 && offset < view.matching && offset <= mostOffset;

function showHostPage({hosts, matching, searched, total}) {
  view.matching = matching;
  if (hosts.length === 0 && view.offset > 0) return changeView({offset: 0});
  setChildren(byId("hosts"), hosts.map(hostRow));
  const range = hosts.length === 0 ? (total > 0 ? "No host matches" : "None yet")
    : `${showCount(view.offset + 1)} to ${showCount(view.offset + hosts.length)} of ${showCount(matching)}`;
  const among = `the ${showCount(searched)} ${heldHosts ? "hosts in this report" : "hosts indexed so far"}`;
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
  const sort = sortParameter();
  const query = crawlQuery({search, sort, offset: view.offset, limit: hostsPerPage});
  // The poll for the figures is what tells of a lost connection.
  const page = await ask(`v1/hosts?${query}`).catch(() => null);
  if (page && request === lastHostRequest) showHostPage(page);
}

// Makes the table work with these alone; with none, it asks the server.
export function holdHosts(reply) {
  heldHosts = reply;
  if (!reply) return;
  if (!keptInAddress("sort") && reply.hosts.every(({queued}) => queued === 0)) view.sort = "fetched";
  refreshHosts();
}

function changeView(change) {
  Object.assign(view, change);
  keepInAddress({hosts: byId("host-search").value, offset: view.offset});
  if (change.sort) keepInAddress({sort: sortParameter()});
  refreshHosts();
}

function restoreView() {
  byId("host-search").value = keptInAddress("hosts") || "";
  const sort = keptInAddress("sort") || "";
  const column = hostColumns.find(([key]) => [key, `-${key}`].includes(sort));
  if (column) Object.assign(view, {sort: column[0], descending: sort.startsWith("-")});
  const offset = Number(keptInAddress("offset"));
  if (offset > 0 && offset <= mostOffset && offset % hostsPerPage === 0) view.offset = offset;
}

export function setUpHosts() {
  restoreView();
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
