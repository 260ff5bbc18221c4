/* The text above the list: what was found, and which lines of a pasted list matched nothing. */
(() => {
  "use strict";

  const { part, element, fill, counted, smallTable } = window.Flarebook.catalog;
  const CAUSES = {
    garbled: "Its position could not be read",
    unplaced: "It gives no position",
    absent: "Not in this archive",
  };

  /** Advice for an empty result, which depends on why it is empty. */
  function whyNothing(selection, { q, list }, subject) {
    const { isUnread, beforeFilters, cone, mapped, note, store } = selection;
    if (isUnread) return `Could not read “${q}” as a position. ${subject.searchHint}`;
    if (cone && mapped?.length !== 0) return "Try a wider circle.";
    if (beforeFilters !== 0) return "Try without a filter.";
    if (list) return "";
    return note ? "Try a wider radius." : subject.whyAbsent(q, store.manifest);
  }

  /** A search by position cannot find rows without a position, so this says how many there are. */
  function unplacedWords({ count, positions }, noun) {
    const missing = count - positions.count;
    if (!missing) return [];
    const among = positions.unplacedCandidates;
    const href = `#filter=${encodeURIComponent("ra=")}`;
    return [
      element("a", { href }, counted(missing, noun)),
      among > 0 && ` (${counted(among, "candidate")})`,
      ` ${missing === 1 ? "has" : "have"} no position, and can be found only by name.`,
    ];
  }

  function showStatus(selection, state, subject) {
    const { count, note = "", remarks = [], isByPosition, store } = selection;
    const { noun } = subject;
    const found = count ? counted(count, noun) : `No ${noun} found`;
    const circled = selection.cone ? "in the circle" : "";
    const sentences = [
      `${[found, note, circled].filter(Boolean).join(" ")}.`,
      !count && whyNothing(selection, state, subject),
      ...remarks,
    ];
    fill(
      part("status"),
      sentences.filter(Boolean).join(" "),
      isByPosition && [" ", unplacedWords(store.manifest, noun)],
    );
  }

  /** Returns the function that shows a selection's unmatched lines. */
  function connectUnmatched(viewer) {
    let rows = [];
    viewer.offerToSave("unmatched", () => ({
      name: "unmatched-lines",
      columns: [{ name: "line" }, { name: "cause" }],
      rows,
    }));
    return (selection) => {
      rows = (selection?.unmatched ?? []).map(({ line, cause }) => [line, CAUSES[cause]]);
      part("unmatched").hidden = !rows.length;
      part("unmatched-count").textContent = `${counted(rows.length, "line")} without a match`;
      fill(part("unmatched-lines"), smallTable("Unmatched lines", ["Your line", "Why"], rows));
    };
  }

  Object.assign(window.Flarebook.catalog, { showStatus, connectUnmatched });
})();
