// Explaining a URL, and adding seeds.
import {skipReasons} from "./books.js";
import {byId, element} from "./dom.js";
import {showCount} from "./format.js";
import {ask} from "./server.js";

const seedsPerRequest = 400;  // so that the longest URLs still fit a request
const mostRefusalsShown = 10;

const urlStates = {
  fetched: ["Fetched", "fetched"],
  queued: ["Queued", "queued"],
  failed: ["Failed", "failed"],
  dropped: ["Dropped", "dropped"],
  skipped: ["Skipped", "skipped"],
  false_positive: ["False positive", "failed"],
  never_linked: ["Never linked", "other"],
};

// Shows the nodes that `work` gives, or why it failed.
async function showResult(id, work) {
  const nodes = await work().catch((error) => [element("p", "problem", `That failed: ${error.message}.`)]);
  byId(id).replaceChildren(...nodes);
}

async function explanationOf(url) {
  const {state, text} = await ask(`v1/explain?${new URLSearchParams({url})}`);
  const [words, tint] = urlStates[state] || [state, "other"];
  return [element("span", `pill ${tint}`, words), element("pre", "", text)];
}

export function explainUrl(url) {
  byId("explain-url").value = url;
  byId("explain-url").focus({preventScroll: true});
  showResult("explanation", () => explanationOf(url))
    .then(() => byId("explain").scrollIntoView({block: "nearest"}));
}

// A bare host gets the scheme that it would get on the command line.
function withScheme(seed) {
  const bare = /^(localhost|[^\s/:@]+\.[^\s/:@]+|\[[\da-f:]+\])(?::(\d+))?(?:[/?]|$)/i;
  const [, host, port] = bare.exec(seed) || [];
  if (!host) return seed;
  const plain = port ? !["443", "8443"].includes(port) : /^(localhost|[\d.]+|\[.*)$/i.test(host);
  return `${plain ? "http" : "https"}://${seed}`;
}

async function addSeeds() {
  const urls = byId("seeds").value.split("\n").map((line) => line.trim())
    .filter((line) => line && !line.startsWith("#")).map(withScheme);
  const results = [];
  while (results.length < urls.length) {
    const batch = urls.slice(results.length, results.length + seedsPerRequest);
    results.push(...(await ask("v1/urls", {urls: batch})).results);
  }
  byId("seeds").value = "";
  const refusals = urls.map((url, i) => [url, results[i]]).filter(([, result]) => result !== "accepted");
  const items = refusals.slice(0, mostRefusalsShown).map(([url, result]) => {
    const [, words] = skipReasons.find(([path]) => path.endsWith(`.${result}`));
    return element("li", "", `${words}: `, element("span", "url", url));
  });
  const accepted = urls.length - refusals.length;
  const tally = `${showCount(accepted)} accepted, ${showCount(refusals.length)} skipped.`;
  return [element("p", "", tally), element("ul", "", ...items)];
}

export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

export function setUpForms() {
  onSubmit("explain", () => explainUrl(byId("explain-url").value.trim()));
  onSubmit("add-seeds", () => showResult("seed-results", addSeeds));
}
