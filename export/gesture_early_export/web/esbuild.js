// The entry point for esbuild, which doesn't copy assets referenced by `new URL`, but can embed them.
// package.json selects it by the export condition "module" without "development" or "production".

import bytes from "./model.wasm" with { type: "bytes" };
import { setDefaultModel } from "./recognizer.js";

export { Recognizer } from "./recognizer.js";

setDefaultModel(() => bytes);
