// The C API as functions from bytes to bytes. index.d.ts says what each does.
/** @import { ErrorCode, ModuleInput, OptimizeOptions, Report, ValidateOptions } from "spry-opt" */
import load from "./wasm/library.js";

/** @returns {Promise<Uint8Array>} */
async function readLibrary() {
  const url = new URL("./wasm/library.wasm", import.meta.url);
  if (url.protocol === "file:") {
    const name = "node:fs/promises"; // in a variable, so that bundlers leave it alone
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)).readFile(url);
  }
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot load ${url}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

const library = await load({ wasmBinary: await readLibrary() });
const encoder = new TextEncoder();
const decoder = new TextDecoder();

// Each is in the order of its enum in include/spry/.
/** @type {ErrorCode[]} */
const FAILURES = ["invalid-input", "unsupported", "invalid-option", "out-of-memory", "internal"];
const LEVELS = ["none", "speed", "size"];
const FLOAT_MODES = ["default", "strict", "fast"];
const FORMAT_TEXT = 1;
const REPORT_REMARKS = 1;

const TARGET_ENV = "--target-env=";

export class SpryError extends Error {
  /**
   * @param {ErrorCode} code
   * @param {string} message
   */
  constructor(code, message) {
    super(message);
    this.name = "SpryError";
    this.code = code;
  }
}

/** @param {number} pointer */
function stringAt(pointer) {
  return decoder.decode(library.HEAPU8.subarray(pointer, library.HEAPU8.indexOf(0, pointer)));
}

/**
 * @param {string} log
 * @param {string} prefix
 */
function linesAfter(log, prefix) {
  return log.split("\n").flatMap((line) => (line.startsWith(prefix) ? [line.slice(prefix.length)] : []));
}

/** @param {ModuleInput} module */
function bytesOf(module) {
  if (typeof module === "string") return encoder.encode(module);
  if (ArrayBuffer.isView(module)) return new Uint8Array(module.buffer, module.byteOffset, module.byteLength);
  // `instanceof` would refuse the buffer of another realm, such as a frame's or a test runner's.
  if (/^\[object (Shared)?ArrayBuffer]$/.test(Object.prototype.toString.call(module))) return new Uint8Array(module);
  throw new TypeError("a module is an ArrayBuffer, a typed array or a string");
}

/**
 * @param {string} what
 * @param {string} choice
 * @param {string[]} choices
 */
function indexOfChoice(what, choice, choices) {
  if (choices.includes(choice)) return choices.indexOf(choice);
  throw new SpryError("invalid-option", `${what} '${choice}' is none of ${choices.join(", ")}`);
}

/**
 * @param {object} options
 * @param {string[]} known
 */
function refuseUnknown(options, known) {
  for (const name of Object.keys(options)) indexOfChoice("the option", name, known);
}

/**
 * The options' flags, after one for any target environment.
 * @param {ValidateOptions} options
 * @returns {string[]}
 */
function flagsOf({ targetEnv, flags = [] }) {
  if (!Array.isArray(flags) || flags.some((flag) => typeof flag !== "string"))
    throw new SpryError("invalid-option", "the flags must be an array of strings");
  return targetEnv === undefined ? flags : [TARGET_ENV + targetEnv, ...flags];
}

/** What one call holds in the library's memory. */
class Call {
  /** @type {(() => void)[]} */
  #releases = [];

  /**
   * @template Result
   * @param {(call: Call) => Result} work
   */
  static run(work) {
    const call = new Call();
    const stack = library.stackSave();
    try {
      return work(call);
    } finally {
      library.stackRestore(stack); // which the engine's own errors, such as a full stack, leave low
      call.#releases.forEach((release) => release());
    }
  }

  /**
   * @param {number} pointer
   * @param {(pointer: number) => void} release
   */
  own(pointer, release) {
    if (!pointer) throw new SpryError("out-of-memory", "module: out of memory");
    this.#releases.push(() => release(pointer));
    return pointer;
  }

  /** @param {number} size */
  allocate(size) {
    return this.own(library._malloc(size), library._free);
  }

  /**
   * The copy has a NUL after it.
   * @param {Uint8Array} bytes
   */
  copy(bytes) {
    if (bytes.length >= 2 ** 30) throw new SpryError("unsupported", "module: it must be under 1 GiB");
    const pointer = this.allocate(bytes.length + 1);
    library.HEAPU8.set(bytes, pointer);
    library.HEAPU8[pointer + bytes.length] = 0;
    return pointer;
  }

