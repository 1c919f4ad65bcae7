// The explorer's two plots as Vega specifications. `designs` are in the order of drawing.
// explorer.js sets the signals of STATE, and listens to `drag`.
const STATE = ["within", "ticked", "pointed", "highlighted", "ranges", "lineOpacity"].map((name) => ({
  name,
  value: [],
}));
const DRAG = [
  { name: "start", on: [{ events: "pointerdown", update: "xy()" }] },
  {
    name: "drag",
    on: [
      {
        events: "[pointerdown, window:pointerup] > window:pointermove",
        update: "hypot(x() - start[0], y() - start[1]) > 4 ? [start, xy()] : drag",
      },
    ],
  },
];
const opacityOf = (usual, faint) =>
  `=!within[datum.i] || (highlighted && highlighted !== datum.kind) ? ${faint} : ${usual}`;
const pointedOf = (source) => ({
  name: "one",
  source,
  transform: [{ type: "filter", expr: "datum.i === pointed" }],
});

function scatterSpec(designs, columns, domains, [across, up], plot) {
  const [x, y] = [columns[across], columns[up]];
  const dots = designs
    .map((each) => ({ ...each, x: x.values[each.i], y: y.values[each.i], shape: SHAPES[each.marker] }))
    .filter((each) => each.x != null && each.y != null);
  const frame = frameOf({ x, y }, { x: domains[across], y: domains[up] }, plot);
  const side = (name, j, end) => `=scale('${name}', (ranges[${j}] || domain('${name}'))[${end}])`;
  const box = {
    x: side("x", across, 0),
    x2: side("x", across, 1),
    y: side("y", up, 0),
    y2: side("y", up, 1),
    fill: SOFT,
    opacity: `=ranges[${across}] || ranges[${up}] ? 0.15 : 0`,
  };
  const at = { x: "@x", y: "@y" };
  const dot = {
    ...at,
    shape: "@shape",
    size: "=datum.marker === '*' ? 320 : 56",
    fill: "@colour",
    cursor: "pointer",
    stroke: `=ticked[datum.i] ? '${INK}' : null`,
    strokeWidth: 2,
    opacity: opacityOf(0.85, 0.12),
  };
  return {
    ...frame,
    signals: [...frame.signals, ...STATE, ...DRAG],
    data: [{ name: "dots", values: dots }, pointedOf("dots")],
    marks: [
      { type: "rect", clip: true, encode: { update: encoding(box) } },
      mark("symbol", "dots", dot, { name: "designs" }),
      mark("symbol", "one", { ...at, size: 260, stroke: INK, strokeWidth: 1.5 }, { ...INERT, clip: true }),
    ],
  };
}

// The axes lie one above another, which leaves room for long names and for many of them.
function parallelSpec(designs, columns, scales, read, plot) {
  const used = [...columns.keys()].slice(1);
  const place = (j, value) => ({ x: value == null ? null : scales[j](value), y: j });
  const points = designs.flatMap((each) =>
    used.map((j) => ({ ...each, series: each.i, ...place(j, columns[j].values[each.i]) })),
  );
  const ends = used.flatMap((j) => {
    const values = columns[j].levels.length ? [...columns[j].levels.keys()] : extent(columns[j].values);
    const named = values.length > 5 ? [values[0], values.at(-1)] : [...new Set(values)];
    const room = 1 / Math.min(values.length, 6);
    return named.filter(Number.isFinite).map((value) => ({ ...place(j, value), text: read(j, value), room }));
  });
  const line = { x: "@x", y: "@y", defined: "=datum.x != null" };
  const design = {
    ...line,
    stroke: "@colour",
    strokeWidth: "=ticked[datum.i] ? 2.5 : 1.2",
    opacity: opacityOf("ticked[datum.i] ? 1 : lineOpacity", 0.025),
  };
  const brush = { x: "@x", x2: "@x2", y: "@y", stroke: INK, strokeWidth: 10, opacity: 0.35 };
  const label = {
    x: "@x",
    y: "@y",
    dy: -5,
    text: "@text",
    fontSize: 10,
    limit: "=width * datum.room",
    align: "=datum.x < 0.1 ? 'left' : datum.x > 0.9 ? 'right' : 'center'",
  };
  const names = {
    scale: "y",
    orient: "left",
    values: used,
    domain: false,
    gridColor: SOFT,
    labelLimit: 0.32 * plot.clientWidth,
    encode: { labels: { update: encoding({ text: "=names[datum.value]" }) } },
  };
  return {
    signals: [{ name: "names", value: columns.map((column) => column.label) }, ...STATE, ...DRAG],
    scales: [
      { name: "x", domain: [0, 1], range: "width" },
      { name: "y", domain: [0.5, used.length + 0.3], range: [0, { signal: "height" }], zero: false },
    ],
    axes: [names],
    data: [
      { name: "points", values: points },
      { name: "ends", values: ends },
      { name: "brushes" },
      pointedOf("points"),
    ],
    marks: [
      perSeries("points", mark("line", "series", design), INERT),
      mark("line", "one", { ...line, stroke: INK, strokeWidth: 2.2 }, INERT),
      mark("rule", "brushes", brush, { ...INERT, clip: true }),
      mark("text", "ends", { ...label, stroke: PAPER, strokeWidth: 3 }, INERT),
      mark("text", "ends", label, INERT),
    ],
  };
}
