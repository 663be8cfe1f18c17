// tsc checks that the types take a right call, and refuse a wrong one.
import * as declared from "spry-opt";

const output: Uint8Array = declared.optimize(new Uint32Array(5), { level: "size", flags: ["--strip-debug"] });
declared.validate(output, { targetEnv: "vulkan1.2" });

// @ts-expect-error: there is no such level
declared.optimize(output, { level: "O3" });
