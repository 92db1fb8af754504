// Runs Mozilla's Readability on FOLDER/0.html and so on. It writes their texts to FOLDER/texts, each ended by
// a null, and prints the seconds for building the trees and for extracting.
/* eslint-env node */
const fs = require("fs");
const {Readability} = require("@mozilla/readability");
const {JSDOM, VirtualConsole} = require("jsdom");

const folder = process.argv[2];
const texts = [];
let [parsing, extracting] = [0, 0];
while (fs.existsSync(`${folder}/${texts.length}.html`)) {
  const page = fs.readFileSync(`${folder}/${texts.length}.html`, "utf8");
  const start = performance.now();
  const {window} = new JSDOM(page, {url: "https://example.org/", virtualConsole: new VirtualConsole()});
  const parsed = performance.now();
  const article = new Readability(window.document).parse();
  parsing += parsed - start;
  extracting += performance.now() - parsed;
  texts.push(`${article ? article.textContent : ""}\0`);
  window.close();
}
fs.writeFileSync(`${folder}/texts`, texts.join(""));
console.log(parsing / 1000, extracting / 1000);
