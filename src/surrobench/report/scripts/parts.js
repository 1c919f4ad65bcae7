// What charts and explorers share: the legend's state, looks, axes, and starting a Vega view.
const hidden = new Set(); // methods
let highlighted = "";

// matplotlib's names for markers and dashes, in Vega's terms.
const SHAPES = {
  o: "M-.9,0A.9,.9 0 0 0 .9,0A.9,.9 0 0 0 -.9,0Z",
  s: "M-.8,-.8H.8V.8H-.8Z",
  D: "M0,-1.1L1.1,0L0,1.1L-1.1,0Z",
  "^": "M0,-1L1,.8H-1Z",
  v: "M0,1L1,-.8H-1Z",
  P: "M-1,-.35H-.35V-1H.35V-.35H1V.35H.35V1H-.35V.35H-1Z",
  X: "M-1,-.5L-.5,-1L0,-.5L.5,-1L1,-.5L.5,0L1,.5L.5,1L0,.5L-.5,1L-1,.5L-.5,0Z",
  "*": "M0,-1L.24,-.32L.95,-.31L.38,.12L.59,.81L0,.4L-.59,.81L-.38,.12L-.95,-.31L-.24,-.32Z",
};
const DASHES = { "-": [], "--": [6, 3], ":": [1.5, 3], "-.": [6, 3, 1.5, 3] };
const INK = "var(--ink)",
  PAPER = "var(--paper)",
  FAINT = "var(--faint)",
  SOFT = "var(--soft)";
const INERT = { interactive: false };
const CONFIG = {
  aria: false,
  axis: {
    grid: true,
    gridColor: FAINT,
    domainColor: SOFT,
    tickColor: SOFT,
    labelColor: INK,
    labelFontSize: 11,
    labelSeparation: 8,
  },
  text: { fill: INK, fontSize: 11 },
};

// Children that are strings become text, so a name can never be markup.
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// The sample that stands before a name in a legend.
function sample({ colour, marker, line, hollow, size = 1 }) {
  const made = element("span", { className: "sample" });
  const fill = hollow ? PAPER : colour;
  const stroke = line ? `<path d="M0,6H22" stroke-width="2" stroke-dasharray="${DASHES[line]}"/>` : "";
  const scale = Math.min(4 * size, 6);
  const dot = marker
    ? `<path transform="translate(11,6) scale(${scale})" d="${SHAPES[marker]}" fill="${fill}" stroke-width=".25"/>`
    : "";
  made.innerHTML = `<svg width="22" height="12" stroke="${colour}">${stroke}${dot}</svg>`;
  return made;
}
const key = (name, look) => element("span", {}, sample(look), name);

// Vega's encoding from short forms: "@field", "=expression", or a constant.
function encoding(channels) {
  const coded = Object.entries(channels).map(([channel, value]) => {
    const sign = typeof value === "string" && value[0];
    if (sign === "=") return [channel, { signal: value.slice(1) }];
    if (sign !== "@") return [channel, { value }];
    const scale = /^[xy]2?$/.test(channel) ? { scale: channel[0] } : {};
    return [channel, { field: value.slice(1), ...scale }];
  });
  return Object.fromEntries(coded);
}
const mark = (type, data, channels, more = {}) => ({
  type,
  from: { data },
  encode: { update: encoding(channels) },
  ...more,
});

// Marks such as lines, one for each value of the rows' `series`.
const perSeries = (data, inner, more = {}) => ({
  type: "group",
  from: { facet: { name: "series", data, groupby: "series" } },
  marks: [inner],
  ...more,
});

const extent = (values) =>
  values
    .filter((value) => value != null)
    .reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// The ends of an axis: its limits, or else the values with a little room.
function domainOf(axis, values) {
  if (axis.levels.length) return [-0.5, axis.levels.length - 0.5];
  const usable = values.filter((value) => value != null && !(axis.log && value <= 0));
  let [low, high] = usable.length ? extent(usable.map(axis.log ? Math.log : Number)) : [0, 1];
  const pad = 0.04 * (high - low) || (axis.log ? 0.5 : 0.05 * Math.abs(low)) || 0.5;
  [low, high] = [low - pad, high + pad].map(axis.log ? Math.exp : Number);
  return [axis.limits[0] ?? low, axis.limits[1] ?? high];
}

