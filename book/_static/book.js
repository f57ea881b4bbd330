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

  function tuneSearch() {
    // Search would fetch each page that it finds for an extract, which a page on a disk may not do.
    if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
    // A result, term or explorer with the name that was asked for comes before the pages that mention it.
    const named = /^#(axiom|assumption|theorem|proposition|lemma|corollary|exercise|term|explorer|picture)-/;
    if (window.Scorer) Scorer.score = ([, , anchor, , score]) => (named.test(anchor) ? score + 10 : score);
    // The words to mark travel in the address. Sphinx keeps them in storage, where they outlive the search.
    localStorage.removeItem("sphinx_highlight_terms");
    if (new URL(location.href).searchParams.has("highlight")) SphinxHighlight.highlightSearchWords();
    addEventListener("click", ({ target }) => {
      const result = target.closest?.("ul.search a");
      if (result && !result.hash) result.search = new URLSearchParams({ highlight: localStorage.getItem("sphinx_highlight_terms") ?? "" });
    }, true);
  }

  document.addEventListener("DOMContentLoaded", tuneSearch); // before the search page begins to search

  addEventListener("load", async () => {
    document.querySelector(".btn-notebook")?.addEventListener("click", saveNotebook);
    for (const toggle of document.querySelectorAll(".bd-sidebar-primary summary")) toggle.ariaLabel = "Show the sections"; // the theme gives it no name
    for (const equation of document.querySelectorAll("div.math")) equation.tabIndex = 0; // it may scroll on a phone
    await window.MathJax?.startup?.promise;
    await new Promise((resolve) => setTimeout(resolve, 20)); // Sphinx marks the words a moment after it is asked to
    new ResizeObserver(() => (breakLongFormulas(), hasMoved || land())).observe(document.querySelector("main"));
  });
}
