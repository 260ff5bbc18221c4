/* Starts the theme's search only when it is wanted, and lets it run from a disk. */
(() => {
  "use strict";

  const { Flarebook } = window;

  /** A page on a disk may not start a worker from a file, but may from text that it has loaded. */
  async function startWorker(NativeWorker, address) {
    if (location.protocol !== "file:") return new NativeWorker(address);
    await Flarebook.loadScript("search/search_worker.js");
    return new NativeWorker(URL.createObjectURL(new Blob([Flarebook.searchWorkerSource])));
  }

  function searchIsWanted() {
    if (new URLSearchParams(location.search).has("q")) return Promise.resolve();
    const box = document.querySelector("[data-md-component=search-query]");
    if (box.value || box === document.activeElement) return Promise.resolve();
    return new Promise((resolve) => box.addEventListener("focus", resolve, { once: true }));
  }

  /** A port that stands in for the worker, and holds its messages until it runs. */
  function deferredWorker(NativeWorker, address) {
    const { port1, port2 } = new MessageChannel();
    searchIsWanted().then(async () => {
      const worker = await startWorker(NativeWorker, address);
      worker.onmessage = ({ data }) => port2.postMessage(data);
      port2.onmessage = ({ data }) => worker.postMessage(data);
    });
    port1.start();
    return port1;
  }

  // The theme leaves its dialog without a name for screen readers.
  document.addEventListener("DOMContentLoaded", () => {
    document.querySelector(".md-search").setAttribute("aria-label", "Search the site");
  });

  window.Worker = new Proxy(Worker, {
    construct: (NativeWorker, [address, ...options]) =>
      String(address).includes("javascripts/workers/search.")
        ? deferredWorker(NativeWorker, address)
        : new NativeWorker(address, ...options),
  });
})();
