// @ts-check
// The console in Chromium, while the `orders` example runs. `scripts/test-rendering` runs this.
// The tests share one journal, and each builds on those before it.
"use strict";

const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const { once } = require("node:events");
const http = require("node:http");
const { after, afterEach, before, beforeEach, test } = require("node:test");
const { PROGRAMS, open, texts, shows, leave, follow, shoot } = require("./support.cjs");

const MARKUP = "</pre></title></svg><script>window.ran = 1</script>\"'><img src=x onerror=ran=1> &amp;";

/** @type {Awaited<ReturnType<typeof open>>} */
let world;
/** @type {import("puppeteer-core").Page} */
let page;
/** The address of the first page, without the token. */
let home = "";

before(async () => {
  world = await open();
  page = await world.tab();
});
// A tab in the background draws nothing, and does not update itself.
beforeEach(() => page.bringToFront());
afterEach(() => assert.deepEqual(world.faults.splice(0), []));
after(() => world.close());

test("the token leaves the address, and an empty journal says how to fill it", async () => {
  await page.goto(world.entrance);
  home = page.url();
  assert.match(home, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{16}\/$/);
  assert.ok(!(await page.content()).includes(world.entrance.replace(/.*token=/, "")));
  assert.equal(await page.evaluate(() => document.referrer + document.cookie), "");
  await shows(page, "#empty", "run_durable");
  await shoot(page, "empty");
});

test("the list fills by itself, filters and searches, and Back works", async () => {
  await world.order("order-1");
  await world.order("order-2", { card: "declined" });
  await world.order("order-3", { product: "teapot" });
  await world.order("order-4", { product: "teapot", address: MARKUP });
  await world.order("order-5", { product: "teapot", card: "declined" });
  await world.order("gift-1", { quantity: 1 });
  for (const count of ["6 all", "3 ◷ waiting", "1 ✕ failed", "2 ✓ succeeded"]) await shows(page, "#counts a", count);
  await shows(page, "#runs .failed", "`charge` failed: the card was declined");
  await shows(page, "#runs .waiting", "waits for approval");
  await shoot(page, "list");

  await leave(page, () => page.click("#counts .waiting"));
  assert.deepEqual(await texts(page, "#runs .id"), ["order-5", "order-4", "order-3"]);
  await page.goBack();
  await page.keyboard.press("/");
  await page.keyboard.type("gi");
  await leave(page, () => page.keyboard.press("Enter"));
  assert.deepEqual(await texts(page, "#runs .id"), ["gift-1"]);
  await shows(page, "#scope", "any id");
  await page.goBack();
  assert.equal((await texts(page, "#runs .id")).length, 6);
});

test("the keyboard leads to a run and into its nodes, and markup stays text", async () => {
  await page.goto(home);
  for (const key of /** @type {const} */ (["j", "j", "j", "j", "k"])) await page.keyboard.press(key);
  await leave(page, () => page.keyboard.press("Enter"));
  await shows(page, "h1", "order-4");
  await shows(page, "#inputs pre", JSON.stringify(MARKUP));
  assert.deepEqual(await page.evaluate(() => ["ran" in window, document.images.length]), [false, 0]);
  for (const key of /** @type {const} */ (["j", "j", "Enter"])) await page.keyboard.press(key);
  assert.deepEqual(await texts(page, ".row[open] .name span"), ["reserve"]);
});

test("the policy blocks a script and a style that get into a page", async () => {
  const outcome = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = 1" }));
    document.body.setAttribute("style", "display: none");
    return ["ran" in window, getComputedStyle(document.body).display];
  });
  assert.deepEqual(outcome, [false, "block"]);
  await page.goto(home);
  assert.ok(world.faults.splice(0).length >= 2);
});

