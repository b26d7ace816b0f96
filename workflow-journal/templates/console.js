
// The console's own script. It follows that of the timeline's page, and keeps a page up to date.

/** The pause between two looks, in milliseconds. */
const PAUSE = 1000;
/** After a slow answer the pause is so many times as long as that took, to leave the machine to the runs. */
const LEISURE = 30;
/** The attributes that the reader or a script sets, and that new markup leaves alone. */
const OWN_ATTRIBUTES = ["open", "style", "hidden", "data-ago", "data-seen"];

/** @param {Node} node */
function identity(node) {
  return node.nodeName + (node instanceof Element ? `#${node.getAttribute("data-key") ?? node.id}` : "");
}

/**
 * Makes `old` like `fresh`, but keeps its elements, and with them focus, selection and what is open.
 * @param {Node} old
 * @param {Node} fresh
 */
function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.includes(name) || old.getAttribute(name) === value) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }

  /** @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const child of [...old.childNodes].reverse()) {
    const key = identity(child);
    spare.get(key)?.push(child) ?? spare.set(key, [child]);
  }
  const children = [...fresh.childNodes].map((child) => {
    const kept = spare.get(identity(child))?.pop();
    if (kept) morph(kept, child);
    return kept ?? child;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();
  let next = old.firstChild;
  for (const child of children) {
    // An element that is moved loses its focus and its scroll position, so text gives way.
    while (child instanceof Element && next instanceof Text) {
      const text = next;
      next = text.nextSibling;
      text.remove();
    }
    if (child === next) next = child.nextSibling;
    else old.insertBefore(child, next);
  }
}

/** Says of each time how long ago it is. */
function tellAges() {
  /** @type {[number, string][]} */
  const units = [[86400, "d"], [3600, "h"], [60, "min"], [1, "s"]];
  const now = Date.now();
  for (const time of all("time", HTMLTimeElement)) {
    const seconds = (now - Date.parse(time.dateTime)) / 1000;
    if (Number.isNaN(seconds)) continue;
    const [size, unit] = units.find(([size]) => Math.abs(seconds) >= 2 * size) ?? [1, "s"];
    const amount = `${Math.floor(Math.abs(seconds) / size)}${unit}`;
    time.dataset.ago = seconds < -1 ? `in ${amount}` : `${amount} ago`;
    time.title = new Date(time.dateTime).toString();
  }
}

/**
 * Fetches the page again, and gives what kept it from being brought up to date.
 * @param {HTMLElement} main
 */
async function refresh(main) {
  const response = await fetch(location.href, { headers: { "If-None-Match": main.dataset.live ?? "" } });
  if (response.status === 304) return undefined;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  const content = fresh.querySelector("main");
  if (!response.ok || !content) return fresh.querySelector("#problem")?.textContent ?? response.statusText;
  // Without scripts, the parser has read the later rows too.
  for (const batch of content.querySelectorAll("noscript")) batch.replaceWith(...batch.childNodes);
  const focused = document.activeElement;
  morph(main, content);
  document.title = fresh.title;
  document.dispatchEvent(new Event("redrawn"));
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
  return undefined;
}

/** @param {HTMLElement} main */
async function follow(main) {
  const [pulse] = all("#pulse", HTMLElement);
  pulse.textContent = "live";
  for (let pause = PAUSE; ; ) {
    await new Promise((resolve) => setTimeout(resolve, pause));
    if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    const began = performance.now();
    const trouble = await refresh(main).catch(() => "the console does not answer");
    pause = Math.min(Math.max(PAUSE, LEISURE * (performance.now() - began)), 30 * PAUSE);
    const status = trouble === undefined ? "live" : `Not up to date: ${trouble}`;
    if (pulse.textContent !== status) pulse.textContent = status;
    pulse.classList.toggle("lost", trouble !== undefined);
    tellAges();
  }
}

/**
 * Goes to this page with one more parameter. A form would lose the others, or change their line breaks.
 * @param {string} selector
 * @param {string} name
 * @param {(text: string, form: HTMLFormElement) => string} value
 */
function addsParameter(selector, name, value) {
  for (const form of all(selector, HTMLFormElement)) {
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const address = new URL(location.href);
      address.searchParams.set(name, value(String(new FormData(form).get(name)), form));
      location.assign(address);
    });
  }
}

/** @param {string} key */
function asInPath(key) {
  const escape = (/** @type {string} */ mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(key).replace(/[!'()*~]/g, escape);
}

/**
 * The cookie is good for one folder. Storage is kept apart by port, so it can lead a link there that has
 * another folder, or none.
 */
function findFolder() {
  const [, folder, page] = location.pathname.match(/^(.*)\/(.*)$/) ?? [];
  if (document.querySelector("#banner")) return localStorage.setItem("folder", folder);
  const known = document.querySelector("#unlock") && localStorage.getItem("folder");
  if (known && known !== folder) location.replace(`${location.origin}${known}/${page}${location.search}${location.hash}`);
}

/**
 * Tells a row from all others, also those with its name.
 * @param {Element | null | undefined} row
 * @returns {string}
 */
function pathOf(row) {
  return row ? `${pathOf(row.parentElement?.closest(".row"))}/${row.getAttribute("data-key")}` : "";
}

/** Keeps the open rows in the history's entry, so that Back leads to the page as it was left. */
function rememberOpenRows() {
  const wereOpen = new Set(history.state ?? []);
  if (wereOpen.size > 0) document.dispatchEvent(new Event("redrawn"));
  for (const row of all(".row", HTMLDetailsElement)) row.open ||= wereOpen.has(pathOf(row));
  const note = () => history.replaceState(all(".row[open]", Element).map(pathOf), "");
  document.addEventListener("toggle", note, { capture: true });
}

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  const isTyping = target instanceof Element && target.matches("input:not([type=radio], [type=checkbox]), textarea, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const stops = all("#runs .id a, .row > summary", HTMLElement).filter((stop) => stop.checkVisibility());
  const at = stops.findIndex((stop) => stop === document.activeElement);
  const next = { j: stops[at + 1], k: stops[at - 1], "/": all("[type=search]", HTMLElement)[0] }[key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});

if (document.querySelector("#notice")) {
  history.replaceState(null, "", location.href.replace(/[?&]done=\w+/, ""));
}
addsParameter("#unlock", "token", (text) => text.trim().replace(/^.*token=/, ""));
addsParameter("#jump", "from", (text, form) => ("keys" in form.dataset ? asInPath(text) : text.trim()));
rememberOpenRows();
tellAges();
all("main[data-live]", HTMLElement).forEach(follow);
findFolder();
