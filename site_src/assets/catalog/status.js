/* The sentences over the list: what was found, and why something was not. */
(() => {
  "use strict";

  const { part, element, fill, counted } = window.Flarebook.catalog;

  /** An empty list has one of several causes, and each has its own cure. */
  function whyNothing(selection, { q, list }, subject) {
    const { isUnread, beforeFilters, cone, mapped, note, store } = selection;
    if (isUnread) return `Could not read “${q}” as a position. ${subject.searchHint}`;
    if (cone && mapped?.length !== 0) return "Try a wider circle.";
    if (beforeFilters !== 0) return "Try without a filter.";
    if (list) return "";
    return note ? "Try a wider radius." : subject.whyAbsent(q, store.manifest);
  }

  /** A search by position cannot see rows that have none, and must say so. */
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

  window.Flarebook.catalog.showStatus = showStatus;
})();
