// Requests to the crawl. Paths start from the page's own, so it also works under a proxy's prefix.
import {remember, remembered} from "./dom.js";
import {keptInAddress} from "./view.js";

const timeoutMs = 10000;
// The page is the server's root, whether or not a proxy's prefix ends with a slash.
const serverRoot = location.pathname.replace(/\/?$/, "/");
// One proxy may have several crawls behind it.
const tokenKey = `token-${serverRoot}`;
let token = remembered("sessionStorage", tokenKey);

export function setToken(given) {
  token = given;
  remember("sessionStorage", tokenKey, given);
}

export const hasToken = () => Boolean(token);

// The query for a route that reads one crawl, with the crawl that the reader has chosen.
export function crawlQuery(parameters) {
  const crawl = keptInAddress("crawl");
  return new URLSearchParams(crawl ? {...parameters, crawl} : parameters);
}

// A POST if there is a body. What it throws has a `status` if the server answered.
export async function ask(path, body) {
  const reply = await fetch(location.origin + serverRoot + path, {
    method: body ? "POST" : "GET",
    // No token has other characters, and `fetch` would throw for them.
    headers: token ? {Authorization: `Bearer ${token.replace(/[^!-~]/g, " ")}`} : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(timeoutMs),
  }).catch(() => {
    throw new Error("seine is not responding");
  });
  if (reply.ok) return reply.json();
  const refusal = await reply.json().catch(() => ({}));
  const why = refusal.error || `a proxy in front of seine returned status ${reply.status}`;
  // This page is seine's own, so it is taken for another site's only if its Host was changed on the way.
  const advice = refusal.error && reply.status === 403 ? ". A proxy must pass the Host header unchanged" : "";
  throw Object.assign(new Error(why + advice), {status: reply.status});
}