// A value as text, with more digits where the axis spans little of its size.
function reading(axis, [low, high], value) {
  if (value == null) return "–";
  if (axis.levels.length) return axis.levels[Math.round(value)];
  if (Number.isInteger(value) && Math.abs(value) < 1e7) return String(value);
  const more = Math.log10(Math.max(Math.abs(low), Math.abs(high)) / (high - low));
  const rounded = Number(value.toPrecision(4 + Math.floor(clamp(more || 0, 0, 6))));
  return Math.abs(rounded) >= 1e7 || Math.abs(rounded) < 1e-4 ? rounded.toExponential() : String(rounded);
}

const sizeOf = (plot) => ({ width: plot.clientWidth, height: parseFloat(plot.style.height) });

// The scales, axes and signals of a plot with these two axes.
function frameOf(axes, domains, plot) {
  const { width, height } = sizeOf(plot);
  const frame = { scales: [], axes: [], signals: [{ name: "axes", value: axes }] };
  for (const [name, axis] of Object.entries(axes)) {
    const across = name === "x",
      count = axis.levels.length,
      domain = domains[name];
    const range = across ? "width" : count ? [0, { signal: "height" }] : "height";
    frame.scales.push({ name, type: axis.log ? "log" : "linear", domain, range, zero: false });
    const text = `=reading(axes.${name}, domain('${name}'), datum.value)`;
    const values = count ? [...axis.levels.keys()] : axis.log ? logTicks(domain) : undefined;
    const ticks = values ? 2 * values.length : Math.max(3, across ? width / 80 : height / 45);
    const crowded = across && count * Math.max(...axis.levels.map((each) => each.length)) * 7 > width - 80;
    frame.axes.push({
      scale: name,
      orient: across ? "bottom" : "left",
      tickCount: ticks,
      labelOverlap: !count,
      labelFlush: across && !count,
      labelLimit: across ? 90 : 0.42 * width,
      grid: !count,
      encode: { labels: { update: encoding({ text }) } },
      ...(values && { values }),
      ...(axis.integer && { tickMinStep: 1 }),
      ...(crowded && { labelAngle: -40, labelAlign: "right" }),
    });
  }
  return frame;
}

// Powers of ten, with 2 and 5 between them where they are few.
function logTicks([low, high]) {
  if (high < 6 * low) return undefined;
  const steps = high < 300 * low ? [1, 2, 5] : [1],
    ticks = [];
  for (let k = Math.floor(Math.log10(low)); k <= Math.log10(high); k++) {
    ticks.push(...steps.map((step) => Number(`${step}e${k}`)));
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

// A plot's place. Its titles are the page's own text, which wraps and so is never cut.
function plotBox(title, yLabel, xLabel, height) {
  const plot = element("div", { className: "plot", role: "img" });
  plot.ariaLabel = [title, yLabel, xLabel].filter(Boolean).join(", ");
  plot.style.height = `${height}px`;
  const parts = { title, up: yLabel, across: xLabel };
  const [above, up, across] = Object.entries(parts).map(([className, text]) =>
    element("div", { className }, text ?? ""),
  );
  return { plot, box: element("div", { className: "panel" }, above, up, plot, across) };
}

const tip = document.body.appendChild(element("div", { id: "tip", hidden: true }));
function showTip(_, event, item, text) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const left =
    event.clientX + 14 + tip.offsetWidth > innerWidth
      ? event.clientX - 14 - tip.offsetWidth
      : event.clientX + 14;
  const top = Math.min(event.clientY + 14, innerHeight - tip.offsetHeight);
  tip.style.translate = `${Math.max(left, 0)}px ${Math.max(top, 0)}px`;
}
addEventListener("scroll", () => (tip.hidden = true));

// Draws `spec` so that it fills `plot`, and gives the view.
async function startView(plot, spec) {
  const whole = { ...sizeOf(plot), padding: 4, autosize: { type: "fit", contains: "padding" }, ...spec };
  const options = {
    mode: "vega",
    renderer: "svg",
    config: CONFIG,
    actions: false,
    defaultStyle: false,
    tooltip: showTip,
    expressionFunctions: { reading },
  };
  return (await vegaEmbed(plot, whole, options)).view;
}
