// Where the figures come from, and what state the crawl is in.
import {showStats} from "./stats.js";
import {drawCharts} from "./charts.js";
import {chooseCrawl, setUpCrawls, showCrawls} from "./crawls.js";
import {byId, ignoreSecondClicks, onSubmit, remember, remembered, setText} from "./dom.js";
import {setUpExamples, showExamples} from "./examples.js";
import {setUpExplain} from "./explain.js";
import {showFilter} from "./filter.js";
import {showMoment} from "./format.js";
import {holdHosts, refreshHosts, setUpHosts} from "./hosts.js";
import {filterSearch, setUpNamedFilters, showNamedFilters} from "./named_filters.js";
import {showNodes} from "./nodes.js";
import {holdPages, refreshPages, setUpPages} from "./pages.js";
import {setUpSeeds} from "./seeds.js";
import {ask, crawlQuery, hasToken, setToken} from "./server.js";
import {refreshExcludes, setUpSteering} from "./steering.js";
import {keepInAddress, keptInAddress} from "./view.js";

const pollMs = 1000;
const stateTints = {
  starting: "queued", running: "fetched", paused: "skipped", idle: "queued", finished: "fetched",
  stopped: "skipped", interrupted: "skipped",
};

let shownFigures = null;
let lastPoll = 0;
let hostsUnderWay = false;

const hasEnded = () => shownFigures !== null && shownFigures.ended;
const stateTint = ({stats}) => stateTints[stats.state] || "failed";

function showState([label, tint, notice], controllable) {
  setText("state", label);
  byId("state").className = `pill ${tint}`;
  setText("notice", notice || "");
  byId("notice").className = `notice ${tint}`;
  byId("notice").hidden = !notice;
  for (const button of document.querySelectorAll(".control")) button.disabled = !controllable;
  document.title = [label, shownFigures && shownFigures.name, "seine"].filter(Boolean).join(" · ");
}

// `live`: there is a server to ask.
function showFigures(figures, live) {
  shownFigures = figures;
  byId("stats").hidden = false;
  setText("name", figures.name);
  setText("pause", figures.stats.state === "paused" ? "Resume" : "Pause");
  setText("seed-problems", figures.seed_problems);
  byId("seed-problems").hidden = !figures.seed_problems;
  showCrawls(figures, live);
  showStats(figures);
  showExamples(figures, live);
  showFilter(figures);
  showNamedFilters(figures);
  showNodes(figures.stats.cluster);
  drawCharts(figures);
}

function askForToken() {
  // Loading the page anew is the sure way to leave nothing of the crawl in it.
  if (shownFigures) return location.reload();
  showState(["Locked", "other"], false);
  byId("sign-in").hidden = false;
  setText("token-result", hasToken() ? "That token is incorrect." : "");
  byId("token").select();
}

function showLostConnection(error) {
  const since = shownFigures ? ` These numbers are from ${showMoment(new Date(shownFigures.time))}.` : "";
  const advice = "Retrying. If seine has exited, open report.html in the crawl's directory.";
  showState(["Connection lost", "failed", `Connection lost: ${error.message}.${since} ${advice}`]);
  document.body.classList.add("lost");
  if (shownFigures) showExamples(shownFigures, false);
}

// Apart from the poll, so that a slow table never holds back the figures.
async function keepHostsFresh() {
  if (hostsUnderWay || document.hidden) return;
  hostsUnderWay = true;
  refreshPages();
  await Promise.all([refreshHosts(), refreshExcludes()]).finally(() => { hostsUnderWay = false; });
}

async function poll() {
  const request = ++lastPoll;
  const path = `dashboard.json?${crawlQuery({filters: filterSearch()})}`;
  const [figures, error] = await ask(path).then((reply) => [reply], (why) => [null, why]);
  if (request !== lastPoll) return;
  if (error && error.status === 401) return askForToken();
  if (error && error.status === 404 && keptInAddress("crawl")) return chooseCrawl("");
  // After an end it goes on, more slowly, so that the page follows the next run.
  setTimeout(() => request === lastPoll && poll(), hasEnded() ? 3 * pollMs : pollMs);
  if (error) return hasEnded() ? undefined : showLostConnection(error);

  document.body.classList.remove("lost");
  byId("sign-in").hidden = true;
  showFigures(figures, !figures.ended);
  showState([figures.state_label, stateTint(figures), figures.notice], !figures.ended);
  holdHosts(figures.hosts);
  holdPages(figures.page_list);
  if (!hasEnded()) keepHostsFresh();
}

function showReport(figures) {
  document.body.classList.add("report");
  showFigures(figures, false);
  holdHosts(figures.hosts);
  holdPages(figures.page_list);
  const written = `This report was written on ${showMoment(new Date(figures.time))}.`;
  const {ended, state_label: label, notice} = figures;
  showState(ended ? [label, stateTint(figures), `${written} ${notice}`]
    : ["Snapshot", "queued", `${written} The crawl was still in progress (${label}).`], false);
}

async function togglePause() {
  const verb = shownFigures.stats.state === "paused" ? "resume" : "pause";
  const problem = await ask(`v1/${verb}`, {}).then(() => "", (why) => `Could not ${verb}: ${why.message}.`);
  setText("control-message", problem);
  byId("control-problem").hidden = !problem;
  poll();
}

function setUpSwitches() {
  for (const name of ["measure", "range"]) {
    const kept = [...byId(name).elements].find(({value}) => value === keptInAddress(name));
    if (kept) kept.checked = true;
    byId(name).addEventListener("change", ({target}) => {
      keepInAddress({[name]: target.value});
      drawCharts(shownFigures);
    });
  }
}

function setUpTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (theme) => {
    document.documentElement.dataset.theme = theme || (system.matches ? "dark" : "light");
    if (shownFigures) drawCharts(shownFigures);
  };
  apply(remembered("localStorage", "theme"));
  system.addEventListener("change", () => apply(remembered("localStorage", "theme")));
  byId("theme").addEventListener("click", () => {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    // Choosing what the system has means following it again.
    remember("localStorage", "theme", (theme === "dark") === system.matches ? "" : theme);
    apply(theme);
  });
}

const reportFigures = JSON.parse(byId("figures").textContent);

setUpTheme();
setUpSwitches();
setUpExamples();
setUpHosts();
setUpPages();
setUpNamedFilters(() => reportFigures || poll());
setUpExplain();
setUpSeeds();
setUpSteering();
setUpCrawls();
ignoreSecondClicks(byId("pause"));
byId("pause").addEventListener("click", togglePause);
byId("control-dismiss").addEventListener("click", () => { byId("control-problem").hidden = true; });
onSubmit("sign-in", () => {
  setToken(byId("token").value.trim());
  poll();
});

if (reportFigures) showReport(reportFigures);
else poll();
