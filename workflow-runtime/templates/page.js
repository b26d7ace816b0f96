// @ts-check
// The page is complete without this script. It adds filters, zoom, a map, and links between the charts.
"use strict";

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @returns {T[]}
 */
function all(selector, type) {
  return [...document.querySelectorAll(selector)].flatMap((element) => (element instanceof type ? [element] : []));
}

/** The boxes of the graph, by the ids of their rows. */
function shapes() {
  return new Map(all(".node", SVGAElement).map((shape) => [shape.href.baseVal.slice(1), shape]));
}

/**
 * Gives the graph its zoom and its map.
 * @param {HTMLDivElement} pane
 */
function viewer(pane) {
  const [drawing] = all("#graph svg", SVGSVGElement);
  const [map] = all("#map", HTMLDivElement);
  const [lens] = all("#map div", HTMLDivElement);
  let scale = 1;

  /**
   * Keeps the middle of the pane where it is.
   * @param {number} wanted
   */
  function zoom(wanted) {
    const natural = drawing.viewBox.baseVal;
    const x = (pane.scrollLeft + pane.clientWidth / 2) / pane.scrollWidth;
    const y = (pane.scrollTop + pane.clientHeight / 2) / pane.scrollHeight;
    scale = Math.min(Math.max(wanted, Math.min(fitting(), 0.25)), 2);
    drawing.style.width = `${natural.width * scale}px`;
    drawing.style.height = `${natural.height * scale}px`;
    pane.classList.toggle("far", scale < 0.4);
    pane.scrollTo(x * pane.scrollWidth - pane.clientWidth / 2, y * pane.scrollHeight - pane.clientHeight / 2);
    moveLens();
    reveal();
  }

  /** The scale at which the whole graph shows. */
  function fitting() {
    const natural = drawing.viewBox.baseVal;
    const height = parseFloat(getComputedStyle(pane).maxHeight);
    return Math.min(1, (pane.offsetWidth + map.offsetWidth - 4) / natural.width, (height - 4) / natural.height);
  }

  /** @param {Element | undefined} shape */
  function centre(shape) {
    if (!shape) return;
    const [inner, outer] = [shape.getBoundingClientRect(), pane.getBoundingClientRect()];
    pane.scrollBy(
      inner.x - outer.x + (inner.width - pane.clientWidth) / 2,
      inner.y - outer.y + (inner.height - pane.clientHeight) / 2,
    );
  }

  all("#zoom-in", HTMLButtonElement)[0].addEventListener("click", () => zoom(scale * 1.5));
  all("#zoom-out", HTMLButtonElement)[0].addEventListener("click", () => zoom(scale / 1.5));
  all("#zoom-fit", HTMLButtonElement)[0].addEventListener("click", () => zoom(fitting()));

  pane.addEventListener("pointermove", (event) => {
    const isOnScrollbar = event.target === pane;
    if (event.pointerType === "mouse" && event.buttons === 1 && !isOnScrollbar) {
      pane.scrollBy(-event.movementX, -event.movementY);
    }
  });

  /** Paints the whole graph, stretched to the map, with failures on top. */
  function paintMap() {
    const [canvas] = all("#map canvas", HTMLCanvasElement);
    const pen = canvas.getContext("2d");
    if (!pen) return;
    pen.clearRect(0, 0, canvas.width, canvas.height);
    const natural = drawing.viewBox.baseVal;
    const [across, down] = [canvas.width / natural.width, canvas.height / natural.height];
    const layers = { ".node": 1, ".node.critical": 4, ".node.failed": 6 };
    for (const [selector, least] of Object.entries(layers)) {
      for (const box of all(`${selector} rect`, SVGRectElement)) {
        const { e: x, f: y } = box.closest("g")?.transform.baseVal[0].matrix ?? new DOMMatrix();
        const isFailure = selector === ".node.failed";
        pen.fillStyle = getComputedStyle(box)[isFailure ? "color" : "stroke"];
        const [width, height] = [box.width.baseVal.value * across, box.height.baseVal.value * down];
        pen.fillRect(x * across, y * down, Math.max(width, least), Math.max(height, least));
      }
    }
  }

  function moveLens() {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = pane;
    map.hidden = scrollWidth < 1.2 * clientWidth && scrollHeight < 1.2 * clientHeight;
    lens.style.left = `${(100 * scrollLeft) / scrollWidth}%`;
    lens.style.top = `${(100 * scrollTop) / scrollHeight}%`;
    lens.style.width = `${(100 * clientWidth) / scrollWidth}%`;
    lens.style.height = `${(100 * clientHeight) / scrollHeight}%`;
  }

  /** Lets the boxes of a vast graph have their text once they come into sight. */
  function reveal() {
    if (!pane.matches(".vast:not(.far)")) return;
    const [inner, outer] = [drawing.getBoundingClientRect(), pane.getBoundingClientRect()];
    for (const box of all("#graph g:not([data-seen])", SVGGElement)) {
      const { e, f } = box.transform.baseVal[0].matrix;
      const [x, y] = [inner.x + e * scale - outer.x, inner.y + f * scale - outer.y];
      const margin = 400 * scale;
      if (x > -margin && x < outer.width + margin && y > -margin && y < outer.height + margin) box.dataset.seen = "";
    }
  }

  /** @param {PointerEvent} event */
  function followMap(event) {
    if (event.buttons !== 1) return;
    pane.scrollTo(
      (event.offsetX / map.clientWidth) * pane.scrollWidth - pane.clientWidth / 2,
      (event.offsetY / map.clientHeight) * pane.scrollHeight - pane.clientHeight / 2,
    );
  }

  pane.addEventListener("scroll", moveLens);
  pane.addEventListener("scroll", reveal);
  addEventListener("resize", reveal);
  map.addEventListener("pointerdown", followMap);
  map.addEventListener("pointermove", followMap);

  /** @param {Element | null | undefined} shape */
  function highlightEdges(shape) {
    const index = shape?.closest("[data-shape]")?.getAttribute("data-shape");
    for (const edge of all(".edge.near", SVGPathElement)) edge.classList.remove("near");
    for (const edge of all(`.edge[data-ends~="${index}"]`, SVGPathElement)) edge.classList.add("near");
  }

  pane.addEventListener("pointerover", ({ target }) => highlightEdges(target instanceof Element ? target : null));

  /** @param {Element | undefined} shape */
  function show(shape) {
    for (const other of shapes().values()) other.classList.toggle("chosen", other === shape);
    zoom(Math.max(scale, 0.8));
    highlightEdges(shape);
    centre(shape);
    pane.scrollIntoView({ block: "center" });
  }

  document.addEventListener("redrawn", () => {
    paintMap();
    zoom(scale);
  });

  paintMap();
  // A graph that would be too small to read opens where the most is happening.
  zoom(fitting() >= 0.6 ? fitting() : 0.8);
  centre([".failed", ".running", ".waiting", ".critical", ""].flatMap((kind) => all(`.node${kind}`, Element))[0]);
  return { centre, show };
}

