// Looks at the page and scrolls it by one screen. It runs in a world of its own, where the page's scripts
// cannot change it, and is called once for each step.
(({mayScroll, mayWait, isDrawn}) => {
  const mostElements = 200000;
  const leastScrolledHeight = 150;
  const state = globalThis.steps = globalThis.steps || {links: new Set(), size: null};
  if (mayWait && !dispatchEvent(new Event("seine-busy", {cancelable: true}))) {
    state.size = null;
    return {busy: true};
  }
  const links = [];
  const scrollers = new Set([document.scrollingElement]);
  let elements = 0;

  const roots = [document];
  while (roots.length > 0 && elements < mostElements) {
    for (const element of roots.pop().querySelectorAll("*")) {
      if (++elements === mostElements) break;
      if (element.shadowRoot) roots.push(element.shadowRoot);
      // A long list may keep only its visible rows, so the links of each step are kept.
      if (element instanceof HTMLAnchorElement && /^https?:/.test(element.href) &&
          !state.links.has(element.href)) {
        links.push(element.href);
      }
      // An app often scrolls a panel, and not its document.
      if (element.firstElementChild && element.clientHeight >= leastScrolledHeight &&
          element.scrollHeight > element.clientHeight &&
          /auto|scroll/.test(getComputedStyle(element).overflowY)) {
        scrollers.add(element);
      }
    }
  }

  const unfinished = [...scrollers]
    .filter((box) => box && box.scrollHeight - box.scrollTop - box.clientHeight > 1);
  const root = document.documentElement;
  const size = `${elements} ${root ? root.textContent.length : 0}`;
  const changed = size !== state.size || links.length > 0;
  // Without a frame, a feed would not learn that its last batch has pushed its end out of view.
  if (changed && mayScroll && unfinished.length > 0 && !isDrawn) return {undrawn: true};
  state.size = size;
  for (const link of links) state.links.add(link);

  let moved = false;
  for (const box of mayScroll ? unfinished : []) {
    const before = box.scrollTop;
    box.scrollBy({top: box.clientHeight, behavior: "instant"});
    moved = moved || box.scrollTop > before;
  }
  return {links, moved, changed, more: unfinished.length > 0, height: root ? root.scrollHeight : 0};
});