test("a signal is previewed, refused and sent, and an open page follows the run", async () => {
  const watcher = await world.tab();
  await watcher.goto(`${home}run?id=order-3`);
  await watcher.click('.row[data-key="approval"] > summary');
  await watcher.click("#zoom-in");
  const zoom = () => watcher.$eval("#graph svg", (svg) => (svg.clientWidth / svg.viewBox.baseVal.width).toFixed(2));
  const zoomed = await zoom();
  await watcher.$eval("#graph", (pane) => (pane.scrollLeft = 300));
  assert.deepEqual((await texts(watcher, "#rows > .waiting .name span")).sort(), ["approval", "remind"]);

  await page.bringToFront();
  await page.goto(`${home}run?id=order-3`);
  await shoot(page, "waiting");
  await follow(page, "Send approval");
  await shows(page, "#effects", "Decision");
  await page.type("#value", '"maybe"');
  await leave(page, () => page.click("#confirm"));
  await shows(page, "#refusal", "unknown variant `maybe`");
  await shoot(page, "refused");
  assert.equal(await page.$eval("textarea", (area) => area.value), '"maybe"');
  await page.$eval("textarea", (area) => (area.value = '"approve"'));
  await leave(page, () => page.click("#confirm"));
  await shows(page, "#notice", "sent and accepted");
  assert.equal(page.url(), `${home}run?id=order-3`);

  await watcher.bringToFront();
  await shows(watcher, "h1", "succeeded");
  await shows(watcher, ".row[open] pre", '"approve"');
  await shows(watcher, ".node.succeeded", "ship");
  assert.equal(await zoom(), zoomed);
  assert.ok(await watcher.$eval("#graph", (pane) => pane.scrollLeft > 200));
  assert.equal(await watcher.evaluate(() => document.activeElement?.id), "zoom-in");
  await watcher.close();
});

test("a cancellation names its undos, and waits for a worker that is down", async () => {
  await world.killShop(async () => {
    await page.goto(`${home}run?id=order-4`);
    await follow(page, "Cancel");
    await shows(page, "#effects", "release takes back reserve");
    await shoot(page, "cancel");
    await leave(page, () => page.click("#confirm"));
    await shows(page, "#remark", "asked to cancel");
  });
  await shows(page, "h1", "cancelled");
  await shows(page, ".node.succeeded", "release");
});

test("a confirmation does nothing to a run that has changed since its preview", async () => {
  await page.goto(`${home}act?id=order-5&do=drain`);
  execFileSync(`${PROGRAMS}/workflow-journal`, ["signal", world.journal, "order-5", "approval", '"approve"']);
  await leave(page, () => page.click("#confirm"));
  await shows(page, "#refusal", "has changed since the preview");
  await follow(page, "Back to the run");
  await shows(page, "h1", "failed");
  await shoot(page, "failed");
});

test("Back leads to a run with its rows open and its filter applied", async () => {
  await page.click("#filters .failed");
  await page.click('.row[data-key="charge"] > summary');
  await leave(page, () => page.click('.row[open] a[href^="act"]'));
  await page.goBack();
  await page.waitForSelector('.row[data-key="reserve"][hidden]');
  assert.deepEqual(await texts(page, ".row[open] .name span"), ["charge"]);
});

test("a rerun says what was undone, and the earlier failure stays in sight", async () => {
  await follow(page, "Rerun…");
  await shows(page, "#effects", "reserve was taken back by release, and runs again");
  await shoot(page, "rerun");
  await leave(page, () => page.click("#confirm"));
  await shows(page, "#history", "rerun of what had failed");
  await shows(page, "#failures", "the card was declined");
  await shows(page, "#actions", "Send approval");
  await page.goto(`${home}run?id=order-5`);
  await shoot(page, "after-rerun");
});

