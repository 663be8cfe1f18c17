// What WebGPU programs use beyond buffers, each checked against JavaScript. Prints a line for each case.
//
//   deno run webgpu_features.mjs [CASE...]    wgpu
//   node webgpu_features.mjs [CASE...]        Dawn, from a folder where the `webgpu` package is installed
async function openGpu() {
  if (globalThis.Deno) return navigator.gpu;
  const { create, globals } = await import("webgpu");
  Object.assign(globalThis, globals);
  return create(["backend=vulkan"]);
}

const gpu = await openGpu();
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error("no adapter");
const requiredLimits = {};
for (const name in adapter.limits) if (typeof adapter.limits[name] === "number") requiredLimits[name] = adapter.limits[name];
const device = await adapter.requestDevice({ requiredFeatures: [...adapter.features], requiredLimits });
const { queue } = device, B = GPUBufferUsage, T = GPUTextureUsage;
const series = (length, of) => Array.from({ length }, (_, i) => of(i));

function expect(actual, wanted, tolerance = 0) {
  const wrong = wanted.findIndex((value, i) => !(Math.abs(actual[i] - value) <= tolerance));
  if (wrong >= 0) throw new Error(`number ${wrong} is ${actual[wrong]}, not ${wanted[wrong]}`);
}

function makeBuffer(data, usage = 0) {
  const buffer = device.createBuffer({ size: data.byteLength, usage: B.STORAGE | B.COPY_SRC | B.COPY_DST | usage });
  queue.writeBuffer(buffer, 0, data);
  return buffer;
}

function makeTexture(format, size, data, more = {}) {
  const texture = device.createTexture({ format, size, usage: T.TEXTURE_BINDING | T.COPY_SRC | T.COPY_DST, ...more });
  const [, height = 1, depth = 1] = size;
  if (data) queue.writeTexture({ texture }, data, { bytesPerRow: data.byteLength / height / depth, rowsPerImage: height }, size);
  return texture;
}

function submit(record) {
  const commands = device.createCommandEncoder();
  record(commands);
  queue.submit([commands.finish()]);
}

async function read(buffer, Kind = Float32Array) {
  const mapped = device.createBuffer({ size: buffer.size, usage: B.MAP_READ | B.COPY_DST });
  submit((commands) => commands.copyBufferToBuffer(buffer, 0, mapped, 0, buffer.size));
  await mapped.mapAsync(GPUMapMode.READ);
  return new Kind(mapped.getMappedRange().slice(0));
}

// The shader has `out` at binding 0, and the declared resources from 1 on.
async function run(resources, body, { start = "", size = "1", constants, pass: passOptions, dispatch } = {}) {
  const declared = Object.keys(resources).map((text, i) => `@group(0) @binding(${i + 1}) var${text};`).join("\n");
  const code = `${start}
    @group(0) @binding(0) var<storage, read_write> out: array<f32>;
    ${declared}
    fn put(at: u32, v: vec4f) { for (var i = 0u; i < 4; i++) { out[4 * at + i] = v[i]; } }
    @compute @workgroup_size(${size})
    fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) { _ = out[0]; ${body} }`;
  const pipeline = device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code }), constants } });
  const out = makeBuffer(new Float32Array(1024));
  const entries = [{ buffer: out }, ...Object.values(resources)].map((resource, binding) => ({ binding, resource }));
  submit((commands) => {
    const pass = commands.beginComputePass(passOptions);
    pass.setPipeline(pipeline);
    pass.setBindGroup(0, device.createBindGroup({ layout: pipeline.getBindGroupLayout(0), entries }));
    if (dispatch) dispatch(pass);
    else pass.dispatchWorkgroups(1);
    pass.end();
  });
  return read(out);
}

const linear = () => device.createSampler({ magFilter: "linear", minFilter: "linear", mipmapFilter: "linear" });
const ramp = (length) => Uint8Array.from(series(length, (i) => 5 * i));

