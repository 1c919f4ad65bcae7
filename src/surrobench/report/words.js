// Shows what a method, a measure or a variable means, when it is pointed at or tapped.
document.addEventListener("DOMContentLoaded", () => {
  const main = document.querySelector("main");
  const tip = document.getElementById("meaning");
  const read = (element) => new Map(JSON.parse(element?.dataset.meanings ?? "[]"));
  const general = read(main);
  const words = [...general.keys()].filter((word) => word.length > 1).sort((a, b) => b.length - a.length);
  const escaped = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pattern = new RegExp(`(?<![\\w+-])(${escaped.join("|")})s?(?![\\w+-])`, "g");

  function mark(node, start, end, meaning) {
    const range = new Range();
    range.setStart(node, start);
    range.setEnd(node, end);
    const abbr = document.createElement("abbr");
    abbr.dataset.meaning = meaning;
    range.surroundContents(abbr);
  }

  // In a cell that is just a variable's name, or else wherever a word first occurs. A table that
  // lists its own words has no other variable: its column "p" is not the problem's p.
  function explain(element) {
    const own = element.closest("table")?.dataset.own;
    const names = read(element.closest("section"));
    for (const node of [...element.childNodes].filter((each) => each instanceof Text)) {
      const text = node.data;
      const isName = names.has(text) && (!own || JSON.parse(own).includes(text));
      const whole = isName ? names.get(text) : general.get(text);
      if (whole) mark(node, 0, text.length, whole);
      if (whole || !words.length || element.matches("td.long")) continue;
      const found = [...text.matchAll(pattern)];
      const firsts = found.filter((each, i) => found.findIndex((other) => other[1] === each[1]) === i);
      for (const each of firsts.reverse()) mark(node, each.index, each.index + each[0].length, general.get(each[1]));
    }
  }

  // A block is marked as it comes into sight, since a large report has thousands. Tables that a
  // script fills later are marked when the pointer reaches them.
  const done = new WeakSet();
  function explainBlock(block) {
    for (const each of block?.querySelectorAll(".finding :is(p, li), .caption, th, td:not(.number)") ?? []) {
      if (!done.has(each)) explain(each);
      done.add(each);
    }
  }
  const inSight = new IntersectionObserver((entries) => {
    for (const each of entries) if (each.isIntersecting) explainBlock(each.target);
  });
  for (const block of main.querySelectorAll("figure, details, .finding")) inSight.observe(block);

  document.addEventListener("pointerover", ({ target }) => {
    explainBlock(target.closest("table"));
    const inLegend = target.closest("#methods button");
    const meaning = target.dataset.meaning ?? (inLegend && general.get(inLegend.textContent.trim()));
    tip.hidden = !meaning;
    if (!meaning) return;
    tip.textContent = meaning;
    const { left, top, bottom } = target.getBoundingClientRect();
    const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
    const above = top - tip.offsetHeight - 4;
    tip.style.left = `${Math.max(Math.min(left, room), 8)}px`;
    tip.style.top = `${above > 0 ? above : bottom + 4}px`;
  });
  addEventListener("scroll", () => (tip.hidden = true), { passive: true });
});
