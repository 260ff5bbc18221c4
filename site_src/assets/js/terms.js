/* A term's meaning, for a finger or a keyboard; a mouse also gets the browser's own tooltip. */
(() => {
  "use strict";

  const MARGIN = 8;
  // One tooltip for all terms, placed on the page so that no scrolling table clips it.
  const tip = Object.assign(document.createElement("div"), { className: "fb-tip", hidden: true });
  document.querySelector("main").append(tip);

  function explain({ target }) {
    const term =
      target.closest?.("article :is(abbr, span, dt, th, td)[title]") ??
      target.querySelector?.(":scope:is(button) > abbr");
    tip.hidden = !term;
    if (!term) return;
    tip.textContent = term.title;
    const { left, top, bottom } = term.getBoundingClientRect();
    const fitsBelow = bottom + tip.offsetHeight + MARGIN < innerHeight;
    tip.style.top = `${fitsBelow ? bottom + MARGIN : top - tip.offsetHeight - MARGIN}px`;
    tip.style.left = `${Math.max(MARGIN, Math.min(left, innerWidth - tip.offsetWidth - MARGIN))}px`;
  }

  document.addEventListener("focusin", explain);
  document.addEventListener("pointerup", explain);
  document.addEventListener("scroll", () => (tip.hidden = true), true);
  document.addEventListener("keydown", ({ key }) => (tip.hidden ||= key === "Escape"));
})();
