// Recent links that were skipped for one reason, and the explanation of one of them.
import {byId, element, setChildren} from "./dom.js";
import {explanationNodes, explanationOf} from "./explain.js";
import {showCount} from "./format.js";

const oneColumn = matchMedia("(max-width: 680px)");
let openReason = null;  // its name
let exampleFigures = null;
let canAsk = false;

const heldExplanation = (url) => (exampleFigures.explanations || {})[url];

function exampleItem({url, via, explainable}) {
  const canExplain = explainable && (canAsk || heldExplanation(url));
  const link = element(canExplain ? "button" : "span", "url", url);
  if (canExplain) link.setAttribute("aria-expanded", false);
  return element("li", "", link, element("span", "url via", via ? `on ${via}` : "a seed"));
}

function drawExamples() {
  if (!openReason) return setChildren(byId("examples"), []);
  const {summary, examples} = exampleFigures;
  const {meaning} = summary.skips.find(({name}) => name === openReason);
  const kinds = (openReason === "trap" ? summary.traps : [])
    .map(({words, count}) => element("p", "quiet", `Links that ${words}: ${showCount(count)}`));
  const items = examples.filter(({reason}) => reason === openReason).reverse().map(exampleItem);
  setChildren(byId("examples"), [element("p", "", meaning), ...kinds,
    element("p", "quiet", items.length > 0 ? "Recent examples:" : "None so far."),
    element("ul", "", ...items)]);
}

// In one column the foot of the list is out of sight, so there they open under their reason.
function placeExamples() {
  const open = byId("reasons").querySelector(".entry[aria-expanded=true]");
  (open && oneColumn.matches ? open : byId("breakdowns")).after(byId("examples"));
}

export function toggleExamples(reason) {
  openReason = openReason === reason ? null : reason;
  for (const entry of byId("reasons").querySelectorAll(".entry")) {
    entry.setAttribute("aria-expanded", entry.dataset.name === openReason);
  }
  placeExamples();
  drawExamples();
  if (openReason) byId("examples").scrollIntoView({block: "nearest"});
}

async function toggleExplanation(button) {
  const wasOpen = button.getAttribute("aria-expanded") === "true";
  button.setAttribute("aria-expanded", !wasOpen);
  if (wasOpen) return button.parentNode.querySelector(".why").remove();
  const place = button.parentNode.appendChild(element("div", "why"));
  const held = heldExplanation(button.textContent);
  place.append(...held ? explanationNodes(held) : await explanationOf(button.textContent));
  place.scrollIntoView({block: "nearest"});
}

export function setUpExamples() {
  oneColumn.addEventListener("change", placeExamples);
  byId("examples").addEventListener("click", ({target}) => {
    if (target.matches("button")) toggleExplanation(target);
  });
}

// `live`: there is a server to ask.
export function showExamples(figures, live) {
  const box = byId("examples");
  // They hold still while someone chooses one or reads its explanation, unless the server has come or gone.
  const inUse = box.matches(":hover, :focus-within") || box.querySelector(".why");
  const holdStill = inUse && live === canAsk;
  exampleFigures = figures;
  canAsk = live;
  if (!holdStill) drawExamples();
}
