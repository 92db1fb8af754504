// node crawlee.js playwright|puppeteer BROWSER URL [TABS]: crawls the app, and saves nothing.
// With TABS it is tuned: that many pages at once from the start, and no fingerprints.
/* eslint-env node */
const [driver, executablePath, seed, tabs] = process.argv.slice(2);
const crawlee = require(`@crawlee/${driver}`);
const Crawler = crawlee.PlaywrightCrawler || crawlee.PuppeteerCrawler;

const tuning = {
  minConcurrency: Number(tabs), maxConcurrency: Number(tabs), browserPoolOptions: {useFingerprints: false},
};
// Root cannot start the sandbox. The other flag keeps the browser on this machine.
const args = ["--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"];
new Crawler({
  ...tabs ? tuning : {},
  launchContext: {launchOptions: {executablePath, args}},
  async requestHandler({page, enqueueLinks}) {
    // It is told what to wait for, which is the quickest way. seine has to find out.
    await page.waitForSelector("main");
    await enqueueLinks();
  },
}).run([seed]);
