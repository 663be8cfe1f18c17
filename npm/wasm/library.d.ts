// What Emscripten makes of include/spry/. The build exports the functions that are named here.

type Pointer = number;

export interface Library {
  /** A new view whenever the memory has grown. */
  readonly HEAPU8: Uint8Array<ArrayBuffer>;
  stackSave(): Pointer;
  stackRestore(top: Pointer): void;
  _malloc(size: number): Pointer;
  _free(memory: Pointer): void;
  _spry_version(): Pointer;
  _spry_optimizer_create(): Pointer;
  _spry_optimizer_destroy(optimizer: Pointer): void;
  _spry_set_level(optimizer: Pointer, level: number): void;
  _spry_set_float_mode(optimizer: Pointer, mode: number): void;
  _spry_set_format(optimizer: Pointer, format: number): void;
  _spry_set_reports(optimizer: Pointer, reports: number): void;
  _spry_set_target_env(optimizer: Pointer, name: Pointer): number;
  _spry_add_flag(optimizer: Pointer, flag: Pointer): number;
  _spry_optimize(optimizer: Pointer, input: Pointer, size: number): number;
  _spry_output(optimizer: Pointer, size: Pointer): Pointer;
  _spry_error(optimizer: Pointer): Pointer;
  _spry_log(optimizer: Pointer): Pointer;
  _spry_statistic(optimizer: Pointer, index: number, name: Pointer, value: Pointer): number;
  _spry_validator_create(): Pointer;
  _spry_validator_destroy(validator: Pointer): void;
  _spry_validator_add_option(validator: Pointer, option: Pointer): number;
  _spry_validate(validator: Pointer, input: Pointer, size: number): number;
  _spry_validator_error(validator: Pointer): Pointer;
  _spry_validator_warnings(validator: Pointer): Pointer;
}

export default function load(settings: { wasmBinary: Uint8Array }): Promise<Library>;
