// Writes into the DOM the style rules that scripts have given only to the browser, as CSS-in-JS libraries and
// web components do. It runs in the same world as step.js, when the page has nothing more to do.
(() => {
  const textOf = (sheet) =>
    [...sheet.cssRules].map((rule) => rule.cssText).join("\n").replaceAll("</", "<\\/");
  const roots = [document];
  while (roots.length > 0) {
    const root = roots.pop();
    for (const element of root.querySelectorAll("*")) {
      if (element.shadowRoot) roots.push(element.shadowRoot);
      if (element instanceof HTMLStyleElement && element.sheet && element.textContent.trim() === "") {
        element.textContent = textOf(element.sheet);
      }
    }
    if (root.adoptedStyleSheets.length === 0) continue;
    const style = document.createElement("style");
    style.textContent = root.adoptedStyleSheets.map(textOf).join("\n");
    (root === document ? document.head : root).append(style);
  }
})();
