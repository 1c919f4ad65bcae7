// The legend, and when each figure is drawn: only as it nears the screen, or for print.
const figures = new Map(
  [...document.querySelectorAll(".chart, .explorer")].map((container) => {
    const data = JSON.parse(container.querySelector("script").textContent);
    return [container, { ...{ chart, explorer }[data.kind](container, data), near: false, drawn: false }];
  }),
);
const main = document.querySelector("main");
let laidOutFor;

function draw(figure) {
  if (!figure.drawn) figure.draw();
  figure.drawn = true;
}

function layOut(some) {
  laidOutFor = main.firstElementChild.clientWidth;
  for (const figure of some) {
    figure.layOut(laidOutFor);
    figure.drawn = false;
  }
  some.filter((figure) => figure.near).forEach(draw);
}

function highlight(method) {
  highlighted = method;
  for (const figure of figures.values()) if (figure.near && figure.drawn) figure.highlight();
}

function legend(methods) {
  const show = (isShown) => {
    for (const method of methods) isShown(method) ? hidden.delete(method) : hidden.add(method);
    buttons.forEach((button, i) => (button.ariaPressed = !hidden.has(methods[i])));
    everyMethod.disabled = !hidden.size;
    layOut([...figures.values()].filter((figure) => figure.methods.length));
  };
  const buttons = methods.map((method) =>
    element(
      "button",
      {
        ariaPressed: true,
        title: "Click to hide or show it in every figure. Double-click to show it alone.",
        onclick: () => show((each) => hidden.has(each) === (each === method)),
        ondblclick: () => show((each) => each === method),
        onpointerenter: () => highlight(method),
        onpointerleave: () => highlight(""),
        onfocus: ({ target }) => target.matches(":focus-visible") && highlight(method),
        onblur: () => highlight(""),
      },
      sample(METHODS.get(method)),
      method,
    ),
  );
  const everyMethod = element(
    "button",
    { className: "all", disabled: true, onclick: () => show(() => true) },
    "Show all",
  );
  document.getElementById("methods").append(element("small", {}, "Click to hide:"), ...buttons, everyMethod);
}

const compared = new Set([...figures.values()].flatMap((figure) => figure.methods));
if (compared.size > 1) legend([...METHODS.keys()].filter((method) => compared.has(method)));
layOut([...figures.values()]);

const watcher = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      const figure = figures.get(target);
      figure.near = isIntersecting && target.checkVisibility();
      if (figure.near) figure.drawn ? figure.highlight() : draw(figure);
    }
  },
  { rootMargin: "200px" },
);
function watch() {
  watcher.disconnect();
  for (const container of figures.keys()) watcher.observe(container);
}
watch();
document.addEventListener("toggle", watch, true); // a figure may have been unfolded

const fitWidth = () => main.firstElementChild.clientWidth !== laidOutFor && layOut([...figures.values()]);
let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(fitWidth, 100);
});
addEventListener("afterprint", () => setTimeout(fitWidth));
addEventListener("beforeprint", () => {
  highlight("");
  fitWidth(); // page.js has by now given the page the paper's width
  figures.forEach(draw);
});
