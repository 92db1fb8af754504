// The tables of pages and of broken links. The server sends up to a thousand rows, and they are paged here.
import {byId, element, setChildren, setText} from "./dom.js";
import {showBytes, showCount} from "./format.js";
import {ask} from "./server.js";
import {keepInAddress, keptInAddress} from "./view.js";

const rowsPerPage = 12;
const pagesRefreshMs = 5000;

const statusCell = ({status, error}) =>
  [status >= 200 && status < 400 ? `${status}` : element("b", "problem", error || `${status}`)];
const urlCell = ({url, title, rendered}) => [title || "", element("small", "url quiet", url),
  ...rendered ? [element("small", "rendered", rendered)] : []];

// Each has the content of its cells, and its first row that is shown.
const pageTables = {
  pages: {offset: 0, cells: [urlCell, statusCell, ({type}) => [type],
    ({status, bytes}) => [status ? showBytes(bytes) : ""], ({depth}) => [`${depth}`]]},
  broken: {offset: 0, cells: [({url}) => [element("span", "url", url)], statusCell,
    ({via}) => [element("span", "url", via || "a seed, or robots.txt")]]},
};

let pageList = null;
let pageListIsHeld = false;  // there is no server to ask, so the search runs here
let lastPagesRequest = 0;
let nextPagesRefresh = 0;

const pageSearch = () => byId("page-search").value.trim().toLowerCase();

function foundRows(name) {
  const search = pageSearch();
  const matches = ({url, title, type, status, rendered}) =>
    [url, title, type, rendered].some((text) => text.toLowerCase().includes(search)) ||
    `${status}` === search;
  return pageListIsHeld ? pageList[name].rows.filter(matches) : pageList[name].rows;
}

function rangeOfRows(name, found) {
  const {rows, matching} = pageList[name];
  const {offset} = pageTables[name];
  const last = Math.min(offset + rowsPerPage, found.length);
  const range = found.length === 0 ? (pageSearch() ? "None matches" : "None")
    : `${showCount(offset + 1)} to ${showCount(last)} of ${showCount(found.length)}`;
  const cut = rows.length < matching
    ? ` (the ${showCount(rows.length)} nearest to a seed, of ${showCount(matching)})` : "";
  const sample = pageList.whole ? "" : `, in a sample of ${showCount(pageList.searched)} URLs`;
  return range + cut + sample + (cut || sample ? ". For all, use seine export." : "");
}

function drawPageTables() {
  if (!pageList) return;
  for (const [name, table] of Object.entries(pageTables)) {
    const found = foundRows(name);
    if (table.offset >= found.length) table.offset = 0;
    setChildren(byId(`${name}-rows`), found.slice(table.offset, table.offset + rowsPerPage)
      .map((row) => element("tr", "", ...table.cells.map((cell) => element("td", "", ...cell(row))))));
    setText(`${name}-range`, rangeOfRows(name, found));
    byId(`${name}-before`).setAttribute("aria-disabled", table.offset === 0);
    byId(`${name}-after`).setAttribute("aria-disabled", table.offset + rowsPerPage >= found.length);
  }
}

// It reads the crawl's database, so it asks less often than the figures do.
export async function refreshPages() {
  if (pageListIsHeld || keptInAddress("crawl") || Date.now() < nextPagesRefresh) return;
  const request = ++lastPagesRequest;
  nextPagesRefresh = Date.now() + pagesRefreshMs;
  const list = await ask(`dashboard/pages?${new URLSearchParams({search: pageSearch()})}`).catch(() => null);
  if (!list || request !== lastPagesRequest || pageListIsHeld) return;
  pageList = list;
  drawPageTables();
}

// Makes the tables work with these alone; with none, they ask the server.
export function holdPages(list) {
  pageListIsHeld = Boolean(list);
  if (!list) return;
  pageList = list;
  drawPageTables();
}

export function setUpPages() {
  let typing = null;
  byId("page-search").value = keptInAddress("pages") || "";
  byId("page-search").addEventListener("input", () => {
    keepInAddress({pages: byId("page-search").value});
    for (const table of Object.values(pageTables)) table.offset = 0;
    if (pageListIsHeld) return drawPageTables();
    clearTimeout(typing);
    typing = setTimeout(() => {
      nextPagesRefresh = 0;
      refreshPages();
    }, 250);
  });
  for (const [name, table] of Object.entries(pageTables)) {
    for (const [side, step] of [["before", -rowsPerPage], ["after", rowsPerPage]]) {
      byId(`${name}-${side}`).addEventListener("click", ({target}) => {
        if (target.getAttribute("aria-disabled") !== "false") return;
        table.offset += step;
        drawPageTables();
      });
    }
  }
}