test("the timeline of that run stands alone", async () => {
  const file = `${world.folder}/run.html`;
  execFileSync(`${PROGRAMS}/workflow-journal`, ["timeline", world.journal, "order-5", "-o", file]);
  await page.goto(`file://${file}`);
  await shows(page, "#head", "as it stood at");
  await page.click(".node.waiting");
  await shows(page, ".row[open] .facts", "before a rerun");
  assert.deepEqual(await page.$$('a:not([href^="#"])'), []);
  const bars = await page.$$eval('[data-key="reserve"] .bar', (all) => all.map((bar) => bar.getBoundingClientRect().x));
  assert.ok(bars.length === 2 && bars[0] < bars[1], `${bars}`);
  // The first wait for the approval lasted from one call to the next.
  const wait = await page.$eval('[data-key="approval"] .bar', (bar) => bar.getBoundingClientRect().width);
  assert.ok(wait > 50, `${wait}`);
});

test("a workflow's page counts the failures of each node", async () => {
  await page.goto(home);
  await follow(page, "Fulfil");
  const charge = (await texts(page, "#figures tr")).find((row) => row.startsWith("charge"));
  assert.match(charge ?? "", /^charge 5 2 \(40\.0%\) 1 \(20\.0%\) \S+s \S+s order-5$/);
  await shoot(page, "workflow");
});

test("a narrow, dark window needs no scrolling sideways", async () => {
  const phone = await world.tab();
  await phone.setViewport({ width: 380, height: 800 });
  await phone.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  const pages = { list: "", run: "run?id=order-2", action: "act?id=order-2&do=rerun", workflow: "workflow?name=Fulfil" };
  for (const [name, address] of Object.entries(pages)) {
    await phone.goto(home + address);
    const seen = await phone.evaluate(() => [document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]);
    await shoot(phone, `narrow-${name}`);
    assert.deepEqual(seen, [380, "rgb(16, 19, 24)"], name);
  }
  await phone.close();
});

test("a shared link asks for the token, and then leads to its page", async () => {
  const colleague = await world.tab(await world.browser.createBrowserContext());
  assert.equal((await colleague.goto(`${home}run?id=order-2`))?.status(), 401);
  await shoot(colleague, "locked");
  await colleague.type("#unlock input", world.entrance);
  await leave(colleague, () => colleague.keyboard.press("Enter"));
  assert.equal(colleague.url(), `${home}run?id=order-2`);
  // This one has the folder of an earlier console.
  await colleague.goto(new URL("/0123456789abcdef/run?id=order-1", home).href);
  await shows(colleague, "h1", "order-1");
  await colleague.close();
});

test("a server on another port gets no cookie, and its form is refused", async () => {
  await page.goto(`${home}act?id=order-1&do=remove`);
  const form = await page.$eval("form", (form) => form.outerHTML.replace('action="', `action="${new URL(".", location.href)}`));
  /** @type {(string | undefined)[]} */
  const cookies = [];
  const neighbour = http.createServer((request, response) => {
    cookies.push(request.headers.cookie);
    response.setHeader("content-type", "text/html").end(form);
  });
  await once(neighbour.listen(0, "127.0.0.1"), "listening");
  try {
    const { port } = /** @type {import("node:net").AddressInfo} */ (neighbour.address());
    await page.goto(`http://127.0.0.1:${port}/`);
    await leave(page, () => page.click("#confirm"));
    await shows(page, "#problem", "another `Origin`");
    assert.deepEqual([...new Set(cookies)], [undefined]);
  } finally {
    neighbour.close().closeAllConnections();
  }
});

test("a second console leaves the first open, and a page says when its console is gone", async () => {
  const second = await world.startConsole("--read-only");
  try {
    await page.goto(second.address.replace("/?", "/run?id=order-2&"));
    await shows(page, "#banner", "read-only");
    assert.deepEqual(await page.$$('a[href^="act"]'), []);
  } finally {
    await second.stop();
  }
  await shows(page, "#pulse", "the console does not answer");

  await page.goto(`${home}run?id=order-1`);
  await follow(page, "Remove");
  await leave(page, () => page.click("#confirm"));
  await shows(page, "#notice", "removed");
  await shows(page, "#counts a", "5 all");
});
