// Times the package against native spirv-opt, both in process and without validation, on the binaries of a folder.
//
//     node npm/test/measure.js build/wasm/npm/package build/drivers/measure-spirv-opt FOLDER
//
// Times are the CPU time of the whole process, so the first round includes V8's compiler threads.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [packageFolder, peer, folder] = process.argv.slice(2);
const paths = readdirSync(folder).flatMap((name) => (name.endsWith(".spv") ? [join(folder, name)] : []));
const batches = paths.map((path, index) => (index % 64 === 63 ? `${path}\n\n` : `${path}\n`));
const answers = execFileSync(peer, ["-O"], { input: batches.join(""), encoding: "utf8" }).split("\n");
const shared = paths.flatMap((path, index) => {
  const [verdict, nanoseconds] = answers[index].split(" ");
  return verdict === "ok" ? [{ bytes: readFileSync(path), milliseconds: nanoseconds / 1e6 }] : [];
});
const peerTime = shared.reduce((sum, { milliseconds }) => sum + milliseconds, 0);
console.log(`spirv-opt: ${peerTime.toFixed(0)} ms for the ${shared.length} of ${paths.length} modules that it takes`);

let start = process.cpuUsage();
const { optimize } = await import(pathToFileURL(join(packageFolder, "index.js")));
for (const round of ["first round, with loading", "second round", "third round"]) {
  for (const { bytes } of shared) optimize(bytes, { validate: false });
  const { user, system } = process.cpuUsage(start);
  const time = (user + system) / 1e3;
  console.log(`Spry, ${round}: ${time.toFixed(0)} ms, ${(peerTime / time).toFixed(1)} times faster`);
  start = process.cpuUsage();
}
