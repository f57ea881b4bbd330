// What every page of the book does: landing on the right thing, fitting formulas, and saving its notebook.
{
  const SITE = "REWARDLAB-SITE/"; // as in downloads.py

  // An address names its target. A search result that has none means the first of the words that it marked.
  function land() {
    const marked = document.querySelector("article :is(p, li, td, dt, pre) span.highlighted");
    const target = document.getElementById(decodeURIComponent(location.hash.slice(1))) ?? marked;
    for (let fold = target?.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
    target?.scrollIntoView({ behavior: "instant", block: target === marked ? "center" : "start" });
  }

  // MathJax never breaks a formula in a line of text. One that is wider than its paragraph is cut after its operators.
  function breakLongFormulas() {
    for (const formula of document.querySelectorAll("span.math mjx-math:not(.broken)")) {
      const paragraph = formula.closest("p, li, dd, td, th, summary, h1, h2, h3");
      if (!paragraph?.clientWidth || formula.getBoundingClientRect().width <= paragraph.clientWidth) continue;
      let piece = null;
      for (const atom of [...formula.children]) {
        piece ??= formula.appendChild(document.createElement("mjx-mrow"));
        piece.append(atom);
        if (atom.matches("mjx-mo[space]") || atom.querySelector(":scope > .mjx-c2C")) piece = null; // 2C is a comma
      }
      formula.classList.add("broken");
    }
  }

  function saveNotebook(event) {
    event.preventDefault();
    const site = new URL(document.documentElement.dataset.content_root, location.href).href;
    const text = JSON.parse(document.getElementById("notebook").textContent).replaceAll(SITE, site.replace(/[()]/g, escape));
    const file = new Blob([text], { type: "application/x-ipynb+json" });
    Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: event.currentTarget.href.split("/").pop() }).click();
  }

  // Formulas and figures move the text as they are drawn. Follow the target until then, unless the reader has moved.
  let hasMoved = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  for (const type of ["wheel", "touchstart", "pointerdown", "keydown"]) addEventListener(type, () => (hasMoved = true), { once: true, passive: true });

  addEventListener("load", async () => {
    document.querySelector(".btn-notebook")?.addEventListener("click", saveNotebook);
    for (const equation of document.querySelectorAll("div.math")) equation.tabIndex = 0; // it may scroll on a phone
    await window.MathJax?.startup?.promise;
    const article = document.querySelector("article");
    new ResizeObserver(() => (breakLongFormulas(), hasMoved || land())).observe(article);
  });
}
