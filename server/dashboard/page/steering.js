// Changing a host, the excludes and the blocklist while the crawl runs.
import {byId, element, failure, onSubmit, setText} from "./dom.js";
import {ask} from "./server.js";

let steeredHost = "";

// Its label is drawn by the style sheet, so the cell's text stays the host's status.
export function steerButton(host, paused) {
  const button = element("button", "steer live-only own-crawl");
  button.setAttribute("aria-label", `Steer ${host}`);
  Object.assign(button.dataset, {host, paused});
  return button;
}

// True if it was done.
async function steer(path, body, resultId) {
  const [reply, error] = await ask(path, body).then((done) => [done], (why) => [null, why]);
  byId(resultId).replaceChildren(error ? failure(error) : element("p", "", reply.text));
  return !error;
}

function showHostPaused(paused) {
  byId("steer-pause").dataset.action = paused ? "resume" : "pause";
  setText("steer-pause", paused ? "Resume" : "Pause");
}

function openHostDialog({host, paused}) {
  steeredHost = host;
  setText("steer-host", host);
  showHostPaused(paused === "true");
  byId("steer-delay").value = "";
  byId("steer-result").replaceChildren();
  byId("steer-confirm").hidden = true;
  byId("steer").showModal();
}

async function steerHost(action) {
  byId("steer-confirm").hidden = action !== "ask";
  if (action === "ask") return;
  if (action === "close") return byId("steer").close();
  const isDone = await steer(`v1/hosts/${action}`, {host: steeredHost}, "steer-result");
  if (isDone && ["pause", "resume"].includes(action)) showHostPaused(action === "pause");
}

function excludeItem(pattern) {
  const button = element("button", "control", "Remove");
  button.type = "button";
  button.setAttribute("aria-label", `Remove ${pattern}`);
  button.addEventListener("click", () => changeExclude("remove", pattern));
  return element("li", "", element("code", "", pattern), button);
}

let listedExcludes = null;

export async function refreshExcludes() {
  const reply = await ask("v1/excludes").catch(() => null);
  if (!reply || JSON.stringify(reply) === listedExcludes) return;
  listedExcludes = JSON.stringify(reply);
  byId("excludes").replaceChildren(...reply.excludes.map(excludeItem));
}

async function changeExclude(action, pattern) {
  const isDone = await steer(`v1/excludes/${action}`, {pattern}, "exclude-result");
  if (isDone && action === "add") byId("exclude-pattern").value = "";
  refreshExcludes();
}

export function setUpSteering() {
  byId("hosts").addEventListener("click", ({target}) => {
    if (target.matches(".steer")) openHostDialog(target.dataset);
  });
  byId("steer").addEventListener("click", ({target}) => {
    if (target.dataset.action) steerHost(target.dataset.action);
  });
  onSubmit("steer-delay-form", () => {
    const {value} = byId("steer-delay");
    steer("v1/hosts/delay", {host: steeredHost, seconds: value ? Number(value) : null}, "steer-result");
  });
  onSubmit("exclude", () => changeExclude("add", byId("exclude-pattern").value));
  byId("reload-blocklist").addEventListener("click",
    () => steer("v1/blocklist/reload", {}, "exclude-result"));
}
