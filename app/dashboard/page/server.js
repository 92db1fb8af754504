// Requests to the crawl. Paths are relative, so the page also works under a proxy's prefix.
import {remember, remembered} from "./dom.js";

const patienceMs = 10000;
let token = remembered("sessionStorage", "token");

export function setToken(given) {
  token = given;
  remember("sessionStorage", "token", given);
}

export const hasToken = () => Boolean(token);

// A POST if there is a body. What it throws has a `status` if the server answered.
export async function ask(path, body) {
  const reply = await fetch(path, {
    method: body ? "POST" : "GET",
    // No token has other characters, and `fetch` would throw for them.
    headers: token ? {Authorization: `Bearer ${token.replace(/[^!-~]/g, " ")}`} : {},
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(patienceMs),
  }).catch(() => {
    throw new Error("seine does not answer");
  });
  if (reply.ok) return reply.json();
  const refusal = await reply.json().catch(() => ({error: `status ${reply.status}`}));
  throw Object.assign(new Error(refusal.error), {status: reply.status});
}
