// A tiled matrix product through WebGPU, checked against JavaScript's. Prints the adapter and the best time.
//
//   deno run webgpu.mjs [SIDE [ROUNDS]]    wgpu
//   node webgpu.mjs [SIDE [ROUNDS]]        Dawn, from a folder where the `webgpu` package is installed
const [N = 512, ROUNDS = 4] = (globalThis.Deno?.args ?? process.argv.slice(2)).map(Number), TILE = 16;

async function openGpu() {
  if (globalThis.Deno) return navigator.gpu;
  const { create, globals } = await import("webgpu");
  Object.assign(globalThis, globals);
  return create(["backend=vulkan"]);
}

const gpu = await openGpu();
const adapter = await gpu.requestAdapter();
if (!adapter) throw new Error("no adapter");
const device = await adapter.requestDevice();
const pipeline = device.createComputePipeline({ layout: "auto", compute: { module: device.createShaderModule({ code: `
  @group(0) @binding(0) var<storage, read> a: array<f32>;
  @group(0) @binding(1) var<storage, read> b: array<f32>;
  @group(0) @binding(2) var<storage, read_write> c: array<f32>;
  var<workgroup> left: array<array<f32, ${TILE}>, ${TILE}>;
  var<workgroup> right: array<array<f32, ${TILE}>, ${TILE}>;
  @compute @workgroup_size(${TILE}, ${TILE})
  fn main(@builtin(global_invocation_id) at: vec3u, @builtin(local_invocation_id) own: vec3u) {
    var sum = 0.0;
    for (var start = 0u; start < ${N}; start += ${TILE}) {
      left[own.y][own.x] = a[at.y * ${N} + start + own.x];
      right[own.y][own.x] = b[(start + own.y) * ${N} + at.x];
      workgroupBarrier();
      for (var k = 0u; k < ${TILE}; k++) { sum += left[own.y][k] * right[k][own.x]; }
      workgroupBarrier();
    }
    c[at.y * ${N} + at.x] = sum;
  }` }) } });

// Small integers, so that every order of adding gives the same sum.
const inputs = [7, 11].map((step) => Float32Array.from({ length: N * N }, (_, i) => (i * step + (i >> 9)) % 13 - 6));
const size = 4 * N * N, { STORAGE, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
const buffers = [0, 1, 2].map(() => device.createBuffer({ size, usage: STORAGE | COPY_SRC | COPY_DST }));
const readBack = device.createBuffer({ size, usage: MAP_READ | COPY_DST });
inputs.forEach((input, i) => device.queue.writeBuffer(buffers[i], 0, input));
const group = device.createBindGroup({
  layout: pipeline.getBindGroupLayout(0),
  entries: buffers.map((buffer, binding) => ({ binding, resource: { buffer } })),
});

let best = Infinity, result;
for (let round = 0; round < ROUNDS; round++) {
  const started = performance.now(), commands = device.createCommandEncoder(), pass = commands.beginComputePass();
  pass.setPipeline(pipeline);
  pass.setBindGroup(0, group);
  pass.dispatchWorkgroups(N / TILE, N / TILE);
  pass.end();
  commands.copyBufferToBuffer(buffers[2], 0, readBack, 0, size);
  device.queue.submit([commands.finish()]);
  await readBack.mapAsync(GPUMapMode.READ);
  best = Math.min(best, performance.now() - started);
  result = new Float32Array(readBack.getMappedRange().slice(0));
  readBack.unmap();
}

let wrong = 0;
for (let i = 0; i < N * N; i += 37) {
  let sum = 0;
  for (let k = 0; k < N; k++) sum += inputs[0][i - i % N + k] * inputs[1][k * N + i % N];
  wrong += sum !== result[i];
}
console.log(`device ${adapter.info.device} ${adapter.info.description}\nwrong ${wrong}\nrun_ms ${best.toFixed(2)}`);
device.destroy();
(globalThis.Deno ?? process).exit(wrong ? 1 : 0);
