// Adding seeds. The server reads the box as it reads a seed list.
import {byId, element, failure, ignoreSecondClicks, onSubmit} from "./dom.js";
import {capitalised, showCount, showCounted} from "./format.js";
import {ask} from "./server.js";

function refusalItem([why, {count, examples}]) {
  const lines = examples.map((line) => element("span", "url", line));
  const rest = count - examples.length;
  if (rest > 0) lines.push(element("span", "quiet", `and ${showCount(rest)} more`));
  return element("li", "", element("b", "", `${capitalised(why)}: ${showCount(count)}`), ...lines);
}

function seedResults({added, tried_again: again, reasons, kept}) {
  const tally = [(added > 0 || again === 0) && `${showCounted(added, "seed")} added.`,
    again > 0 && `Queued again after a failure: ${showCount(again)}.`,
    kept && "The lines that could not be added are still in the box."];
  return [element("p", "", tally.filter(Boolean).join(" ")),
    element("ul", "", ...Object.entries(reasons).map(refusalItem))];
}

async function addSeeds() {
  const box = byId("seeds");
  if (box.readOnly) return;
  box.readOnly = true;
  try {
    const reply = await ask("dashboard/seeds", {text: box.value});
    box.value = reply.kept;
    box.rows = Math.min(Math.max(reply.kept.split("\n").length, 2), 8);
    byId("seed-results").replaceChildren(...seedResults(reply));
  } catch (error) {
    byId("seed-results").replaceChildren(failure(error));
  }
  box.readOnly = false;
  byId("seed-results").scrollIntoView({block: "nearest"});
}

export function setUpSeeds() {
  ignoreSecondClicks(byId("add-seeds").querySelector("button"));
  onSubmit("add-seeds", addSeeds);
}