  /** @param {string} text */
  string(text) {
    return this.copy(encoder.encode(text));
  }
}

/**
 * Returns an optimizer that has run.
 * @param {Call} call
 * @param {ModuleInput} module
 * @param {OptimizeOptions} options
 * @param {{ format?: number, reports?: number }} extras
 */
function runOptimizer(call, module, options, { format = 0, reports = 0 }) {
  refuseUnknown(options, ["level", "float", "targetEnv", "flags", "validate"]);
  const { level = "speed", float = "default", validate = true } = options;
  const flags = flagsOf(options);
  const bytes = bytesOf(module);
  const optimizer = call.own(library._spry_optimizer_create(), library._spry_optimizer_destroy);
  /** @param {number} status */
  const check = (status) => {
    if (status) throw new SpryError(FAILURES[status - 1], stringAt(library._spry_error(optimizer)));
  };
  library._spry_set_level(optimizer, indexOfChoice("the level", level, LEVELS));
  library._spry_set_float_mode(optimizer, indexOfChoice("the float mode", float, FLOAT_MODES));
  library._spry_set_format(optimizer, format);
  library._spry_set_reports(optimizer, reports);
  for (const flag of validate ? ["--validate", ...flags] : flags) {
    if (flag.startsWith(TARGET_ENV))
      check(library._spry_set_target_env(optimizer, call.string(flag.slice(TARGET_ENV.length))));
    else check(library._spry_add_flag(optimizer, call.string(flag)));
  }
  check(library._spry_optimize(optimizer, call.copy(bytes), bytes.length));
  return optimizer;
}

/**
 * @param {Call} call
 * @param {number} optimizer
 */
function outputOf(call, optimizer) {
  const size = call.allocate(4);
  const start = library._spry_output(optimizer, size);
  return library.HEAPU8.slice(start, start + new DataView(library.HEAPU8.buffer).getUint32(size, true));
}

/**
 * @param {Call} call
 * @param {number} optimizer
 */
function statisticsOf(call, optimizer) {
  /** @type {Record<string, number>} */
  const statistics = {};
  const name = call.allocate(4);
  const value = call.allocate(8);
  const memory = new DataView(library.HEAPU8.buffer);
  for (let index = 0; library._spry_statistic(optimizer, index, name, value); index++)
    statistics[stringAt(memory.getUint32(name, true))] = Number(memory.getBigUint64(value, true));
  return statistics;
}

export const version = stringAt(library._spry_version());

/**
 * @param {ModuleInput} module
 * @param {OptimizeOptions} options
 * @returns {Uint8Array}
 */
export function optimize(module, options = {}) {
  return Call.run((call) => outputOf(call, runOptimizer(call, module, options, {})));
}

/**
 * @param {ModuleInput} module
 * @param {OptimizeOptions} options
 * @returns {Report}
 */
export function optimizeWithReport(module, options = {}) {
  return Call.run((call) => {
    const optimizer = runOptimizer(call, module, options, { reports: REPORT_REMARKS });
    const log = stringAt(library._spry_log(optimizer));
    return {
      output: outputOf(call, optimizer),
      warnings: linesAfter(log, "warning: "),
      remarks: linesAfter(log, "remark: "),
      statistics: statisticsOf(call, optimizer),
    };
  });
}

/**
 * @param {ModuleInput} module
 * @returns {string}
 */
export function disassemble(module) {
  /** @type {OptimizeOptions} */
  const unchanged = { level: "none", flags: ["--null", "--skip-validation"], validate: false };
  return Call.run((call) =>
    decoder.decode(outputOf(call, runOptimizer(call, module, unchanged, { format: FORMAT_TEXT }))),
  );
}

/**
 * @param {ModuleInput} module
 * @param {ValidateOptions} options
 * @returns {string[]}
 */
export function validate(module, options = {}) {
  refuseUnknown(options, ["targetEnv", "flags"]);
  const flags = flagsOf(options);
  const bytes = bytesOf(module);
  return Call.run((call) => {
    const validator = call.own(library._spry_validator_create(), library._spry_validator_destroy);
    /** @param {number} status */
    const check = (status) => {
      if (status) throw new SpryError(FAILURES[status - 1], stringAt(library._spry_validator_error(validator)));
    };
    for (const flag of flags) check(library._spry_validator_add_option(validator, call.string(flag)));
    check(library._spry_validate(validator, call.copy(bytes), bytes.length));
    return linesAfter(stringAt(library._spry_validator_warnings(validator)), "warning: ");
  });
}
