"""The sites of the rendering benchmark. Only page N leads to the pages 3N + 1 to 3N + 3."""

import json
import random
import shutil
from pathlib import Path

WORDS = ("harbour net tide rope boat shore gull salt wind sail catch market morning weather crew deck "
         "anchor river").split()
COMMON = '<!DOCTYPE html><meta charset="utf-8"><link rel="stylesheet" href="/site.css"><body>{}' \
         '<script src="/notice.js"></script>'
SHELL = COMMON.format('<div id="app"></div><script src="/vue.js"></script><script src="/router.js"></script>'
                      '<script src="/app.js"></script>')
FILES = {
    "site.css": "body { font: 16px sans-serif; max-width: 50em; margin: auto } a { margin: 1em }",
    # Every page has a script that adds something, so that having one tells nothing.
    "notice.js": """document.body.insertAdjacentHTML("beforeend",
        "<footer>This site would like to set cookies, to count its visitors "
        + "and to remember what they have chosen. <a href='/page/0'>More</a></footer>")""",
    "app.js": """const Page = {
          data: () => ({page: null}),
          async created() { this.page = await (await fetch("/api/" + this.$route.params.id)).json(); },
          template: `<main v-if="page"><h1>Page {{$route.params.id}}</h1>
            <p v-for="text in page.texts">{{text}}</p>
            <router-link v-for="link in page.links" :to="link">More</router-link></main>`};
        const routes = [{path: "/page/:id", component: Page}];
        Vue.createApp({template: "<router-view/>"})
          .use(VueRouter.createRouter({history: VueRouter.createWebHistory(), routes})).mount("#app");""",
    "related.js": """fetch(location.pathname.replace("page", "api")).then((reply) => reply.json())
        .then((page) => related.innerHTML =
          page.links.map((link) => `<a href="${link}">More</a>`).join(""))""",
}
WIDGET = '<div id="related"></div><script src="/related.js"></script>'


def write_site(root: Path, kind: str, pages: int, packages: Path) -> None:
    """`kind` is one of these:

    app     every page is the shell of a Vue app;
    mixed   one page in ten needs scripts: half of those are shells, and half have a widget with their links;
    alike   one page in ten needs scripts, and all pages have the widget, so only its data tells which.
    """
    for folder in "page", "api":
        (root / folder).mkdir(parents=True)
    for name, text in FILES.items():
        (root / name).write_text(text)
    shutil.copy(packages / "vue/dist/vue.global.prod.js", root / "vue.js")
    shutil.copy(packages / "vue-router/dist/vue-router.global.prod.js", root / "router.js")

    chance = random.Random(1)
    scripted = set(chance.sample(range(pages), pages // 10))
    for n in range(pages):
        texts = [" ".join(chance.choices(WORDS, k=50)) for _ in range(6)]
        links = [f"/page/{m}" for m in (0, n // 3, 3 * n + 1, 3 * n + 2, 3 * n + 3) if m < pages]
        written = "<main>" + "".join(f"<p>{text}</p>" for text in texts) + "</main>"
        if kind == "app" or (kind == "mixed" and n in scripted and n % 2 == 0):
            html = SHELL
        elif n in scripted:
            html = COMMON.format(written + '<a href="/page/0">Start</a>' + WIDGET)
        else:
            anchors = "".join(f'<a href="{link}">More</a>' for link in links)
            html = COMMON.format(written + anchors + (WIDGET if kind == "alike" else ""))
        if kind == "alike" and n not in scripted:
            links = []
        (root / "page" / str(n)).write_text(html)
        (root / "api" / str(n)).write_text(json.dumps({"texts": texts, "links": links}))
