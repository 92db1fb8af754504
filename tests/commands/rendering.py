"""What the tests of --render share: pages with scripts, real apps, and the browser's processes."""

import json
from pathlib import Path

from crawling import CRAWL, logged, succeeded
from webs import Reply

ALWAYS = [*CRAWL, "--render", "always", "--tabs", 2]
AUTO = [*CRAWL, "--render", "auto", "--tabs", 2]
PACKAGES = Path(__file__).parent / "apps/node_modules"
PROSE = "<p>" + "These are words that the server has written. " * 10 + "</p>"
ADD = """const add = (href, to = document.body) =>
    to.append(Object.assign(document.createElement("a"), {href, textContent: "link"}));"""


def scripted(script, body="", headers=None):
    """A page whose script has add(href), which links it."""
    return Reply(f"<!DOCTYPE html><body>{body}<script>{ADD}\n{script}</script>", headers=headers or {})


def script(text, **headers):
    return Reply(text, headers={"Content-Type": "text/javascript", **headers})


def data(value, status=200, headers=None):
    return Reply(json.dumps(value), status, {"Content-Type": "application/json", **(headers or {})})


def docsify_site(chapters=4):
    """Its pages are the routes #/chapter-N."""
    shell = """<!DOCTYPE html><meta charset="utf-8"><div id="app"></div>
        <script>window.$docsify = {loadSidebar: true, subMaxLevel: 2}</script>
        <script src="/docsify.js"></script>"""
    routes = {"/": shell, "/docsify.js": script((PACKAGES / "docsify/lib/docsify.min.js").read_bytes()),
              "/_sidebar.md": "* [Chapter 0](chapter-0.md)", "/README.md": "# Start\n\n## Welcome\n\nHello."}
    for n in range(chapters):
        following = f"[Next](chapter-{n + 1}.md)" if n + 1 < chapters else ""
        routes[f"/chapter-{n}.md"] = (f"# Chapter {n}\n\n## First part\n\nThe story of number {n} is a "
                                      f"long one, and it is told here in full.\n\n"
                                      f"## Second part\n\n{following}")
    return routes


def vue_site(items=6):
    """Its pages are /item/N, and only its API knows which there are."""
    shell = """<!DOCTYPE html><title>Shop</title><div id="app"></div><script src="/vue.js"></script>
        <script src="/router.js"></script><script src="/app.js"></script>"""
    app = """const Item = {
          data: () => ({item: null}),
          async created() {
            this.item = await (await fetch("/api/" + (this.$route.params.id || 0))).json();
            document.title = this.item.name;
          },
          template: `<main v-if="item"><h1>{{item.name}}</h1>
            <router-link v-for="id in item.next" :to="'/item/' + id">More</router-link></main>`};
        const routes = [{path: "/", component: Item}, {path: "/item/:id", component: Item}];
        Vue.createApp({template: "<router-view/>"})
          .use(VueRouter.createRouter({history: VueRouter.createWebHistory(), routes})).mount("#app");"""
    routes = {"/": shell, "/app.js": script(app),
              "/vue.js": script((PACKAGES / "vue/dist/vue.global.prod.js").read_bytes()),
              "/router.js": script((PACKAGES / "vue-router/dist/vue-router.global.prod.js").read_bytes())}
    for n in range(items + 1):
        routes[f"/item/{n}"] = shell
        routes[f"/api/{n}"] = data({"name": f"Item {n}",
                                    "next": [m for m in (2 * n + 1, 2 * n + 2) if m <= items]})
    return routes


def fetched(folder, site):
    """The targets of the site's pages in the log, with their routes."""
    return {line["url"].removeprefix(site.url("")) for line in logged(folder)}


def explained(seine, url):
    return json.loads(succeeded(seine("explain", "crawl", url, "--json")))


def descendants(pid):
    found = []
    for listing in Path(f"/proc/{pid}/task").glob("*/children"):
        try:
            children = listing.read_text().split()
        except OSError:  # it has just ended
            continue
        for child in map(int, children):
            found += [child, *descendants(child)]
    return found


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False
