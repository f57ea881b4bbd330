// Finds the serious faults of accessibility on a page that has loaded axe.
// It is one expression: a function that gives each broken rule with the first few elements that break it.

async () => {
  // A fold that has just been opened is still fading in, and its text is then too faint.
  for (const animation of document.getAnimations()) if (animation.effect.getComputedTiming().endTime < Infinity) animation.finish();

  const isSerious = ({ impact }) => !["minor", "moderate"].includes(impact);
  const ownText = (element) => [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE).map((node) => node.data).join("").trim();

  // All that decides a text's contrast: the kind, colours and type of its element, and of every element around it.
  const PROPERTIES = ["color", "fill", "background-color", "background-image", "opacity", "font-size", "font-weight", "text-shadow"];
  const numbers = new Map(), looks = new Map([[null, -1]]);
  function lookOf(element) {
    if (!looks.has(element)) {
      const style = getComputedStyle(element), isPlaced = ["absolute", "fixed"].includes(style.position);
      const parts = [lookOf(element.parentElement), element.tagName, element.getAttribute("class"), ...PROPERTIES.map((name) => style.getPropertyValue(name))];
      const look = isPlaced ? element : parts.join("|"); // one that is out of the flow may lie over anything
      if (!numbers.has(look)) numbers.set(look, numbers.size);
      looks.set(element, numbers.get(look));
    }
    return looks.get(element);
  }

  // axe's time for contrast grows as the square of the number of texts, and a chapter has thousands with a few hundred
  // looks. So it judges two of each look: the first, and the longest, since it gives no verdict on a lone symbol.
  const texts = [...document.querySelectorAll("body *")].filter((element) => ownText(element) && element.checkVisibility({ visibilityProperty: true }));
  const repeats = new Set(texts);
  for (const alike of Map.groupBy(texts, lookOf).values()) {
    repeats.delete(alike[0]);
    repeats.delete(alike.reduce((longest, element) => (ownText(element).length > ownText(longest).length ? element : longest)));
  }
  repeats.forEach((element) => element.setAttribute("data-repeated-look", ""));
  axe.configure({ rules: [{ id: "color-contrast", selector: ":not([data-repeated-look], mjx-assistive-mml *)" }] }); // that is for screen readers

  const unneeded = axe._audit.rules.filter((rule) => !isSerious(rule)).map((rule) => [rule.id, { enabled: false }]);
  const options = { rules: Object.fromEntries(unneeded), resultTypes: ["violations"], preload: false }; // file:// bars fetching the style sheets
  const { violations } = await axe.run(options);
  repeats.forEach((element) => element.removeAttribute("data-repeated-look"));
  return Object.fromEntries(violations.filter(isSerious).map(({ id, nodes }) => [id, nodes.slice(0, 3).map((node) => node.html.slice(0, 150))]));
}
