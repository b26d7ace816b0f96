// @ts-check
// A running `orders` example, a console on its journal, and Chromium.
"use strict";

const assert = require("node:assert/strict");
const { spawn, execFileSync } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const puppeteer = require("puppeteer-core");

/** @typedef {import("puppeteer-core").Page} Page */

/** Where cargo has put `workflow-journal` and `examples/orders`. */
const PROGRAMS = process.env.PROGRAMS ?? "target/debug";

/**
 * Starts a program, and gives the address that it prints first.
 * @param {string} program
 * @param {string[]} words
 */
async function listening(program, words) {
  const child = spawn(path.join(PROGRAMS, program), words, { stdio: ["ignore", "pipe", "inherit"] });
  const [line] = await once(readline.createInterface(child.stdout), "line");
  const stop = async () => {
    if (child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")) await once(child, "exit");
  };
  return { address: String(line).replace(/.*(?=http:)/, ""), stop };
}

async function open() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "console-"));
  const journal = path.join(folder, "runs.db");
  const startShop = () =>
    listening("examples/orders", ["--port", "0", "--folder", folder, "--ship-after", "300ms", "--remind-after", "1h"]);
  const startConsole = (/** @type {string[]} */ ...words) =>
    listening("workflow-journal", ["serve", journal, "--port", "0", ...words]);
  let shop = await startShop();
  const served = await startConsole();
  const browser = await puppeteer.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    defaultViewport: { width: 1280, height: 900 },
    args: [
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
      // It refuses to start as root with its sandbox.
      ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ],
  });
  /** What pages have thrown, and what their policy has blocked. @type {string[]} */
  const faults = [];

  return {
    folder,
    journal,
    browser,
    faults,
    startConsole,
    entrance: served.address,
    /** @param {import("puppeteer-core").BrowserContext} context */
    async tab(context = browser.defaultBrowserContext()) {
      const page = await context.newPage();
      page.on("pageerror", (error) => faults.push(String(error)));
      page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
      return page;
    },
    /**
     * Two teapots need the manager's approval.
     * @param {string} id
     * @param {Record<string, string | number>} fields
     */
    async order(id, fields = {}) {
      const body = JSON.stringify({ id, product: "tea", quantity: 2, card: "4242", address: "1 Main St", ...fields });
      const headers = { "content-type": "application/json" };
      assert.equal((await fetch(`${shop.address}/orders`, { method: "POST", headers, body })).status, 202);
    },
    /** @param {() => Promise<unknown>} meanwhile */
    async killShop(meanwhile) {
      await shop.stop();
      try {
        await meanwhile();
      } finally {
        shop = await startShop();
      }
    },
    async close() {
      await Promise.all([browser.close(), shop.stop(), served.stop()]);
      fs.rmSync(folder, { recursive: true });
    },
  };
}

/**
 * @param {Page} page
 * @param {string} selector
 */
function texts(page, selector) {
  return page.$$eval(selector, (all) => all.map((element) => (element.textContent ?? "").replace(/\s+/g, " ").trim()));
}

/**
 * Waits until something that `selector` finds has this text.
 * @param {Page} page
 * @param {string} selector
 * @param {string} text
 */
async function shows(page, selector, text) {
  const has = (/** @type {string} */ selector, /** @type {string} */ text) =>
    [...document.querySelectorAll(selector)].some((element) => element.textContent?.replace(/\s+/g, " ").includes(text));
  await page.waitForFunction(has, { polling: 50 }, selector, text).catch(async () => {
    assert.fail(`${selector} lacks "${text}": ${await texts(page, "body > :not(script)")}`);
  });
}

/**
 * Does something that leads to another page.
 * @param {Page} page
 * @param {() => Promise<unknown>} act
 */
async function leave(page, act) {
  await Promise.all([page.waitForNavigation(), act()]);
}

/**
 * Follows the first link or button with this text.
 * @param {Page} page
 * @param {string} text
 */
function follow(page, text) {
  return leave(page, () => page.click(`:is(a, button)::-p-text(${JSON.stringify(text)})`));
}

/**
 * Keeps a picture if `SCREENSHOTS` names a folder.
 * @param {Page} page
 * @param {string} name
 */
async function shoot(page, name) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: `${folder}/${name}.png`, fullPage: true });
}

module.exports = { PROGRAMS, open, texts, shows, leave, follow, shoot };
