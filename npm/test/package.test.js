// The package as users get it. SPRY_PROJECT names a folder in which its tarball is installed, and SPRY the native command.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { runInNewContext } from "node:vm";
import { chromium } from "playwright-core";

const project = process.env.SPRY_PROJECT;
writeFileSync(join(project, "user.mjs"), 'export * from "spry-opt";');
const spry = await import(pathToFileURL(join(project, "user.mjs")));

const example = fileURLToPath(new URL("../../examples/grade.frag.spvasm", import.meta.url));
const text = readFileSync(example, "utf8");
const native = (input, ...options) => execFileSync(process.env.SPRY, ["opt", ...options, "-", "-o", "-"], { input });
const binary = native(text, "-O0");
const invalid = text.replace(/OpExecutionMode .* OriginUpperLeft/, "");

test("each option gives the native command's bytes", () => {
  for (const [options, ...flags] of [
    [undefined],
    [{ level: "size" }, "-Os"],
    [{ level: "none" }, "-O0"],
    [{ float: "strict" }, "--strict-float"],
    [{ float: "fast" }, "--fast-math"],
    [{ flags: ["--strip-debug"] }, "--strip-debug"],
    [{ targetEnv: "vulkan1.0" }, "--target-env=vulkan1.0"],
    [{ flags: ["--target-env=vulkan1.1"] }, "--target-env=vulkan1.1"],
  ])
    assert.ok(native(text, ...flags).equals(spry.optimize(text, options)), flags.join());
});

test("a module may be any view of bytes, and the result is its own", () => {
  const padded = new Uint8Array([0, ...binary, 0]);
  const whole = padded.slice(1, -1).buffer;
  const foreign = runInNewContext("new Uint8Array(binary).buffer", { binary });
  const forms = [binary, padded.subarray(1, -1), whole, new Uint32Array(whole), foreign];
  const results = forms.map((each) => spry.optimize(each));
  for (const result of results) {
    assert.ok(native(binary).equals(result));
    assert.equal(result.buffer.byteLength, result.length);
  }
});

test("a module for which the memory grows", () => {
  assert.ok(native(text).equals(spry.optimize(text + "; a comment\n".repeat(2_000_000))));
});

test("the report and the listing", () => {
  const { output, remarks, warnings, statistics } = spry.optimizeWithReport(binary);
  assert.equal(statistics["output.bytes"], output.length);
  assert.match(remarks.join("\n"), /if-convert/);
  assert.deepEqual(warnings, []);
  assert.equal(spry.disassemble(output), native(binary, "-S").toString());
  assert.equal(`spry ${spry.version}\n`, execFileSync(process.env.SPRY, ["--version"], { encoding: "utf8" }));
});

test("errors are exceptions, after which it goes on working", () => {
  for (const [call, code, message] of [
    [() => spry.optimize("#version 450\nvoid main() {}"), "invalid-input", /GLSL/],
    [() => spry.optimize(binary.subarray(0, -4)), "invalid-input", /OpFunctionEnd|function/],
    [() => spry.optimize(invalid), "invalid-input", /Origin/],
    [() => spry.validate(invalid), "invalid-input", /Origin/],
    [() => spry.validate(binary, { targetEnv: "dos" }), "invalid-option", /dos/],
    [() => spry.optimize(binary, { flags: ["--nonsense"] }), "invalid-option", /nonsense/],
    [() => spry.optimize(binary, { flags: "--strip-debug" }), "invalid-option", /array/],
    [() => spry.optimize(binary, { level: "O3" }), "invalid-option", /O3/],
    [() => spry.optimize(binary, { flag: [] }), "invalid-option", /'flag'/],
  ])
    assert.throws(call, { name: "SpryError", code, message });
  assert.throws(() => spry.optimize(5), TypeError);
  assert.ok(native(invalid).equals(spry.optimize(invalid, { validate: false })));
  assert.deepEqual(spry.validate(binary, { targetEnv: "vulkan1.3" }), []);
});

test("the command", () => {
  const command = join(project, "node_modules/.bin/spry-opt");
  const expected = execFileSync(`${process.env.SPRY}-opt`, ["-O", example, "-o", "-"]);
  execFileSync(command, ["-O", example, "-o", "é ü.spv"], { cwd: project });
  assert.ok(expected.equals(readFileSync(join(project, "é ü.spv"))));
  assert.ok(expected.equals(execFileSync(command, ["-O", "-o", "-"], { input: text })));
  const failure = spawnSync(command, ["-O", "-o", "-"], { input: invalid, encoding: "utf8" });
  assert.deepEqual([failure.status, failure.stdout], [1, ""]);
  assert.match(failure.stderr, /^error: .*\n$/);
});

/** The plainest of file servers, which knows nothing of WebAssembly. */
async function serve(context, folder) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };
  const server = createServer(({ url }, response) => {
    const path = join(folder, url.replace("/some/folder", ""));
    response.writeHead(200, { "Content-Type": types[extname(path)] ?? "application/octet-stream" });
    response.end(readFileSync(path));
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}/some/folder/`;
}

test("the page, in Chromium", async (context) => {
  const address = await serve(context, join(project, "node_modules/spry-opt"));
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
  });
  context.after(() => browser.close());
  const page = await browser.newPage();
  const status = (pattern) => page.locator("#status", { hasText: pattern }).waitFor();
  await page.goto(`${address}index.html`);
  await status("No module yet");
  const unexpected = [];
  page.on("request", (request) => unexpected.push(request.url()));
  page.on("pageerror", (error) => unexpected.push(error));

  await page.evaluate((bytes) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([new Uint8Array(bytes)], "<b>grade.spv"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
  }, Array.from(binary));
  await status(/^<b>grade.spv: \d+ → \d+ instructions/);
  assert.equal(await page.inputValue("#before"), spry.disassemble(binary));
  assert.equal(await page.inputValue("#after"), native(binary, "-S").toString());
  assert.match(await page.textContent("#remarks"), /if-convert/);
  await page.screenshot({ path: join(project, "page.png") });
  const [saved] = await Promise.all([page.waitForEvent("download"), page.click("#download")]);
  assert.ok(native(binary).equals(readFileSync(await saved.path())));

  await page.fill("#before", invalid);
  await status(/Origin/);
  assert.equal(await page.inputValue("#after"), "");

  await page.selectOption("#level", "size");
  await page.evaluate((pasted) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", pasted);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, text);
  await status(/^module: \d+ → /);
  assert.equal(await page.inputValue("#after"), native(text, "-S", "-Os").toString());
  assert.deepEqual(unexpected, []);
});
