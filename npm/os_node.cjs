// The files of os.h, for the commands as WebAssembly under Node. Emscripten's own file system takes every stream for a
// terminal, and knows nothing of Windows's paths. It copies each function here into the program, and drops any "$".
// Its optimizer loses variables that are declared by destructuring, so the functions have none.

/** @typedef {number} Pointer */
/** @typedef {import("node:fs").BigIntStats} Status */

const helpers = {
  /** @param {(fs: typeof import("node:fs")) => void} action */
  $attempt: function (action) {
    try {
      action(require("node:fs"));
      return 0;
    } catch (error) {
      const code = /** @type {NodeJS.ErrnoException} */ (error).code;
      if (!code) throw error;
      return ERRNO_CODES[code] || ERRNO_CODES.EIO;
    }
  },

  /**
   * Another process may have left a shared pipe non-blocking. On Windows a pipe's end is an error.
   * @param {() => number} transfer
   */
  $patiently: function (transfer) {
    for (;;) {
      try {
        return transfer();
      } catch (error) {
        const code = /** @type {NodeJS.ErrnoException} */ (error).code;
        if (code === "EOF") return 0;
        if (code !== "EAGAIN") throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      }
    }
  },

  /** @param {Pointer} path */
  $pathAt: function (path) {
    return Buffer.from(HEAPU8.subarray(path, HEAPU8.indexOf(0, path)));
  },

  /** @param {Buffer} bytes */
  $newString: function (bytes) {
    const string = _malloc(bytes.length + 1);
    if (!string) throw Object.assign(new Error("out of memory"), { code: "ENOMEM" });
    HEAPU8.set(bytes, string);
    HEAPU8[string + bytes.length] = 0;
    return string;
  },

  /**
   * @param {Pointer} place
   * @param {number} word
   */
  $putWord: function (place, word) {
    new DataView(HEAPU8.buffer).setUint32(place, word, true);
  },

  /** @param {{ isFile(): boolean, isDirectory(): boolean }} entry */
  $kindOf: function (entry) {
    return entry.isFile() ? 0 : entry.isDirectory() ? 1 : 2;
  },

  /**
   * os_posix.c asserts this layout of OsStatus.
   * @param {Status} found
   * @param {Pointer} status
   */
  $describeFile: function (found, status) {
    putWord(status, kindOf(found));
    new BigUint64Array(HEAPU8.buffer, status + 8, 3).set([found.dev, found.ino, found.size]);
    putWord(status + 32, Number(found.mode) & 0o777);
    putWord(status + 36, Number(found.nlink));
    putWord(status + 40, Number(found.uid));
    putWord(status + 44, Number(found.gid));
  },
};

/** @type {Record<string, (...numbers: number[]) => number | boolean>} */
const functions = {
  os_is_separator: function (character) {
    return ["/", require("node:path").sep].includes(String.fromCharCode(character));
  },
  os_ignores_case: function () {
    return ["win32", "darwin"].includes(process.platform);
  },
  os_drive_length: function (path) {
    return process.platform === "win32" && /^[a-z]:[/\\]/i.test(pathAt(path).toString()) ? 2 : 0;
  },
  os_is_null_device: function (path) {
    return process.platform === "win32" && /^nul$/i.test(pathAt(path).toString());
  },
  os_standard_stream: function (stream) {
    return stream;
  },
  os_is_terminal: function (stream) {
    return require("node:tty").isatty(stream);
  },
  os_open: function (path, access, file) {
    return attempt((fs) => {
      const update = fs.constants.O_WRONLY | fs.constants.O_CREAT;
      const create = update | fs.constants.O_EXCL;
      const flags = [fs.constants.O_RDONLY, create, create, update][access];
      // Node cannot call a handler while the program runs. With one, the program is left to finish its writing.
      if (flags === create && !process.listenerCount("SIGINT"))
        for (const cause of ["SIGINT", "SIGTERM"]) process.on(cause, () => process.exit(1));
      putWord(file, fs.openSync(pathAt(path), flags, access === 2 ? 0o600 : 0o666));
    });
  },
  os_close: function (file) {
    return attempt((fs) => fs.closeSync(file));
  },
  os_read: function (file, bytes, size, count) {
    putWord(count, 0);
    return attempt((fs) => putWord(count, patiently(() => fs.readSync(file, HEAPU8, bytes, size, null))));
  },
  os_write: function (file, bytes, size, count) {
    putWord(count, 0);
    return attempt((fs) => putWord(count, patiently(() => fs.writeSync(file, HEAPU8, bytes, size))));
  },
  os_file_status: function (file, status) {
    return attempt((fs) => describeFile(fs.fstatSync(file, { bigint: true }), status));
  },
  os_path_status: function (path, status) {
    return attempt((fs) => describeFile(fs.statSync(pathAt(path), { bigint: true }), status));
  },
  os_set_owner: function (file, owner, group) {
    const error = attempt((fs) => fs.fchownSync(file, owner >>> 0, group >>> 0));
    return error && attempt((fs) => fs.fchownSync(file, -1, group >>> 0));
  },
  os_set_permissions: function (file, permissions) {
    return attempt((fs) => fs.fchmodSync(file, permissions));
  },
  os_touch: function (file) {
    return attempt((fs) => fs.futimesSync(file, new Date(), new Date()));
  },
  os_replace: function (from, to) {
    return attempt((fs) => fs.renameSync(pathAt(from), pathAt(to)));
  },
  os_remove: function (path) {
    return attempt((fs) => fs.unlinkSync(pathAt(path)));
  },
  os_create_folder: function (path) {
    return attempt((fs) => fs.mkdirSync(pathAt(path)));
  },
  os_resolve: function (path, resolved) {
    putWord(resolved, 0);
    return attempt((fs) => putWord(resolved, newString(fs.realpathSync.native(pathAt(path), "buffer"))));
  },
  os_read_link: function (path, target) {
    putWord(target, 0);
    return attempt((fs) => putWord(target, newString(fs.readlinkSync(pathAt(path), "buffer"))));
  },
  os_list_folder: function (path, found, data) {
    return attempt((fs) => {
      for (const entry of fs.readdirSync(pathAt(path), "buffer")) {
        let kind = 0;
        attempt(() => (kind = kindOf(fs.statSync(Buffer.concat([pathAt(path), Buffer.from("/"), entry])))));
        const name = newString(entry);
        wasmTable.get(found)(data, name, kind);
        _free(name);
      }
    });
  },
};

/**
 * Where the C library's stdout and stderr end. It calls again for what is left.
 * @type {(...numbers: number[]) => number}
 */
const writePieces = function (file, pieces, pieceCount, count) {
  const words = new Uint32Array(HEAPU8.buffer, pieces, 2 * pieceCount);
  const first = words[1] || pieceCount === 1 ? 0 : 2;
  return attempt((fs) => putWord(count, patiently(() => fs.writeSync(file, HEAPU8, words[first], words[first + 1]))));
};

const needs = [...Object.keys(helpers), "$ERRNO_CODES", "malloc", "free"];
mergeInto(LibraryManager.library, { ...helpers, fd_write: writePieces, fd_write__deps: needs, fd_write__postset: "" });
for (const [name, body] of Object.entries(functions))
  mergeInto(LibraryManager.library, { [`spry_internal_${name}`]: body, [`spry_internal_${name}__deps`]: needs });
