/* Calls today's forecast stale by the reader's clock, since the site may no longer be rebuilt. */
(() => {
  "use strict";

  const HOUR = 3600e3;
  const notice = document.getElementById("fb-stale");

  function checkAge() {
    if (Date.now() <= Date.parse(notice.dataset.staleAfter)) return;
    const hours = (Date.now() - Date.parse(notice.dataset.issued)) / HOUR;
    const [count, unit] = hours < 48 ? [hours, "hour"] : [hours / 24, "day"];
    const age = `, ${new Intl.RelativeTimeFormat("en").format(-Math.floor(count), unit)}`;
    const label = document.getElementById("fb-age");
    // A screen reader announces every change, even to the same words.
    if (label.textContent !== age) label.textContent = age;
    notice.hidden = false;
  }

  checkAge();
  setInterval(checkAge, 60e3);
})();
