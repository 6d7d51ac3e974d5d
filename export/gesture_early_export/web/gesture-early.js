// The entry point for a script tag, a worker, Node, and bundlers that copy assets referenced by `new URL`.

import { setDefaultModel } from "./recognizer.js";

export { Recognizer } from "./recognizer.js";

setDefaultModel(() => new URL("./model.wasm", import.meta.url));

// Vite's dev server rejects a file outside the app's directory unless a module imports it.
try {
  import.meta.glob("./model.wasm", { query: "?url", eager: true });
} catch {
  // Only Vite defines import.meta.glob.
}
