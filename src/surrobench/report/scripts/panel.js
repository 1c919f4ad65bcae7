// One panel of a chart as a Vega specification: its marks, and what they tell on hover.
function panelSpec(panel, rows, values, plot) {
  const axes = { x: panel.x, y: panel.y };
  const domains = panel.x && { x: domainOf(panel.x, values.x), y: domainOf(panel.y, values.y) };
  const frame = panel.x ? frameOf(axes, domains, plot) : toScale(values, sizeOf(plot));
  const read = (name, value) => reading(axes[name], domains[name], value);
  const labelled = (name, value) => [axes[name].label, read(name, value)].filter(Boolean).join(": ");
  const curves = [];
  panel.layers.forEach((layer, k) => {
    const isCurve = ["line", "step"].includes(layer.mark) && (layer.size >= 1 || layer.name);
    if (isCurve)
      curves.push(...[...Map.groupBy(rows[k], (row) => row.series).values()].map((own) => ({ layer, own })));
    if (panel.x && !isCurve) for (const row of rows[k]) row.tip = tipOf(layer, row, axes, labelled);
  });
  const strips = panel.x ? stripsOf(curves.reverse(), domains.x, labelled, read, panel.y.label) : [];
  const stripMark = mark("rect", "strips", {
    x: "@from",
    x2: "@to",
    y: 0,
    y2: "=height",
    fill: SOFT,
    fillOpacity: 0,
    tooltip: "@tip",
  });
  stripMark.encode.hover = encoding({ fillOpacity: 0.2 });
  const marks = panel.layers.flatMap((layer, k) => marksOf(layer, `layer${k}`, rows[k]));
  return {
    ...frame,
    signals: [
      ...frame.signals,
      {
        name: "highlighted",
        value: highlighted && rows.flat().some((row) => row.method === highlighted) ? highlighted : "",
      },
    ],
    data: [
      { name: "strips", values: strips },
      ...rows.flatMap((own, k) => [
        { name: `layer${k}`, values: own },
        {
          name: `layer${k}-marked`,
          values: own.filter((row) => row.marked && row.y != null).map((row) => ({ ...row })),
        },
      ]),
    ],
    marks: [stripMark, ...marks].map((each) => ({ clip: Boolean(panel.x) && each.type !== "text", ...each })),
  };
}

// Scales with the same pixels to a unit in both directions, and no axes.
function toScale(values, { width, height }) {
  const [x, y] = [values.x, values.y].map(extent);
  const pixels = Math.min((width - 8) / (x[1] - x[0]), (height - 20) / (y[1] - y[0]));
  const scale = (name, [low, high], length, range) => ({
    name,
    range,
    zero: false,
    domain: [-1, 1].map((side) => (low + high) / 2 + (side * length) / pixels / 2),
  });
  const scales = [scale("x", x, width - 8, "width"), scale("y", y, height - 8, "height")];
  return { scales, signals: [], width: width - 8, height: height - 8, autosize: "none" };
}

function tipOf(layer, row, axes, labelled) {
  if (layer.mark === "link" && !row.method) return undefined;
  const given = ["x", "y"].filter((name) => row[name] != null && (axes[name].label || !row.method));
  const title = [row.method, layer.name].filter(Boolean).join(", ");
  return [title, ...given.map((name) => labelled(name, row[name])), row.text, row.note]
    .filter(Boolean)
    .join("\n");
}

// Upright strips that tell, on hover, the value of every curve at their place.
function stripsOf(curves, [left, right], labelled, read, label) {
  const all = [...new Set(curves.flatMap(({ own }) => own.map((row) => row.x)))].sort((a, b) => a - b);
  const places = all.filter((_, i) => (all.length - 1 - i) % Math.ceil(all.length / 200) === 0);
  return places.map((x, i) => {
    const lines = curves.flatMap(({ layer, own }) => {
      const way = Math.sign(own.at(-1).x - own[0].x) || 1;
      const row = own.findLast((each) => (layer.mark === "step" ? way * (x - each.x) >= 0 : each.x === x));
      if (row?.y == null || (row.grey && curves.length > 20)) return [];
      const band =
        layer.mark === "line" && (row.low != null || row.high != null)
          ? ` (${read("y", row.low)} to ${read("y", row.high)})`
          : "";
      const name = [row.method, layer.name].filter(Boolean).join(", ") || label;
      return `${name}: ${read("y", row.y)}${band}${row.note ? `, ${row.note}` : ""}`;
    });
    const [from, to] = [
      i ? (places[i - 1] + x) / 2 : left,
      i + 1 < places.length ? (places[i + 1] + x) / 2 : right,
    ];
    const heading = curves.length > 1 && label ? [`${label}:`] : [];
    return { from, to, tip: [labelled("x", x), ...heading, ...lines].join("\n") };
  });
}

