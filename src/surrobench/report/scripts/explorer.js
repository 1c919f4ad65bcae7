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
  let pointed = data.first, parts, scatter, parallel;

  // A value's share of its axis, and back.
  const scales = columns.map((column, j) => {
    const [to, from] = column.log ? [Math.log, Math.exp] : [Number, Number];
    const [low, high] = domains[j].map(to);
    return Object.assign((value) => (to(value) - low) / (high - low), { invert: (share) => from(low + share * (high - low)) });
  });
  const isShown = (i) => !(ofMethods && hidden.has(kindOf(i)));
  const isWithin = (i) => [...ranges].every(([j, [low, high]]) => {
    const value = columns[j].values[i];
    return value != null && value >= low && value <= high;
  });
  const backToFront = () => rows.filter(isShown).sort((a, b) => kinds[b] - kinds[a] || b - a);
  const passing = () => rows.filter((i) => isShown(i) && isWithin(i));
  const chosen = () => (ticked.size ? rows.filter((i) => ticked.has(i)) : passing());

  function layOut(width) {
    const menu = (k) => {
      const options = columns.map((column, j) => element("option", { value: j, selected: j === pair[k] }, column.label));
      const onchange = ({ target }) => { pair[k] = Number(target.value); drawScatter().then(update); };
      return element("select", { onchange, ariaLabel: ["Across", "Up"][k] }, ...options);
    };
    const front = plotBox("", menu(1), menu(0), 300);
    const lines = plotBox("", "", "", Math.max(330, 26 * columns.length));
    [front.plot.ariaLabel, lines.plot.ariaLabel] = ["Scatter plot of the designs", "Parallel coordinates"];
    const clear = () => { ranges.clear(); ticked.clear(); update(); };
    const save = () => saveFile(data.file, [data.csv[0], ...chosen().map((i) => data.csv[i + 1])].join(""));
    parts = {
      front: front.plot, lines: lines.plot, fits: Math.max(Math.floor(width / 105), 2),
      shape: element("div", { className: "shape" }), values: element("dl"),
      count: element("span", { className: "count", role: "status" }),
      save: element("button", { className: "save", onclick: save }),
      table: element("div", { className: "rows" }),
    };
    const hint = "Drag over the plot, or along any axis, to narrow the designs. Point at one to see it, and click to tick it.";
    container.replaceChildren(
      element("p", { className: "caption on-screen" }, hint),
      element("div", { className: "views" }, front.box, lines.box),
      element("div", { className: "keys" }, ...looks.map((look) =>
        Object.assign(key(look.name, { ...look, line: "", size: look.marker === "*" ? 2 : 1 }), { className: ofMethods ? "on-paper" : "" }))),
      element("div", { className: "pointed" }, parts.shape, parts.values),
      element("div", { className: "actions on-screen" }, parts.count, element("button", { className: "clear", onclick: clear }, "Clear"), parts.save),
      parts.table,
    );
    describe();
  }

  // Both plots tell the same story through these signals, and report drags and pointing alike.
  const STATE = ["within", "ticked", "pointed", "highlighted", "ranges", "crowded"].map((name) => ({ name, value: [] }));
  const opacity = (usual, faint) =>
    `=!within[datum.i] || (highlighted && highlighted !== datum.kind) ? ${faint} : ${usual}`;
  const lookOf = (i) => ({ i, kind: kindOf(i), colour: looks[kinds[i]].colour, marker: looks[kinds[i]].marker });
  const DRAG = [
    { name: "start", on: [{ events: "pointerdown", update: "xy()" }] },
    { name: "drag", on: [{
      events: "[pointerdown, window:pointerup] > window:pointermove",
      update: "hypot(x() - start[0], y() - start[1]) > 4 ? [start, xy()] : drag",
    }] },
  ];
  function listen(view, narrow) {
    let dragged = false;
    view.addSignalListener("drag", (_, corners) => { dragged = true; narrow(...corners); queueMicrotask(update); });
    view.addEventListener("pointerdown", () => (dragged = false));
    view.addEventListener("pointerover", (_, item) => item?.datum?.i != null && point(item.datum.i));
    view.addEventListener("click", (_, item) => !dragged && item?.datum?.i != null && tick(item.datum.i));
    return view;
  }
  const ordered = (a, b) => (a < b ? [a, b] : [b, a]);

  async function drawScatter() {
    scatter?.finalize();
    const [x, y] = pair.map((j) => columns[j].values);
    const dots = backToFront().filter((i) => x[i] != null && y[i] != null)
      .map((i) => ({ ...lookOf(i), x: x[i], y: y[i], shape: SHAPES[lookOf(i).marker] }));
    const axes = { x: columns[pair[0]], y: columns[pair[1]] };
    const frame = frameOf(axes, { x: domains[pair[0]], y: domains[pair[1]] }, parts.front.clientWidth, 300);
    const side = (name, k, end) => `=scale('${name}', (ranges[${pair[k]}] || domain('${name}'))[${end}])`;
    const box = { x: side("x", 0, 0), x2: side("x", 0, 1), y: side("y", 1, 0), y2: side("y", 1, 1), fill: SOFT };
    scatter = listen(await startView(parts.front, {
      ...frame,
      signals: [...frame.signals, ...STATE, ...DRAG],
      data: [{ name: "dots", values: dots }, { name: "one", source: "dots", transform: [{ type: "filter", expr: "datum.i === pointed" }] }],
      marks: [
        { type: "rect", clip: true, encode: { update: encoding({ ...box, opacity: `=ranges[${pair[0]}] || ranges[${pair[1]}] ? 0.15 : 0` }) } },
        mark("symbol", "dots", {
          x: "@x", y: "@y", shape: "@shape", size: "=datum.marker === '*' ? 320 : 56", fill: "@colour", cursor: "pointer",
          stroke: `=ticked[datum.i] ? '${INK}' : null`, strokeWidth: 2, opacity: opacity(0.85, 0.12),
        }, { name: "designs" }),
        mark("symbol", "one", { x: "@x", y: "@y", size: 260, stroke: INK, strokeWidth: 1.5 }, { interactive: false, clip: true }),
      ],
    }), (from, to) => ["x", "y"].forEach((name, k) =>
      ranges.set(pair[k], ordered(scatter.scale(name).invert(from[k]), scatter.scale(name).invert(to[k])))));
  }

  // The axes lie one above another, which leaves room for long names and for many of them.
  async function drawParallel() {
    parallel?.finalize();
    const used = [...columns.keys()].slice(1);
    const points = backToFront().flatMap((i) => used.map((j) =>
      ({ ...lookOf(i), series: i, x: columns[j].values[i] == null ? null : scales[j](columns[j].values[i]), y: j })));
    const ends = used.flatMap((j) => {
      const values = columns[j].levels.length ? [...columns[j].levels.keys()] : extent(columns[j].values);
      const named = values.length > 5 ? [values[0], values.at(-1)] : [...new Set(values)];
      return named.filter((value) => value != null).map((value) => ({ x: scales[j](value), y: j, text: read(j, value) }));
    });
    const line = { x: "@x", y: "@y", defined: "=datum.x != null" };
    const label = { x: "@x", y: "@y", dy: -5, text: "@text", fontSize: 10, limit: 90, align: "=datum.x < 0.1 ? 'left' : datum.x > 0.9 ? 'right' : 'center'" };
    parallel = listen(await startView(parts.lines, {
      signals: [{ name: "names", value: columns.map((column) => column.label) }, ...STATE, ...DRAG],
      scales: [
        { name: "x", domain: [0, 1], range: "width" },
        { name: "y", domain: [0.5, used.length + 0.3], range: [0, { signal: "height" }], zero: false },
      ],
      axes: [{
        scale: "y", orient: "left", values: used, domain: false, gridColor: SOFT, labelLimit: 0.32 * parts.lines.clientWidth,
        encode: { labels: { update: encoding({ text: "=names[datum.value]" }) } },
      }],
      data: [
        { name: "points", values: points }, { name: "ends", values: ends }, { name: "brushes" },
        { name: "one", source: "points", transform: [{ type: "filter", expr: "datum.i === pointed" }] },
      ],
      marks: [
        perSeries("points", mark("line", "series", {
          ...line, stroke: "@colour", strokeWidth: "=ticked[datum.i] ? 2.5 : 1.2", opacity: opacity("ticked[datum.i] ? 1 : crowded", 0.025),
        }), { interactive: false }),
        mark("line", "one", { ...line, stroke: INK, strokeWidth: 2.2 }, { interactive: false }),
        mark("rule", "brushes", { x: "@x", x2: "@x2", y: "@y", stroke: INK, strokeWidth: 10, opacity: 0.35 }, { interactive: false, clip: true }),
        mark("text", "ends", { ...label, stroke: PAPER, strokeWidth: 3 }, { interactive: false }),
        mark("text", "ends", label, { interactive: false }),
      ],
    }), (from, to) => {
      const j = clamp(Math.round(parallel.scale("y").invert(from[1])), 1, used.length);
      ranges.set(j, ordered(...[from, to].map(([x]) => scales[j].invert(parallel.scale("x").invert(x)))));
    });
  }

  function drawTable() {
    const listed = [...columns.keys()].slice(1, parts.fits);
    const line = (tag, first, kind, text) => element("tr", {}, element(tag, {}, ...first), element(tag, {}, kind),
      ...listed.map((j) => element(tag, { className: "number" }, text(j))));
    parts.rows = rows.map((i) => {
      const box = element("input", { type: "checkbox", ariaLabel: `Tick ${columns[0].label} ${cell(0, i)}`, onfocus: () => point(i) });
      const row = line("td", [box, cell(0, i)], kindOf(i), (j) => cell(j, i));
      return Object.assign(row, { onpointerenter: () => point(i), onclick: () => tick(i) });
    });
    const head = element("thead", {}, line("th", [columns[0].label], data.heading, (j) => columns[j].label));
    parts.table.replaceChildren(element("table", { className: "sortable" }, head, element("tbody", {}, ...parts.rows)));
  }

  // The design that was last pointed at: its shape, and every value.
  function describe() {
    const pairs = [[data.heading, kindOf(pointed)], ...columns.map((column, j) => [column.label, cell(j, pointed)])];
    parts.values.replaceChildren(...pairs.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));
    parts.shape.innerHTML = outlineBox ? `<svg viewBox="${outlineBox}"><polygon points="${outlines[pointed] ?? ""}"/></svg>` : "";
  }
  const reach = (k) => extent(Object.values(outlines).flatMap((points) => points.filter((_, n) => n % 2 === k)))[1];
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
      within: rows.map((i) => within.has(i)), ticked: rows.map((i) => ticked.has(i)), pointed,
      highlighted: ofMethods && !hidden.has(highlighted) ? highlighted : "", ranges: columns.map((_, j) => ranges.get(j)),
      crowded: clamp(6 / Math.sqrt(within.size), 0.25, 0.9), // the opacity of a line
    };
    parallel.data("brushes", [...ranges].map(([j, ends]) => ({ y: j, x: scales[j](ends[0]), x2: scales[j](ends[1]) })));
    for (const view of [scatter, parallel]) {
      for (const [name, value] of Object.entries(state)) view.signal(name, value);
      view.runAsync();
    }
    for (const i of rows) {
      parts.rows[i].hidden = !within.has(i) && !ticked.has(i);
      parts.rows[i].querySelector("input").checked = ticked.has(i);
    }
    const limits = [...ranges].filter(([j]) => !columns[j].levels.length)
      .map(([j, [low, high]]) => `${columns[j].label} from ${read(j, low)} to ${read(j, high)}`);
    parts.count.textContent = [`${within.size} of ${rows.length} designs`, ...limits].join("; ");
    parts.save.textContent = ticked.size ? `Save the ${ticked.size} ticked as CSV` : `Save these ${within.size} as CSV`;
    parts.save.disabled = !chosen().length;
  }

  async function draw() {
    await Promise.all([drawScatter(), drawParallel()]);
    drawTable();
    update();
  }
  return { layOut, draw, highlight: update, methods: ofMethods ? looks.map((look) => look.name) : [] };
}
