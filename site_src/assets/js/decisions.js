/* A slider and a table for every method's hits, misses and false alarms at any threshold. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const HEADS = ["Method", "Hits", "Misses", "False alarms"];

  function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function addRow(section, tag, texts) {
    const cells = texts.map((text, at) => {
      const cell = make(tag, { className: at ? "fb-number" : "" }, text.toLocaleString("en"));
      if (typeof text === "number") cell.dataset.value = text;
      return cell;
    });
    section.append(make("tr", {}, ...cells));
  }

  /** Plotly's labels are HTML, and the table's cells are text. */
  const labelOf = (trace) =>
    new DOMParser().parseFromString(trace.name, "text/html").body.textContent;

  /** The figures of `grid` carry the three counts of each point as its `customdata`. */
  async function addSlider(grid) {
    const name = grid.querySelector("[data-figure]").dataset.figure;
    await Flarebook.loadScript(`figures/${name}.js`);
    const traces = Flarebook.figures[name].data;
    const thresholds = traces[0].x;

    const slider = make("input", { type: "range", min: 0, max: thresholds.length - 1 });
    slider.style.width = "100%";
    const [output, head, body] = ["strong", "thead", "tbody"].map((tag) => make(tag));
    const caption = make("span");
    const table = make(
      "table",
      { className: "fb-table" },
      make("caption", {}, caption),
      head,
      body,
    );
    const box = make(
      "div",
      { className: "fb-decisions" },
      make("p", {}, make("label", {}, "Try another threshold: ", output, slider)),
      make("div", { className: "fb-scroll", tabIndex: 0 }, table),
    );
    addRow(head, "th", HEADS);

    function show() {
      output.textContent = `${Number((100 * thresholds[slider.value]).toPrecision(3))}%`;
      slider.setAttribute("aria-valuetext", output.textContent);
      caption.textContent = `${grid.dataset.where}: at a threshold of ${output.textContent}, on an average test side.`;
      body.replaceChildren();
      for (const trace of traces) {
        const counts = trace.customdata[slider.value].map(Math.round);
        addRow(body, "td", [labelOf(trace), ...counts]);
      }
    }

    slider.value = thresholds.findIndex((threshold) => threshold >= Number(grid.dataset.decisions));
    slider.addEventListener("input", show);
    show();
    grid.after(box);
    Flarebook.addTableTools(table);
  }

  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        addSlider(target);
      }
    },
    { rootMargin: "600px" },
  );
  document.querySelectorAll("[data-decisions]").forEach((grid) => observer.observe(grid));
})();
