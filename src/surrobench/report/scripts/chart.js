// A `Chart` (see chart.py) as Vega views, one for each panel.
const PIXELS = 84; // to an inch of the figure on paper
const NARROWEST = 250; // pixels of a panel that has neighbours

function chart(container, data) {
  let views = [],
    placed = [],
    looks = new Map();

  // Makes the boxes at their full size, which is quick. `draw` fills them.
  function layOut(width) {
    const shown = data.methods.filter((method) => !hidden.has(method));
    const drawn = data.named ? shown : shown.slice(0, data.drawn);
    const banded = drawn.length > data.banded ? [drawn[0], drawn.at(-1)] : drawn;
    looks = new Map(
      shown.map((method, order) => [
        method,
        { ...METHODS.get(method), order, grey: !drawn.includes(method), banded: banded.includes(method) },
      ]),
    );
    const panels = data.panels.filter((panel) => !panel.method || drawn.includes(panel.method));
    const most = clamp(Math.floor(width / NARROWEST), 1, data.columns);
    const columns = Math.ceil(panels.length / Math.ceil(panels.length / most)) || 1;
    placed = panels.map((panel) => {
      const height = Math.min(panel.height * PIXELS, panel.y?.levels.length ? Infinity : 0.8 * width);
      return { panel, ...plotBox(panel.title, panel.y?.label, panel.x?.label, Math.round(height)) };
    });
    const grid = element("div", { className: "panels" }, ...placed.map((each) => each.box));
    grid.style.gridTemplateColumns = `repeat(${columns}, minmax(0, 1fr))`;
    const named = new Map(data.panels.flatMap((panel) => panel.layers).map((layer) => [layer.name, layer]));
    named.delete("");
    const keys = [...named.values()].map((layer) => key(layer.name, keyLook(layer)));
    const printed =
      data.named || data.panels[0]?.method ? [] : drawn.map((method) => key(method, looks.get(method)));
    for (const each of printed) each.className = "on-paper";
    const none = panels.length ? "" : "The methods of this figure are hidden.";
    container.replaceChildren(grid, element("div", { className: "keys" }, ...printed, ...keys, none));
  }

  async function draw() {
    for (const view of views) view.finalize();
    const rows = placed.map(({ panel }) => panel.layers.map((layer) => rowsOf(layer, looks)));
    const values = (name, i) =>
      (data.shared.includes(name) ? rows : [rows[i]]).flat(2).flatMap((row) => {
        const band = name === "y" && row.banded ? [row.low, row.high] : [];
        return [row[name], row[`${name}2`], ...band];
      });
    views = await Promise.all(
      placed.map(({ panel, plot }, i) =>
        startView(plot, panelSpec(panel, rows[i], { x: values("x", i), y: values("y", i) }, plot)),
      ),
    );
  }

  function highlight() {
    for (const view of views)
      view.signal("highlighted", looks.has(highlighted) ? highlighted : "").runAsync();
  }
  return { layOut, draw, highlight, methods: data.methods };
}

function keyLook({ mark: kind, colour, marker, line, size }) {
  const dots = kind === "dot" || kind === "ring";
  return {
    colour: colour || INK,
    size,
    hollow: kind === "ring",
    ...(dots ? { marker: marker || "o" } : { line: line || "-" }),
  };
}

// A row for each point of the methods that are shown, with its look. The first method is on top.
function rowsOf(layer, looks) {
  const plain = { colour: INK, marker: "o", line: "-", order: 0, banded: true };
  const all = layer.series.map((series) => ({
    series,
    look: series.method ? looks.get(series.method) : plain,
  }));
  const shown = all.filter(({ look }) => look).sort((a, b) => b.look.order - a.look.order);
  return shown.flatMap(({ series: { method, ...columns }, look }, series) => {
    const count = (columns.x ?? columns.y).length,
      every = Math.max(Math.floor(count / 6), 1);
    const common = {
      method,
      series,
      colour: layer.colour || look.colour,
      grey: look.grey,
      banded: look.banded,
      shape: SHAPES[layer.marker || look.marker],
      dashes: DASHES[layer.line || look.line],
    };
    return Array.from({ length: count }, (_, i) => ({
      ...common,
      ...Object.fromEntries(Object.entries(columns).map(([name, values]) => [name, values[i]])),
      // Markers on a line are staggered, so that lines that coincide both show.
      marked: method && !look.grey && i % every === Math.floor((series * every) / shown.length),
    }));
  });
}
