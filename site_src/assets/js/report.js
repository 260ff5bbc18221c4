/* The report pages: figures drawn as they come into view, switches, and sortable tables. */
(() => {
  "use strict";

  const { Flarebook } = window;
  Flarebook.figures = {};

  async function drawFigure(element) {
    const name = element.dataset.figure;
    try {
      await Flarebook.loadScript(`figures/${name}.js`);
      const { data, layout } = Flarebook.figures[name];
      await Flarebook.plot(element, data, layout);
    } catch (error) {
      element.textContent = `This figure could not be drawn. ${error.message}.`;
      return;
    }
    if (element.dataset.opens) {
      element.on("plotly_click", ({ points: [point] }) => {
        if (point.customdata === undefined) return;
        const id = encodeURIComponent(point.customdata);
        location.href = `${Flarebook.root}${element.dataset.opens}#id=${id}`;
      });
    }
  }

  function drawFiguresInView() {
    const observer = new IntersectionObserver(
      (entries) => {
        for (const { isIntersecting, target } of entries) {
          if (!isIntersecting) continue;
          observer.unobserve(target);
          drawFigure(target);
        }
      },
      { rootMargin: "300px" },
    );
    document.querySelectorAll("[data-figure]").forEach((element) => observer.observe(element));
  }

  /** Shows the panels that match the page's switches. Without JavaScript, every panel shows. */
  function connectSwitches() {
    const controls = [...document.querySelectorAll(".fb-switch input, .fb-switch select")];
    const chosen = () => controls.filter((control) => control.checked !== false);
    const wanted = new URLSearchParams(location.search);

    function showPanels() {
      for (const panel of document.querySelectorAll(".fb-panel")) {
        panel.hidden = chosen().some(({ name, value }) => (panel.dataset[name] ?? value) !== value);
      }
    }

    for (const control of controls) {
      const value = wanted.get(control.name);
      if (control.type === "radio") control.checked ||= control.value === value;
      else if ([...control.options].some((option) => option.value === value)) control.value = value;
      control.addEventListener("change", () => {
        showPanels();
        const query = new URLSearchParams(chosen().map(({ name, value }) => [name, value]));
        history.replaceState(null, "", `?${query}${location.hash}`);
      });
    }
    document.querySelectorAll(".fb-switch").forEach((element) => (element.hidden = false));
    showPanels();
  }

  function sortBy(table, head) {
    const ascending = head.getAttribute("aria-sort") !== "ascending";
    for (const other of head.parentElement.cells) other.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const compare = (...rows) => {
      const [a, b] = rows.map((row) => row.cells[head.cellIndex]);
      if (head.classList.contains("fb-number")) {
        return (
          Number(a.dataset.value ?? -Number.MAX_VALUE) -
          Number(b.dataset.value ?? -Number.MAX_VALUE)
        );
      }
      return a.textContent.localeCompare(b.textContent);
    };
    const [body] = table.tBodies;
    body.append(...[...body.rows].sort((a, b) => (ascending ? compare(a, b) : compare(b, a))));
  }

  function makeTablesSortable() {
    for (const head of document.querySelectorAll(".fb-table thead th")) {
      const button = document.createElement("button");
      button.append(...head.childNodes);
      button.querySelector("[tabindex]")?.removeAttribute("tabindex");
      button.addEventListener("click", () => sortBy(head.closest("table"), head));
      head.append(button);
    }
  }

  /** One tooltip for all terms, placed on the page so that no scrolling table clips it. */
  function explainTerms() {
    const tip = Object.assign(document.createElement("div"), { className: "fb-tip", hidden: true });
    document.querySelector("main").append(tip);
    function show({ target }) {
      const term =
        target.closest?.("abbr.fb-term") ?? target.querySelector?.(":scope:is(button) > abbr");
      tip.hidden = !term;
      if (!term) return;
      tip.textContent = term.title;
      const { left, bottom } = term.getBoundingClientRect();
      tip.style.top = `${bottom + 6}px`;
      tip.style.left = `${Math.max(8, Math.min(left, innerWidth - tip.offsetWidth - 8))}px`;
    }
    // A mouse gets the browser's own tooltip; this one is for keyboards and touch.
    document.addEventListener("focusin", show);
    document.addEventListener("scroll", () => (tip.hidden = true), true);
    document.addEventListener("keydown", ({ key }) => (tip.hidden ||= key === "Escape"));
  }

  /** Wide code and tables scroll sideways, which a keyboard can do only if they take focus. */
  function focusScrollingBlocks() {
    const blocks = document.querySelectorAll(".md-typeset pre > code, .md-typeset__scrollwrap");
    blocks.forEach((block) => (block.tabIndex = 0));
  }

  connectSwitches();
  drawFiguresInView();
  makeTablesSortable();
  explainTerms();
  addEventListener("load", focusScrollingBlocks);
})();
