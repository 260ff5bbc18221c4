/* A slider and a table for every method's hits, misses and false alarms at any threshold. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const HEADS = {
    method: "Method",
    threshold: "Threshold",
    hits: "Hits",
    misses: "Misses",
    false_alarms: "False alarms",
  };
  const asPercent = (share) => `${Number((100 * share).toPrecision(3))}%`;
  /** For each slider, a function that moves it to the threshold that the reader chose. */
  const followers = [];

  function make(tag, properties = {}, ...children) {
    const element = Object.assign(document.createElement(tag), properties);
    element.append(...children);
    return element;
  }

  function addHeads(section) {
    const cells = Object.entries(HEADS).map(([name, text], at) => {
      const cell = make("th", { className: at ? "fb-number" : "", scope: "col" }, text);
      cell.dataset.name = name;
      return cell;
    });
    section.append(make("tr", {}, ...cells));
  }

  function addRow(section, method, threshold, counts) {
    const cells = [threshold, ...counts].map((value, at) => {
      const text = at ? value.toLocaleString("en") : asPercent(value);
      const cell = make("td", { className: "fb-number" }, text);
      cell.dataset.value = value;
      return cell;
    });
    section.append(make("tr", {}, make("td", {}, method), ...cells));
  }

  /** The reader's threshold for a flare class: from the address, or else from an earlier visit. */
  function chosenThreshold(target) {
    const name = `threshold_${target}`;
    return Number(new URLSearchParams(location.search).get(name) ?? Flarebook.choices.get(name));
  }

  function rememberThreshold(target, threshold) {
    const address = new URL(location.href);
    address.searchParams.set(`threshold_${target}`, threshold);
    history.replaceState(history.state, "", address);
    Flarebook.choices.set(`threshold_${target}`, threshold);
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
    addHeads(head);

    function show() {
      const threshold = thresholds[slider.value];
      output.textContent = asPercent(threshold);
      slider.setAttribute("aria-valuetext", output.textContent);
      caption.textContent = `${grid.dataset.where}: at ${output.textContent} in every split, on an average test side.`;
      body.replaceChildren();
      for (const trace of traces) {
        addRow(body, labelOf(trace), threshold, trace.customdata[slider.value].map(Math.round));
      }
    }

    function follow() {
      const wanted = chosenThreshold(grid.dataset.target) || Number(grid.dataset.decisions);
      const place = thresholds.findIndex((threshold) => threshold >= wanted);
      slider.value = place < 0 ? slider.max : place;
      show();
    }

    slider.addEventListener("input", show);
    slider.addEventListener("change", () => {
      rememberThreshold(grid.dataset.target, thresholds[slider.value]);
      for (const other of followers) other();
    });
    followers.push(follow);
    follow();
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
