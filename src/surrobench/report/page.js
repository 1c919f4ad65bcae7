// What every report does: its theme, contents, downloads and tables. It runs before the body exists.
(() => {
  const root = document.documentElement;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];

  const setTheme = (theme) => (root.dataset.theme = theme);
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  setTheme(prefersDark.matches ? "dark" : "light");

  // `content` is text or a Blob.
  window.saveFile = (name, content) => {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
  };

  async function saveEmbedded({ file, gzip }) {
    const packed = new Blob([Uint8Array.from(atob(gzip), (byte) => byte.charCodeAt(0))]);
    const stream = packed.stream().pipeThrough(new DecompressionStream("gzip"));
    saveFile(file.split("/").pop(), await new Response(stream).blob());
  }

  // Numbers by value and text by the alphabet. Empty cells come last either way.
  function sortBy(heading) {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    const keys = [...body.rows].map((row) => {
      const text = row.cells[heading.cellIndex].textContent.trim();
      const value = Number(text.replace("∞", "Infinity").replace("−", "-").replace(/\s*[†*%]$/, ""));
      return { row, text, value, empty: text === "" || text === "–" };
    });
    const numeric = keys.every((key) => key.empty || !Number.isNaN(key.value));
    const alphabet = new Intl.Collator("en", { numeric: true });
    const order = (a, b) =>
      numeric ? (a.value > b.value) - (a.value < b.value) : alphabet.compare(a.text, b.text);
    keys.sort((a, b) => a.empty - b.empty || sign * order(a, b));
    body.append(...keys.map((key) => key.row));
  }

  // Each step measures every table before it changes any, so the page is laid out only three times.
  function fit(tables) {
    for (const table of tables) table.classList.remove("tight", "stacked");
    for (const step of ["tight", "stacked"]) {
      tables = tables.filter((table) => table.offsetWidth > table.parentNode.clientWidth);
      for (const table of tables) table.classList.add(step);
    }
    for (const table of tables) {
      const headings = all("thead th", table).map((heading) => heading.textContent);
      const cells = all("td", table);
      const broad = headings.map((heading) => /\S{14}/.test(heading));
      for (const cell of cells) broad[cell.cellIndex] ||= cell.textContent.length > 10;
      for (const cell of cells) {
        cell.dataset.heading = headings[cell.cellIndex] ?? "";
        cell.classList.toggle("broad", broad[cell.cellIndex]);
      }
    }
  }

  function prepare(tables) {
    for (const table of tables.filter((each) => each.matches(".sortable"))) {
      for (const heading of all("thead th", table)) heading.tabIndex = 0;
    }
    fit(tables);
  }

  document.addEventListener("click", ({ target }) => {
    const contents = document.getElementById("contents");
    contents.setAttribute("aria-expanded", target === contents && contents.ariaExpanded !== "true");
    if (target.id === "theme") setTheme(root.dataset.theme === "dark" ? "light" : "dark");
    if (target.dataset.gzip) saveEmbedded(target.dataset);
    const heading = target.closest("table.sortable thead th");
    if (heading) sortBy(heading);
  });
  document.addEventListener("keydown", ({ key, target }) => {
    if (key === "Enter" && target.matches("table.sortable thead th")) sortBy(target);
  });
  document.addEventListener("toggle", ({ target }) => fit(all("table", target)), true);

  document.addEventListener("DOMContentLoaded", () => {
    const main = document.querySelector("main");
    const bar = document.getElementById("bar");
    prepare(all("table", main));
    let width = innerWidth; // a phone changes the height alone whenever its address bar moves
    addEventListener("resize", () => {
      if (innerWidth !== width) fit(all("table", main));
      width = innerWidth;
    });
    new ResizeObserver(() => root.style.setProperty("--bar", `${bar.offsetHeight}px`)).observe(bar);
    new MutationObserver((changes) => {
      const added = changes.flatMap((change) => [...change.addedNodes]);
      const tables = added
        .filter((node) => node instanceof HTMLElement && node.isConnected && !node.matches("abbr"))
        .flatMap((node) => node.closest("table") ?? all("table", node));
      prepare([...new Set(tables)]);
    }).observe(main, { childList: true, subtree: true });
  });

  // Paper is light, and shows what is folded.
  addEventListener("beforeprint", () => {
    if (root.classList.contains("printing")) return;
    const theme = root.dataset.theme;
    const folded = all("main details:not([open])");
    const show = (printing) => {
      root.classList.toggle("printing", printing);
      for (const each of folded) each.open = printing;
      setTheme(printing ? "light" : theme);
      fit(all("main table"));
    };
    show(true);
    addEventListener("afterprint", () => show(false), { once: true });
  });
})();
