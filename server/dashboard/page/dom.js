// All text reaches the page through these, as text nodes.

export const byId = (id) => document.getElementById(id);

// `children` are nodes or texts.
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

export const dot = (tint) => element("i", `dot ${tint}`);

// Leaves text that is the same alone, so that a selection lasts and a screen reader does not repeat it.
export function setText(target, text) {
  const node = typeof target === "string" ? byId(target) : target;
  if (node.textContent !== text) node.textContent = text;
}

// The same for children, one by one.
export function setChildren(parent, children) {
  children.forEach((child, i) => {
    const old = parent.children[i];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastElementChild.remove();
}

export const cssPercent = (share) => `${100 * Math.min(Math.max(share || 0, 0), 1)}%`;

export function meter(share, tint) {
  const bar = element("i", share > 0 ? `${tint} some` : tint);
  bar.style.width = cssPercent(share);
  return element("div", "meter", bar);
}

export const failure = (error) => element("p", "problem", `The request failed: ${error.message}.`);

export function onSubmit(id, action) {
  byId(id).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

// A double click then does the button's work once. Call it before adding other listeners.
export function ignoreSecondClicks(button) {
  button.addEventListener("click", (event) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  });
}

// A browser may refuse storage, and the page works without.
export function remembered(storage, key) {
  try {
    return window[storage].getItem(`seine-${key}`);
  } catch (refused) {
    return null;
  }
}

export function remember(storage, key, value) {
  try {
    window[storage].setItem(`seine-${key}`, value);
  } catch (refused) {
    // It lasts until the page is loaded again.
  }
}