function marksOf(layer, data, rows) {
  const lit = "datum.method === highlighted";
  const faded = (usual) => `=highlighted && datum.method ? (${lit} ? 1 : 0.1) : ${usual}`;
  const colour = `=datum.grey && !(${lit}) ? '${FAINT}' : datum.colour`;
  const at = { x: "@x", y: "@y" },
    has = (name) => rows.some((row) => row[name] != null);
  const stroke = {
    stroke: colour,
    strokeWidth: 1.8 * layer.size,
    strokeDash: "@dashes",
    opacity: faded(1),
    tooltip: "@tip",
  };
  const dot = { ...at, shape: "@shape", size: 56 * layer.size ** 2, fill: colour, opacity: faded(1) };
  const text = (more) =>
    mark(
      "text",
      data,
      { ...at, text: "@text", align: "center", baseline: "middle", opacity: faded(1), ...more },
      INERT,
    );
  switch (layer.mark) {
    case "line":
    case "step": {
      const interpolate = layer.mark === "step" ? "step-after" : "linear";
      const band = {
        x: "@x",
        y: "@low",
        y2: "@high",
        interpolate,
        fill: "@colour",
        defined: "=datum.low != null && datum.high != null",
        opacity: `=highlighted && datum.method ? (${lit}) * 0.25 : datum.banded * 0.16`,
      };
      const line = {
        ...at,
        ...stroke,
        interpolate,
        defined: "=datum.y != null",
        strokeOpacity: layer.size < 0.7 ? 0.7 : 1,
      };
      return [
        has("low") && perSeries(data, mark("area", "series", band, INERT), INERT),
        perSeries(data, mark("line", "series", line, { interactive: has("tip") }), INERT),
        layer.size >= 1 && mark("symbol", `${data}-marked`, dot, INERT),
      ].filter(Boolean);
    }
    case "dot":
    case "ring": {
      const fill = layer.mark === "ring" ? { fill: PAPER, stroke: colour, strokeWidth: 1.2 } : {};
      return [
        has("low") &&
          mark("rule", data, {
            x: "@x",
            y: "@low",
            y2: "@high",
            stroke: colour,
            strokeWidth: 6,
            opacity: 0.25,
          }),
        mark("symbol", data, {
          ...dot,
          ...fill,
          opacity: faded(rows.length > 30 ? 0.75 : 1),
          tooltip: "@tip",
        }),
        has("text") && text({ dx: 10, dy: -10, fontWeight: "bold" }),
      ].filter(Boolean);
    }
    case "link":
      return [mark("rule", data, { ...at, x2: "@x2", y2: "@y2", ...stroke, strokeDash: [] })];
    case "rule":
      return [
        mark("rule", data, {
          ...(has("x") ? { x: "@x", y: 0, y2: "=height" } : { y: "@y", x: 0, x2: "=width" }),
          ...stroke,
        }),
      ];
    case "text":
      return [text()];
    case "shape":
      return [
        perSeries(
          data,
          mark("line", "series", {
            ...at,
            interpolate: "linear-closed",
            stroke: INK,
            strokeWidth: 1,
            fill: FAINT,
          }),
        ),
      ];
    case "cell": {
      const sides = Object.entries({ x: -0.49, x2: 0.49, y: -0.48, y2: 0.48 }).map(([side, by]) => [
        side,
        `=scale('${side[0]}', datum.${side[0]} + ${by})`,
      ]);
      const fill = "=lerp([0.1, 0.9], datum.shade)";
      return [
        mark("rect", data, {
          ...Object.fromEntries(sides),
          fill: "#0072b2",
          fillOpacity: fill,
          opacity: faded(1),
          tooltip: "@tip",
        }),
        text({ fill: `=datum.shade > 0.6 ? '#fff' : '${INK}'`, fontSize: 13 }),
      ];
    }
  }
}
