// An `Explorer` (see section.py): a scatter plot, parallel coordinates, a table and a shape, linked.
function explorer(container, data) {
  const { columns, looks, kinds, outlines } = data;
  const rows = [...kinds.keys()];
  const domains = columns.map((column) => domainOf(column, column.values));
  const read = (j, value) => reading(columns[j], domains[j], value);
  const cell = (j, i) => read(j, columns[j].values[i]);
  const ofMethods = data.heading === "method";
  const kindOf = (i) => looks[kinds[i]].name;
  const pair = [...data.pair];
  const ranges = new Map(); // by column: what the reader has narrowed it to
  const ticked = new Set();
  let pointed = data.first,
    parts,
    scatter,
    parallel;

  // A value's share of its axis, and back.
  const scales = columns.map((column, j) => {
    const [to, from] = column.log ? [Math.log, Math.exp] : [Number, Number];
    const [low, high] = domains[j].map(to);
    return Object.assign((value) => (to(value) - low) / (high - low), {
      invert: (share) => from(low + share * (high - low)),
    });
  });
  const isShown = (i) => !(ofMethods && hidden.has(kindOf(i)));
  const isWithin = (i) =>
    [...ranges].every(([j, [low, high]]) => {
      const value = columns[j].values[i];
      return value != null && value >= low && value <= high;
    });
  const passing = () => rows.filter((i) => isShown(i) && isWithin(i));
  const chosen = () => (ticked.size ? rows.filter((i) => ticked.has(i)) : passing());

  function layOut(width) {
    const menu = (k) => {
      const options = columns.map((column, j) =>
        element("option", { value: j, selected: j === pair[k] }, column.label),
      );
      const onchange = ({ target }) => {
        pair[k] = Number(target.value);
        drawScatter().then(update);
      };
      return element("select", { onchange, ariaLabel: ["Across", "Up"][k] }, ...options);
    };
    const front = plotBox("", menu(1), menu(0), 300);
    const lines = plotBox("", "", "", Math.max(330, 26 * columns.length));
    [front.plot.ariaLabel, lines.plot.ariaLabel] = ["Scatter plot of the designs", "Parallel coordinates"];
    const clear = () => {
      ranges.clear();
      ticked.clear();
      update();
    };
    const save = () => saveFile(data.file, [data.csv[0], ...chosen().map((i) => data.csv[i + 1])].join(""));
    parts = {
      front: front.plot,
      lines: lines.plot,
      fits: Math.max(Math.floor(width / 105), 2),
      shape: element("div", { className: "shape" }),
      values: element("dl"),
      count: element("span", { className: "count", role: "status" }),
      save: element("button", { className: "save", onclick: save }),
      table: element("div", { className: "rows" }),
    };
    const hint =
      "Drag over the plot, or along any axis, to narrow the designs. Point at one to see it, and click to tick it.";
    container.replaceChildren(
      element("p", { className: "caption on-screen" }, hint),
      element("div", { className: "views" }, front.box, lines.box),
      element(
        "div",
        { className: "keys" },
        ...looks.map((look) =>
          Object.assign(key(look.name, { ...look, line: "", size: look.marker === "*" ? 2 : 1 }), {
            className: ofMethods ? "on-paper" : "",
          }),
        ),
      ),
      element("div", { className: "pointed" }, parts.shape, parts.values),
      element(
        "div",
        { className: "actions on-screen" },
        parts.count,
        element("button", { className: "clear", onclick: clear }, "Clear"),
        parts.save,
      ),
      parts.table,
    );
    describe();
  }

  // `narrow` gets the two ends of a drag, in pixels.
  function listen(view, narrow) {
    let dragged = false;
    view.addSignalListener("drag", (_, corners) => {
      dragged = true;
      narrow(...corners);
      queueMicrotask(update);
    });
    view.addEventListener("pointerdown", () => (dragged = false));
    view.addEventListener("pointerover", (_, item) => item?.datum?.i != null && point(item.datum.i));
    view.addEventListener("click", (_, item) => !dragged && item?.datum?.i != null && tick(item.datum.i));
    return view;
  }
  const ordered = (a, b) => (a < b ? [a, b] : [b, a]);
  const designs = () =>
    rows
      .filter(isShown)
      .sort((a, b) => kinds[b] - kinds[a] || b - a)
      .map((i) => ({ i, kind: kindOf(i), colour: looks[kinds[i]].colour, marker: looks[kinds[i]].marker }));

  async function drawScatter() {
    scatter?.finalize();
    const spec = scatterSpec(designs(), columns, domains, pair, parts.front);
    scatter = listen(await startView(parts.front, spec), (from, to) => {
      ["x", "y"]
        .map((name) => scatter.scale(name))
        .forEach((scale, k) => ranges.set(pair[k], ordered(scale.invert(from[k]), scale.invert(to[k]))));
    });
  }

  async function drawParallel() {
    parallel?.finalize();
    const spec = parallelSpec(designs(), columns, scales, read, parts.lines);
    parallel = listen(await startView(parts.lines, spec), (from, to) => {
      const j = clamp(Math.round(parallel.scale("y").invert(from[1])), 1, columns.length - 1);
      ranges.set(j, ordered(...[from, to].map(([x]) => scales[j].invert(parallel.scale("x").invert(x)))));
    });
  }

  function drawTable() {
    const listed = [...columns.keys()].slice(1, parts.fits);
    const line = (tag, first, kind, text) =>
      element(
        "tr",
        {},
        element(tag, {}, ...first),
        element(tag, {}, kind),
        ...listed.map((j) => element(tag, { className: "number" }, text(j))),
      );
    parts.rows = rows.map((i) => {
      const box = element("input", {
        type: "checkbox",
        ariaLabel: `Tick ${columns[0].label} ${cell(0, i)}`,
        onfocus: () => point(i),
      });
      const row = line("td", [box, cell(0, i)], kindOf(i), (j) => cell(j, i));
      return Object.assign(row, { onpointerenter: () => point(i), onclick: () => tick(i) });
    });
    const head = element(
      "thead",
      {},
      line("th", [columns[0].label], data.heading, (j) => columns[j].label),
    );
    parts.table.replaceChildren(
      element("table", { className: "sortable" }, head, element("tbody", {}, ...parts.rows)),
    );
  }

  // The design that was last pointed at: its shape, and every value.
  function describe() {
    const pairs = [
      [data.heading, kindOf(pointed)],
      ...columns.map((column, j) => [column.label, cell(j, pointed)]),
    ];
    parts.values.replaceChildren(
      ...pairs.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))),
    );
    parts.shape.innerHTML = outlineBox
      ? `<svg viewBox="${outlineBox}"><polygon points="${outlines[pointed] ?? ""}"/></svg>`
      : "";
  }
  const reach = (k) =>
    extent(Object.values(outlines).flatMap((points) => points.filter((_, n) => n % 2 === k)))[1];
  const outlineBox = Object.keys(outlines).length && `-10 -10 ${reach(0) + 20} ${reach(1) + 20}`;

  function point(i) {
    pointed = i;
    describe();
    for (const view of [scatter, parallel]) view.signal("pointed", i).runAsync();
  }
  function tick(i) {
    if (!ticked.delete(i)) ticked.add(i);
    update();
  }

  function update() {
    const within = new Set(passing());
    const state = {
      within: rows.map((i) => within.has(i)),
      ticked: rows.map((i) => ticked.has(i)),
      pointed,
      highlighted: ofMethods && !hidden.has(highlighted) ? highlighted : "",
      ranges: columns.map((_, j) => ranges.get(j)),
      lineOpacity: clamp(6 / Math.sqrt(within.size), 0.25, 0.9),
    };
    parallel.data(
      "brushes",
      [...ranges].map(([j, ends]) => ({ y: j, x: scales[j](ends[0]), x2: scales[j](ends[1]) })),
    );
    for (const view of [scatter, parallel]) {
      for (const [name, value] of Object.entries(state)) view.signal(name, value);
      view.runAsync();
    }
    for (const i of rows) {
      parts.rows[i].hidden = !within.has(i) && !ticked.has(i);
      parts.rows[i].querySelector("input").checked = ticked.has(i);
    }
    const limits = [...ranges]
      .filter(([j]) => !columns[j].levels.length)
      .map(([j, [low, high]]) => `${columns[j].label} from ${read(j, low)} to ${read(j, high)}`);
    parts.count.textContent = [`${within.size} of ${rows.length} designs`, ...limits].join("; ");
    parts.save.textContent = ticked.size
      ? `Save the ${ticked.size} ticked as CSV`
      : `Save ${within.size === 1 ? "this one" : `these ${within.size}`} as CSV`;
    parts.save.disabled = !chosen().length;
  }

  async function draw() {
    await Promise.all([drawScatter(), drawParallel()]);
    drawTable();
    update();
  }
  return { layOut, draw, highlight: update, methods: ofMethods ? looks.map((look) => look.name) : [] };
}
