/* Lets the reader choose the method that the paired differences are taken against. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const boxes = [...document.querySelectorAll("[data-paired]")];
  const shownAgainst = new WeakMap();

  function make(tag, className, ...children) {
    const element = Object.assign(document.createElement(tag), { className });
    element.append(...children);
    return element;
  }

  function fillTable(table, { caption, rows }) {
    const heads = [...table.tHead.rows[0].cells];
    const lines = rows.map(({ label, colour, cells }) => {
      const swatch = make("span", "fb-swatch");
      swatch.style.background = colour;
      const numbers = cells.map(({ text, interval, values }, at) => {
        const cell = make(
          "td",
          heads[at + 1].className,
          `${text} `,
          make("small", "", `(${interval})`),
        );
        Object.assign(cell.dataset, values);
        return cell;
      });
      return make("tr", "", make("td", "", make("span", "fb-name", swatch, label)), ...numbers);
    });
    for (const head of heads) head.removeAttribute("aria-sort");
    table.caption.firstElementChild.textContent = caption;
    table.tBodies[0].replaceChildren(...lines);
  }

  /** The figure's script holds a figure and a table against each method, as its `views`. */
  async function show(box, against) {
    const [select, element] = ["select", "[data-figure]"].map((it) => box.querySelector(it));
    const isOffered = [...select.options].some(({ value }) => value === against);
    if (!isOffered || against === shownAgainst.get(box)) return;
    select.value = against;
    shownAgainst.set(box, against);
    await Flarebook.loadScript(`figures/${element.dataset.figure}.js`);
    const figure = Flarebook.figures[element.dataset.figure];
    const view = figure.views[select.value];
    const { data, layout, height } = view;
    Object.assign(figure, { data, layout });
    Object.assign(element.dataset, { height, name: `${element.dataset.figure}-${select.value}` });
    fillTable(box.querySelector("table"), view);
    await Flarebook.redrawFigure(element);
  }

  function choose(against) {
    const address = new URL(location.href);
    address.searchParams.set("against", against);
    history.replaceState(history.state, "", address);
    for (const box of boxes) show(box, against);
  }

  for (const box of boxes) {
    const select = box.querySelector("select");
    shownAgainst.set(box, select.options[0].value);
    select.autocomplete = "off";
    select.closest("p").hidden = false;
    select.addEventListener("change", () => choose(select.value));
  }
  addEventListener("load", () => {
    const against = new URLSearchParams(location.search).get("against");
    for (const box of boxes) show(box, against);
  });
})();
