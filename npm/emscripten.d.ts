// What Emscripten puts around os_node.cjs, and the names that it gives to that file's helpers.

declare const ERRNO_CODES: Record<string, number>;
declare const HEAPU8: Uint8Array;
declare const LibraryManager: { library: object };
declare const wasmTable: WebAssembly.Table;
declare function _malloc(size: number): number;
declare function _free(memory: number): void;
declare function mergeInto(library: object, additions: object): void;

declare function attempt(action: (fs: typeof import("node:fs")) => void): number;
declare function describeFile(found: import("node:fs").BigIntStats, status: number): void;
declare function kindOf(entry: { isFile(): boolean; isDirectory(): boolean }): number;
declare function newString(bytes: Buffer): number;
declare function pathAt(path: number): Buffer;
declare function patiently(transfer: () => number): number;
declare function putWord(place: number, word: number): void;
