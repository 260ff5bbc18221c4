/* A slider and a table for every method's hits, misses and false alarms at any threshold. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const HEADS = ["Method", "Hits", "Misses", "False alarms"];

  function addRow(section, tag, texts) {
    const row = section.insertRow();
    texts.forEach((text, column) => {
      const cell = row.appendChild(document.createElement(tag));
      cell.textContent = text;
      cell.classList.toggle("fb-number", column > 0);
    });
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

    const box = document.createElement("div");
    box.className = "fb-decisions";
    box.innerHTML = `<p><label>Try another threshold: <strong><output></output></strong><br>
      <input type="range" min="0" max="${thresholds.length - 1}" style="width: 100%"></label></p>
      <div class="fb-scroll" tabindex="0"><table class="fb-table"><thead></thead><tbody></tbody>
      </table></div>`;
    const [slider, output, head, body] = ["input", "output", "thead", "tbody"].map((tag) =>
      box.querySelector(tag),
    );
    addRow(head, "th", HEADS);

    function show() {
      output.value = `${Number((100 * thresholds[slider.value]).toPrecision(3))}%`;
      slider.setAttribute("aria-valuetext", output.value);
      body.replaceChildren();
      for (const trace of traces) {
        const counts = trace.customdata[slider.value].map(Math.round);
        addRow(body, "td", [labelOf(trace), ...counts.map((count) => count.toLocaleString("en"))]);
      }
    }

    slider.value = thresholds.findIndex((threshold) => threshold >= Number(grid.dataset.decisions));
    slider.addEventListener("input", show);
    show();
    grid.after(box);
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
