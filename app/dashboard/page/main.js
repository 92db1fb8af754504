// Where the figures come from, and what state the crawl is in.
import {setUpBooks, showBooks} from "./books.js";
import {drawCharts} from "./charts.js";
import {byId, remember, remembered, setText} from "./dom.js";
import {showFilter} from "./filter.js";
import {showMoment} from "./format.js";
import {explainUrl, onSubmit, setUpForms} from "./forms.js";
import {holdHosts, refreshHosts, setUpHosts} from "./hosts.js";
import {showNamedFilters} from "./named_filters.js";
import {showNodes} from "./nodes.js";
import {ask, hasToken, setToken} from "./server.js";

const pollMs = 1000;
const carryOn = "The same command carries on.";

// Each is a label, a tint, and perhaps a notice.
const goingStates = {
  starting: ["Reading seeds", "queued"],
  running: ["Running", "fetched"],
  paused: ["Paused", "skipped"],
  disk_low: ["Disk low", "failed", "Nothing is fetched until there is room on the disk."],
  network_down: ["Network down", "failed", "No host answers, so the crawl waits for the network."],
  redis_down: ["Redis down", "failed", "Redis is away or full, so this node waits. Its log says which."],
  idle: ["Idle", "queued", "There is nothing more to fetch. New seeds are still taken."],
};
const endedStates = {
  finished: ["Finished", "fetched", "The crawl has ended: nothing is left to fetch."],
  stopped: ["Stopped", "skipped", "The crawl has ended at one of its budgets. The rest stays queued."],
  interrupted: ["Interrupted", "skipped", `This run was interrupted. ${carryOn}`],
  failed: ["Failed", "failed", `This run has ended with an error, which its log names. ${carryOn}`],
};

let shownFigures = null;
let lastPoll = 0;
let hostsUnderWay = false;

const hasEnded = () => shownFigures !== null && shownFigures.stats.state in endedStates;

function showState([label, tint, notice], steerable) {
  setText("state", label);
  byId("state").className = `pill ${tint}`;
  setText("notice", notice || "");
  byId("notice").className = `notice ${tint}`;
  byId("notice").hidden = !notice;
  for (const button of document.querySelectorAll(".steers")) button.disabled = !steerable;
  document.title = [label, shownFigures && shownFigures.name, "seine"].filter(Boolean).join(" · ");
}

function showFigures(figures) {
  shownFigures = figures;
  byId("books").hidden = false;
  setText("name", figures.name);
  setText("pause", figures.stats.state === "paused" ? "Resume" : "Pause");
  setText("seed-problems", figures.seed_problems);
  byId("seed-problems").hidden = !figures.seed_problems;
  showBooks(figures, hasEnded());
  showFilter(figures);
  showNamedFilters(figures);
  showNodes(figures.stats.cluster);
  drawCharts(figures);
}

function askForToken() {
  showState(["Locked", "other"], false);
  byId("books").hidden = true;
  byId("sign-in").hidden = false;
  setText("token-result", hasToken() ? "That is not its token." : "");
  byId("token").select();
}

function showLostConnection(error) {
  const since = shownFigures ? ` These figures are of ${showMoment(new Date(shownFigures.time))}.` : "";
  const advice = "Trying again. If seine has ended, its folder has a report.html.";
  showState(["Connection lost", "failed", `The connection is lost: ${error.message}.${since} ${advice}`]);
  document.body.classList.add("lost");
}

// Apart from the poll, so that a slow table never holds back the figures.
async function keepHostsFresh() {
  if (hostsUnderWay || document.hidden) return;
  hostsUnderWay = true;
  await refreshHosts().finally(() => { hostsUnderWay = false; });
}

async function poll() {
  const request = ++lastPoll;
  const [figures, error] = await ask("dashboard.json").then((reply) => [reply], (why) => [null, why]);
  if (request !== lastPoll) return;
  if (error && error.status === 401) return askForToken();
  // After an end it goes on, more slowly, so that the page follows the next run.
  setTimeout(() => request === lastPoll && poll(), hasEnded() ? 3 * pollMs : pollMs);
  if (error) return hasEnded() ? undefined : showLostConnection(error);

  document.body.classList.remove("lost");
  byId("sign-in").hidden = true;
  showFigures(figures);
  showState(goingStates[figures.stats.state] || endedStates[figures.stats.state], !hasEnded());
  holdHosts(figures.hosts);
  if (!hasEnded()) keepHostsFresh();
}

function showReport(figures) {
  document.body.classList.add("report");
  showFigures(figures);
  holdHosts(figures.hosts);
  const written = `This report is of ${showMoment(new Date(figures.time))}.`;
  const [label, tint, notice] = endedStates[figures.stats.state] ||
    ["Snapshot", "queued", "The run had not ended yet."];
  showState([label, tint, `${written} ${notice}`], false);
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

setUpTheme();
setUpBooks(explainUrl);
setUpHosts();
setUpForms();
for (const id of ["measure", "range"]) byId(id).addEventListener("change", () => drawCharts(shownFigures));
byId("pause").addEventListener("click", () =>
  ask(shownFigures.stats.state === "paused" ? "v1/resume" : "v1/pause", {}).then(poll, poll));
onSubmit("sign-in", () => {
  setToken(byId("token").value.trim());
  poll();
});

const reportFigures = JSON.parse(byId("figures").textContent);
if (reportFigures) showReport(reportFigures);
else poll();
