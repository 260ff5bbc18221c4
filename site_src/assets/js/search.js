/*
 * Adapts the theme's search: it starts on first use, works from a disk, and links to the catalogs.
 */
(() => {
  "use strict";

  const { Flarebook } = window;
  const { catalogs } = JSON.parse(document.getElementById("fb-site").textContent);
  const searchBox = () => document.querySelector("[data-md-component=search-query]");

  /**
   * Rewrites a query for the theme. A leading dash is removed, because the theme reads `--model` as
   * "without model". Common endings are removed, so that "citing" also finds "cite".
   */
  const themeQuery = (text) =>
    text
      .replace(/[“”]/g, '"')
      .replace(/(^|[\s"])-+/g, "$1")
      .replace(/"[^"]*"|(?<=\p{L}{3})(ing|ed|s)(?=\s|$)/gu, (all, ending) => (ending ? "" : all));

  /** A page on a disk may not start a worker from a file, but may from text that it has loaded. */
  async function startWorker(NativeWorker, address) {
    if (location.protocol !== "file:") return new NativeWorker(address);
    await Flarebook.loadScript("search/search_worker.js");
    return new NativeWorker(URL.createObjectURL(new Blob([Flarebook.searchWorkerSource])));
  }

  function searchIsWanted() {
    if (new URLSearchParams(location.search).has("q")) return Promise.resolve();
    const box = searchBox();
    if (box.value || box === document.activeElement) return Promise.resolve();
    return new Promise((resolve) => box.addEventListener("focus", resolve, { once: true }));
  }

  /** A port that stands in for the worker, and holds its messages until it runs. */
  function deferredWorker(NativeWorker, address) {
    const { port1, port2 } = new MessageChannel();
    searchIsWanted().then(async () => {
      const worker = await startWorker(NativeWorker, address);
      worker.onmessage = ({ data }) => port2.postMessage(data);
      port2.onmessage = ({ data: { type, data } }) =>
        worker.postMessage({ type, data: typeof data === "string" ? themeQuery(data) : data });
    });
    port1.start();
    return port1;
  }

  /**
   * The theme searches only the text of pages, so a link to each catalog stands above its results.
   * On a catalog's own page, Enter follows that link if the catalog holds what was typed.
   */
  function offerCatalogs(box) {
    const links = Object.entries(catalogs).map(([path, title]) => {
      const link = Object.assign(document.createElement("a"), { className: "fb-to-catalog" });
      link.hidden = true;
      link.addEventListener("click", () => document.getElementById("__search").click());
      return { link, title, page: Flarebook.root + path };
    });
    document.querySelector(".md-search-result").before(...links.map(({ link }) => link));
    let found;
    box.addEventListener("input", async () => {
      const text = box.value.trim();
      for (const { link, title, page } of links) {
        link.hidden = !text;
        link.href = `${page}#q=${encodeURIComponent(text)}`;
        link.textContent = `Look for “${text}” in ${title}`;
      }
      if (await Flarebook.catalog?.finds?.(text).catch(() => false)) found = text;
    });
    box.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || found !== box.value.trim()) return;
      event.preventDefault();
      event.stopPropagation();
      links.find(({ link }) => link.pathname === location.pathname)?.link.click();
      box.blur();
    });
  }

  document.addEventListener("DOMContentLoaded", () => {
    offerCatalogs(searchBox());
    // The theme leaves its dialog without a name for screen readers.
    document.querySelector(".md-search").setAttribute("aria-label", "Search the site");
  });

  window.Worker = new Proxy(Worker, {
    construct: (NativeWorker, [address, ...options]) =>
      String(address).includes("javascripts/workers/search.")
        ? deferredWorker(NativeWorker, address)
        : new NativeWorker(address, ...options),
  });
})();
