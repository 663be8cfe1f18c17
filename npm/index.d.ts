/** A SPIR-V module: a binary in either byte order, or assembly text. */
export type ModuleInput = ArrayBuffer | ArrayBufferView | string;

export interface OptimizeOptions {
  /** As `-O`, which is the default, `-Os` and `-O0`. */
  level?: "speed" | "size" | "none";
  /** As `--strict-float` and `--fast-math`. */
  float?: "default" | "strict" | "fast";
  /** Such as "vulkan1.2" or "spv1.4". */
  targetEnv?: string;
  /** spirv-opt's flags, each with any value after a "=": "--strip-debug", "--scalar-block-layout". */
  flags?: readonly string[];
  /** Whether an invalid module is refused, as spirv-opt does. The default is true. */
  validate?: boolean;
}

export interface ValidateOptions {
  /** Such as "vulkan1.2". Without it only SPIR-V's own rules apply. */
  targetEnv?: string;
  /** spirv-val's options, each with any value after a "=": "--scalar-block-layout". */
  flags?: readonly string[];
}

export interface Report {
  output: Uint8Array;
  warnings: string[];
  /** What the passes did, or why they declined. */
  remarks: string[];
  /** By the keys of `spry opt --stats=json`, such as "input.instructions". */
  statistics: Record<string, number>;
}

export type ErrorCode = "invalid-input" | "unsupported" | "invalid-option" | "out-of-memory" | "internal";

/** What every function throws, but for a TypeError on a module of the wrong type. */
export class SpryError extends Error {
  constructor(code: ErrorCode, message: string);
  readonly code: ErrorCode;
}

export const version: string;

/** Returns the optimized binary, which fills its own buffer. */
export function optimize(module: ModuleInput, options?: OptimizeOptions): Uint8Array;

/** The same, with what happened on the way. */
export function optimizeWithReport(module: ModuleInput, options?: OptimizeOptions): Report;

/** Throws at the first rule that the module breaks. Returns the warnings on a valid one. */
export function validate(module: ModuleInput, options?: ValidateOptions): string[];

/** Returns the module as assembly text, unchanged. */
export function disassemble(module: ModuleInput): string;
