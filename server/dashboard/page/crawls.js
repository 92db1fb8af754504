// The choice among the server's own crawl and those of its URLFrontier clients.
import {byId, element, setChildren} from "./dom.js";
import {ask} from "./server.js";
import {keepInAddress, keptInAddress} from "./view.js";

// Loading the page anew leaves nothing of the other crawl in it.
export function chooseCrawl(id) {
  keepInAddress({crawl: id, own: id ? "" : "1", hosts: "", offset: ""});
  location.reload();
}

function crawlOption(id, label) {
  const option = element("option", "", label);
  option.value = id;
  return option;
}

export async function showCrawls({crawls: listed, stats, client_queues: clientQueues}, live) {
  document.body.classList.toggle("client-queues", clientQueues);
  const chosen = keptInAddress("crawl") || "";
  // Only the figures of the server's own crawl list the others.
  const askForCrawls = () => ask("v1/crawls").then((reply) => reply.crawls, () => [chosen]);
  const crawls = live && chosen ? await askForCrawls() : listed;
  byId("crawl").hidden = !live || crawls.length === 0;
  if (byId("crawl").hidden) return;
  // A server that only URLFrontier clients use has nothing of its own to show.
  if (!chosen && !keptInAddress("own") && stats.links.offered === 0) return chooseCrawl(crawls[0]);
  const others = crawls.map((id) => crawlOption(id, `gRPC: ${id}`));
  setChildren(byId("crawl"), [crawlOption("", "HTTP API"), ...others]);
  byId("crawl").value = chosen;
}

export function setUpCrawls() {
  byId("crawl").addEventListener("change", ({target}) => chooseCrawl(target.value));
}