/**
 * Filters and sorts the rows, and links them with the graph.
 * @param {HTMLFormElement} filters
 */
function chart(filters) {
  const graph = all("#graph", HTMLDivElement).map(viewer).at(0);
  const [list] = all("#rows", HTMLDivElement);
  /** In the order of their starts. @type {HTMLDetailsElement[]} */
  let rows = [];

  function findRows() {
    rows = all("#rows > .row", HTMLDetailsElement);
    list.style.setProperty("--rows", String(rows.length || 1));
  }

  /** Makes rows of the batches that are still text, or of the `most` first, and says if there were any. */
  function unpack(most = Infinity) {
    const batches = all("#rows > noscript", HTMLElement);
    for (const batch of batches.slice(0, most)) batch.outerHTML = batch.textContent ?? "";
    if (batches.length > 0 && batches.length <= most) findRows();
    return batches.length > 0;
  }

  function unpackInTurns() {
    requestAnimationFrame(() => setTimeout(() => unpack(1) && unpackInTurns()));
  }

  /** Gives the box of the first row that passes, if there is a filter. */
  function filter() {
    unpack();
    const [form, boxes] = [new FormData(filters), shapes()];
    const kind = String(form.get("kind") ?? "");
    const text = String(form.get("text")).trim().toLowerCase();
    for (const row of rows) {
      const isKind = kind === "" || row.classList.contains(kind);
      const hidden = !isKind || !row.dataset.key?.toLowerCase().includes(text);
      row.hidden = hidden;
      boxes.get(row.id)?.classList.toggle("dimmed", hidden);
    }
    const first = rows.find((row) => !row.hidden);
    all("#nothing", HTMLElement)[0].hidden = first !== undefined;
    return first && (kind !== "" || text !== "") ? boxes.get(first.id) : undefined;
  }

  function sortByLength() {
    unpack();
    list.append(...[...rows].sort((a, b) => Number(b.dataset.nanos) - Number(a.dataset.nanos)));
  }

  function arrange() {
    if (document.querySelector("#longest:checked")) sortByLength();
    filter();
  }

  /** @param {string | undefined} id */
  function openRow(id) {
    if (!id || !/^n\d+$/.test(id)) return;
    unpack();
    const row = rows.find((candidate) => candidate.id === id);
    if (!row) return;
    if (row.hidden) {
      filters.reset();
      filter();
    }
    row.open = true;
  }

  filters.addEventListener("input", () => {
    const first = filter();
    graph?.centre(first);
  });
  filters.addEventListener("submit", (event) => event.preventDefault());
  document.addEventListener("change", ({ target }) => {
    if (!(target instanceof HTMLInputElement) || target.id !== "longest") return;
    if (target.checked) sortByLength();
    else list.append(...rows);
  });
  document.addEventListener("click", ({ target }) => {
    if (!(target instanceof Element)) return;
    openRow(target.closest("a")?.getAttribute("href")?.slice(1));
    if (target.matches(".locate")) graph?.show(shapes().get(target.closest(".row")?.id ?? ""));
  });
  document.addEventListener("redrawn", () => {
    findRows();
    arrange();
  });
  // Back brings the choices back without an event of their own.
  addEventListener("pageshow", () => setTimeout(() => {
    const isChosen = [...new FormData(filters).values()].some(Boolean) || document.querySelector("#longest:checked");
    if (isChosen) arrange();
  }));

  findRows();
  unpackInTurns();
  openRow(location.hash.slice(1));
}

all("#filters", HTMLFormElement).forEach(chart);