const cases = {
  async sampling() {
    const out = await run({ " t: texture_2d<f32>": makeTexture("r8unorm", [2, 2], ramp(4)).createView(), " s: sampler": linear() },
      "put(0, textureSampleLevel(t, s, vec2(0.5), 0) * 255); put(1, textureGather(0, t, s, vec2(0.5)) * 255);" +
      "put(2, textureSampleBaseClampToEdge(t, s, vec2(2.0)) * 255); put(3, textureSampleGrad(t, s, vec2(0.25), vec2(0.0), vec2(0.0), vec2(1, 0)) * 255);");
    expect(out, [7.5, 0, 0, 255, 10, 15, 5, 0, 15, 0, 0, 255, 5, 0, 0, 255], 0.1);
  },
  async anisotropy() {
    const s = device.createSampler({ magFilter: "linear", minFilter: "linear", mipmapFilter: "linear", maxAnisotropy: 16 });
    expect(await run({ " t: texture_2d<f32>": makeTexture("r8unorm", [2, 2], ramp(4)).createView(), " s: sampler": s },
      "put(0, textureSampleLevel(t, s, vec2(0.5), 0) * 255);"), [7.5], 0.1);
  },
  async levels() {
    const texture = makeTexture("rgba8unorm", [64, 64], new Uint8Array(64 * 64 * 4).fill(200), { mipLevelCount: 7, usage: T.TEXTURE_BINDING | T.COPY_DST | T.STORAGE_BINDING });
    const level = (baseMipLevel) => texture.createView({ baseMipLevel, mipLevelCount: 1 });
    for (let i = 0; i < 3; i++)
      await run({ " a: texture_2d<f32>": level(i), " b: texture_storage_2d<rgba8unorm, write>": level(i + 1) },
        "textureStore(b, id.xy, textureLoad(a, id.xy * 2, 0) / 2);", { size: "8, 8", dispatch: (pass) => pass.dispatchWorkgroups(4 >> i, 4 >> i) });
    expect(await run({ " t: texture_2d<f32>": texture.createView({ baseMipLevel: 1 }), " s: sampler": linear() },
      "for (var i = 0u; i < 7; i++) { out[i] = textureSampleLevel(t, s, vec2(0.9), f32(i) / 2).g * 255; } out[7] = f32(textureNumLevels(t)); out[8] = f32(textureDimensions(t, 2).x);"),
    [100, 75, 50, 37.5, 25, 12.5, 0, 6, 8], 0.5);
  },
  async shapes() {
    const layered = makeTexture("r8unorm", [1, 1, 12], ramp(12));
    expect(await run({
      " a: texture_2d_array<f32>": layered.createView({ baseArrayLayer: 2 }), " c: texture_cube_array<f32>": layered.createView({ dimension: "cube-array" }),
      " v: texture_3d<f32>": makeTexture("r8unorm", [2, 2, 2], ramp(8), { dimension: "3d" }).createView(),
      " r: texture_1d<u32>": makeTexture("r8uint", [4], ramp(4), { dimension: "1d" }).createView(), " s: sampler": linear(),
    }, `put(0, 255 * vec4(textureLoad(a, vec2(0), 3, 0).r, textureSampleLevel(c, s, vec3(0, -1, 0), 1, 0).r, textureSampleLevel(v, s, vec3(0.5), 0).r, 0));
        out[3] = f32(textureLoad(r, 3, 0).r + 100 * textureNumLayers(a) + 10000 * textureNumLayers(c));`), [25, 45, 17.5, 21015], 0.1);
  },
  async "new textures are zero"() {
    for (const [format, type] of [["rgba16float", "f32"], ["r32uint", "u32"], ["rg11b10ufloat", "f32"], ["rgb9e5ufloat", "f32"], ["bgra8unorm-srgb", "f32"], ["rgba8snorm", "f32"]])
      for (const dimension of ["2d", "3d"])
        for (const more of format.includes("ufloat") || format.includes("snorm") ? [0] : [0, T.RENDER_ATTACHMENT]) {
          const texture = makeTexture(format, [4, 4, 3], null, { dimension, mipLevelCount: 2, usage: T.TEXTURE_BINDING | more });
          expect(await run({ [` t: texture_${dimension === "2d" ? "2d_array" : "3d"}<${type}>`]: texture.createView() },
            `put(0, 1 + vec4f(textureLoad(t, ${dimension === "2d" ? "vec2(1), 2" : "vec3(1, 1, 0)"}, 1)));`), [1, 1, 1]);
        }
  },
  async "storage textures"() {
    const texture = makeTexture("r32float", [256, 128], Float32Array.from(series(256 * 128, (i) => i)), { usage: T.STORAGE_BINDING | T.COPY_SRC | T.COPY_DST });
    await run({ " t: texture_storage_2d<r32float, read_write>": texture.createView() }, "textureStore(t, id.xy, textureLoad(t, id.xy) * 2);",
      { size: "3, 5", dispatch: (pass) => pass.dispatchWorkgroups(85, 25) });
    const buffer = makeBuffer(new Float32Array(256 * 128));
    submit((commands) => commands.copyTextureToBuffer({ texture }, { buffer, bytesPerRow: 1024 }, [256, 128]));
    expect(await read(buffer), series(256 * 128, (i) => (i % 256 < 255 && i < 256 * 125 ? 2 * i : i)));
  },
  async "copies and views"() {
    const target = makeTexture("rgba8unorm", [4, 4], null, { viewFormats: ["rgba8unorm-srgb"] });
    submit((commands) => commands.copyTextureToTexture({ texture: makeTexture("rgba8unorm", [2, 1], ramp(8)), origin: [1, 0] }, { texture: target, origin: [2, 3] }, [1, 1]));
    expect(await run({ " t: texture_2d<f32>": target.createView({ format: "rgba8unorm-srgb" }) }, "put(0, textureLoad(t, vec2(2, 3), 0)); put(1, textureLoad(t, vec2(0), 0));"),
      [0.007, 0.00972, 0.01298, 35 / 255, 0, 0, 0, 0], 1e-4);
  },
  async depth() {
    for (const format of ["depth16unorm", "depth24plus", "depth32float", "depth24plus-stencil8"]) {
      const texture = makeTexture(format, [4, 4], null, { usage: T.TEXTURE_BINDING | T.RENDER_ATTACHMENT });
      const stencil = format.includes("stencil") ? { stencilLoadOp: "clear", stencilStoreOp: "store", stencilClearValue: 7 } : {};
      submit((commands) => commands.beginRenderPass({ colorAttachments: [], depthStencilAttachment: { view: texture.createView(), depthLoadOp: "clear", depthStoreOp: "store", depthClearValue: 0.25, ...stencil } }).end());
      expect(await run({ " t: texture_depth_2d": texture.createView({ aspect: "depth-only" }), " s: sampler_comparison": device.createSampler({ compare: "less" }) },
        "put(0, vec4(textureLoad(t, vec2(3), 0), textureSampleCompareLevel(t, s, vec2(0.5), 0.2), textureSampleCompareLevel(t, s, vec2(0.5), 0.3), 0));"), [0.25, 1, 0], 1e-4);
    }
  },
  async "depth uploads"() {
    const texture = makeTexture("depth16unorm", [2, 1], Uint16Array.of(0, 65535));
    expect(await run({ " t: texture_depth_2d": texture.createView() }, "out[0] = textureLoad(t, vec2(1, 0), 0);"), [1]);
  },
  async compressed() {
    const texture = device.createTexture({ format: "bc1-rgba-unorm", size: [4, 4], mipLevelCount: 3, usage: T.TEXTURE_BINDING | T.COPY_DST });
    queue.writeTexture({ texture, mipLevel: 1 }, Uint16Array.of(0xf800, 0x001f, 4, 0), {}, [4, 4]);
    expect(await run({ " t: texture_2d<f32>": texture.createView() }, "put(0, textureLoad(t, vec2(0), 1)); put(1, textureLoad(t, vec2(1, 0), 1));"), [1, 0, 0, 1, 0, 0, 1, 1]);
  },
  async halves() {
    expect(await run({ "<storage> h: array<vec2h>": { buffer: makeBuffer(Uint16Array.of(0x3c00, 0x4000, 0x4200, 0xc400)) } },
      "let m = mat2x2h(h[0], h[1]); put(0, vec4f(vec4h(m * h[0], determinant(m), sqrt(h[0].y * 2)))); out[4] = quantizeToF16(out[9] + 2049);", { start: "enable f16;" }), [7, -6, -10, 2, 2048]);
  },
  async subgroups() {
    if (!device.features.has("subgroups")) return "not offered";
    expect(await run({}, "out[id.x] = f32(subgroupAdd(1u) * 10 + subgroupShuffleXor(id.x, 1) % 2);", { start: "enable subgroups;", size: "32" }), series(32, (i) => 81 - (i % 2)));
  },
  async indirect() {
    const counts = makeBuffer(new Uint32Array(8), B.INDIRECT);
    await run({ "<storage, read_write> n: array<u32>": { buffer: counts } }, "n[1] = 5; n[2] = 2; n[3] = 1; n[4] = 0xffffffff; n[5] = 1; n[6] = 1;");
    const count = (offset) => run({}, "out[id.x + 5 * id.y] = f32(groups.x * 10 + groups.y);", { dispatch: (pass) => pass.dispatchWorkgroupsIndirect(counts, offset) });
    expect(await count(4), series(12, (i) => (i < 10 ? 52 : 0)));
    expect(await count(16), [0, 0]);
  },
  async timestamps() {
    const querySet = device.createQuerySet({ type: "timestamp", count: 4 });
    await run({}, "for (var i = 0; i < 3000000; i++) { out[0] = out[0] * 0.5 + 1; }", { pass: { timestampWrites: { querySet, beginningOfPassWriteIndex: 0, endOfPassWriteIndex: 1 } } });
    const times = makeBuffer(new BigUint64Array(4), B.QUERY_RESOLVE);
    submit((commands) => commands.resolveQuerySet(querySet, 0, 2, times, 0));
    const [start, end] = await read(times, BigUint64Array);
    if (!(end - start > 100000n && end - start < 20000000000n)) throw new Error(`from ${start} to ${end}`);
  },
  async "overrides and shared memory"() {
    expect(await run({}, "atomicAdd(&sum, id.x); row[id.x] += scale; let last = workgroupUniformLoad(&row[size - 1]); out[id.x] = f32(atomicLoad(&sum)) + last; let r = atomicCompareExchangeWeak(&other, 0, 1); if (r.exchanged) { out[99] = 1; }",
      { start: "override size = 1u; override scale: f32; var<workgroup> sum: atomic<u32>; var<workgroup> other: atomic<u32>; var<workgroup> row: array<f32, size>;", size: "size", constants: { size: 20, scale: 0.5 } }),
    series(100, (i) => (i < 20 ? 190.5 : +(i === 99))));
  },
  async "ranges and uniforms"() {
    const buffer = makeBuffer(Float32Array.from(series(256, (i) => i)), B.UNIFORM);
    const out = await run({ "<storage> a: array<f32>": { buffer, offset: 256, size: 12 }, "<uniform> u: U": { buffer, offset: 512 } },
      "put(0, vec4(f32(arrayLength(&a)), a[2], u.m[1].y, u.v[id.x + 1].z)); out[4] = a[id.x + 3];", { start: "struct U { m: mat3x2f, v: array<vec4f, 2> }" });
    expect(out, [3, 66, 131, 142]);
    if (![0, 64, 65, 66].includes(out[4])) throw new Error(`${out[4]} was read past the end`);
  },
  async builtins() {
    expect(await run({}, `let z = out[99]; let n = u32(z); let f = frexp(z + 12); let m = modf(z + 2.5);
      put(0, vec4(f.fract, f32(f.exp), m.fract, ldexp(z + 3, 2))); put(1, unpack4x8unorm(pack4x8unorm(vec4(z, 1, 2, -1))));
      put(2, vec4f(vec4(countLeadingZeros(n + 1), extractBits(n + 0xf0, 4, n + 40), 7 / n, dot4U8Packed(n + 0x0102, 0x0304))));
      put(3, vec4(f32(i32(z + 1e20) / 0x1000000), smoothstep(0, 1, z + 0.5), f32(firstLeadingBit(i32(n) - 1)), tanh(z + 100)));`),
    [0.75, 4, 0.5, 12, 0, 1, 1, 0, 31, 15, 7, 11, 127, 0.5, -1, 1], 1e-5);
  },
};

const wanted = globalThis.Deno?.args ?? process.argv.slice(2);
let wrong = 0;
for (const [name, check] of Object.entries(cases).filter(([name]) => !wanted.length || wanted.includes(name))) {
  device.pushErrorScope("validation");
  const outcome = await check().catch((error) => error), error = (await device.popErrorScope()) ?? outcome;
  wrong += Boolean(error?.message);
  console.log(`${name}: ${error?.message ?? outcome ?? "right"}`);
}
console.log(`device ${adapter.info.device} ${adapter.info.description}\nwrong ${wrong}`);
device.destroy();
(globalThis.Deno ?? process).exit(wrong ? 1 : 0);
