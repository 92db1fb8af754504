// What became of one URL.
import {byId, element, failure, onSubmit} from "./dom.js";
import {capitalised} from "./format.js";
import {ask, crawlQuery} from "./server.js";

const urlTints = {
  fetched: "fetched", queued: "queued", failed: "failed", dropped: "dropped", skipped: "skipped",
  false_positive: "failed",
};

// Of a reply of /v1/explain.
export const explanationNodes = ({state, label, text}) =>
  [element("span", `pill ${urlTints[state] || "other"}`, capitalised(label)), element("pre", "", text)];

export const explanationOf = (url) =>
  ask(`v1/explain?${crawlQuery({url})}`).then(explanationNodes, (error) => [failure(error)]);

export function setUpExplain() {
  onSubmit("explain", async () => {
    byId("explanation").replaceChildren(...await explanationOf(byId("explain-url").value.trim()));
    byId("explanation").scrollIntoView({block: "nearest"});
  });
}
