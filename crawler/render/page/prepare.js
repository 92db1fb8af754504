// Runs in each document before its own scripts.
(() => {
  // The browser has no network of its own, and an app that believes so would not even try.
  Object.defineProperty(Navigator.prototype, "onLine", {get: () => true});
  if (window !== window.top || location.protocol === "about:") return;
  // These two outlast a page in its tab.
  sessionStorage.clear();
  window.name = "";

  // The page's clock waits for requests, but not for work on other threads. So step.js asks whether there is
  // any, with an event that is cancelled for "yes".
  let pending = 0;
  addEventListener("seine-busy", (question) => pending > 0 && question.preventDefault());
  const count = (owner, names, endOf) => {
    for (const name of owner ? names : []) {
      owner[name] = new Proxy(owner[name], {apply(method, self, values) {
        const result = Reflect.apply(method, self, values);
        const end = () => --pending;
        ++pending;
        endOf(result).then(end, end);
        return result;
      }});
    }
  };
  const itself = (promise) => promise;
  const firstOf = (...events) => (target) =>
    new Promise((ended) => events.forEach((name) => target.addEventListener(name, ended)));
  count(IDBFactory.prototype, ["open", "deleteDatabase"], firstOf("success", "error", "blocked"));
  count(IDBDatabase.prototype, ["transaction"], firstOf("complete", "abort"));
  count(WebAssembly, ["compile", "compileStreaming", "instantiate", "instantiateStreaming"], itself);
  count(Blob.prototype, ["arrayBuffer", "text"], itself);
  count(Response.prototype, ["arrayBuffer", "blob", "json", "text"], itself);
  if (!isSecureContext) return;
  count(CacheStorage.prototype, ["has", "keys", "match", "open"], itself);
  count(Cache.prototype, ["add", "addAll", "match", "put"], itself);
  count(SubtleCrypto.prototype, ["decrypt", "deriveKey", "digest", "generateKey", "importKey", "sign"],
    itself);
})();
