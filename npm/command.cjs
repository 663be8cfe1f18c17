#!/usr/bin/env node
// The `spry-opt` command: the same C program as the native one, compiled to WebAssembly.
require("./wasm/spry-opt.cjs");
