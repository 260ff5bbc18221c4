/* Stores a reviewer's marks and edits in the browser's localStorage. */
(() => {
  "use strict";

  const { catalog } = window.Flarebook;

  /**
   * A note's key is the curve's id and mean rate. Different archives may be served at one address
   * and share ids, and the mean rate tells their curves apart. Rebinning does not change it. Each
   * note has its own key, so two tabs never overwrite each other's work.
   */
  function notesOf(store, prefix) {
    const { stamp } = store.manifest;
    const keyOf = ({ id, cells }) => prefix + JSON.stringify([id, cells.mean_rate?.toPrecision(5)]);
    /** From an id to the key of this catalog's curve of that name, if it has one. */
    const keysHere = new Map();

    async function keyHere(id) {
      if (!keysHere.has(id)) {
        const row = await catalog.rowOfId(store, id);
        keysHere.set(id, row === undefined ? undefined : keyOf(await store.record(row)));
      }
      return keysHere.get(id);
    }

    /** Every note in this browser; `stamp` names the build in which it was made. */
    const all = () =>
      Object.entries(localStorage)
        .filter(([key]) => key.startsWith(prefix))
        .map(([key, value]) => ({ key, ...JSON.parse(value) }));

    /** The notes that belong to curves of this catalog. */
    async function own() {
      const stored = all();
      const isOwn = await Promise.all(
        stored.map(async (it) => it.stamp === stamp || it.key === (await keyHere(it.id))),
      );
      return stored.filter((_, i) => isOwn[i]);
    }

    return {
      all,
      own,
      get: (record) => JSON.parse(localStorage.getItem(keyOf(record))),
      set: (record, note) =>
        localStorage.setItem(keyOf(record), JSON.stringify({ id: record.id, stamp, ...note })),
      remove: (record) => localStorage.removeItem(keyOf(record)),
    };
  }

  catalog.notesOf = notesOf;
})();
