/* Reads the files that site/catalog/shards.py writes, and keeps the recent ones. */
(() => {
  "use strict";

  const { Flarebook } = window;
  const KEPT_BYTES = 48e6;
  const ARRAYS = {
    uint8: Uint8Array,
    int16: Int16Array,
    uint16: Uint16Array,
    uint32: Uint32Array,
    float32: Float32Array,
    float64: Float64Array,
  };
  /** A cache from each path to `{content, size}`, with the least recently used first. */
  const kept = new Map();
  let keptBytes = 0;

  Flarebook.shard = (text) => (document.currentScript.payload = text);

  /** Unlike Flarebook.loadScript, this leaves nothing behind and can load a file again. */
  function download(path) {
    return new Promise((resolve) => {
      const script = document.createElement("script");
      script.src = Flarebook.root + path;
      script.onload = script.onerror = () => {
        script.remove();
        resolve(script.payload);
      };
      document.head.append(script);
    });
  }

  async function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
    return new Uint8Array(await new Response(stream).arrayBuffer());
  }

  function unpack(bytes) {
    let at = 4 + new DataView(bytes.buffer).getUint32(0);
    const { values, arrays } = JSON.parse(new TextDecoder().decode(bytes.subarray(4, at)));
    for (const [name, type, length] of arrays) {
      values[name] = new ARRAYS[type](length);
      const target = new Uint8Array(values[name].buffer);
      const width = values[name].BYTES_PER_ELEMENT;
      for (let plane = 0; plane < width; plane++) {
        for (let i = plane; i < target.length; i += width) target[i] = bytes[at++];
      }
    }
    return values;
  }

  async function read(path, entry) {
    let bytes;
    try {
      bytes = await inflate(await download(path));
    } catch (cause) {
      kept.delete(path);
      const cure = "Reload the page; if that does not help, the site was not copied whole.";
      throw new Error(`The file ${path.split("?")[0]} is missing or damaged. ${cure}`, { cause });
    }
    keptBytes += entry.size = bytes.length;
    for (const [oldest, { size }] of kept) {
      if (keptBytes <= KEPT_BYTES) break;
      if (size && kept.delete(oldest)) keptBytes -= size;
    }
    return unpack(bytes);
  }

  function loadShard(path) {
    const entry = kept.get(path) ?? {};
    kept.delete(path);
    kept.set(path, entry);
    return (entry.content ??= read(path, entry));
  }

  Flarebook.catalog = { loadShard };
})();
