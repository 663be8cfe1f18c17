// The kernels of tests/kernels in OpenCL C. Each takes its buffers in binding order, then its push constants.

kernel void saxpy(global const float *x, global float *y, uint n, float a) {
    uint i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}

kernel void mandelbrot(global uint *counts, uint side, uint limit) {
    uint column = get_global_id(0), row = get_global_id(1);
    float2 c = (float2)(column, row) * (3.0f / side) - (float2)(2.0f, 1.5f);
    float2 z = 0.0f;
    uint n = 0;
    while (n < limit && z.x * z.x + z.y * z.y <= 4.0f) {
        z = (float2)(z.x * z.x - z.y * z.y, 2.0f * z.x * z.y) + c;
        n++;
    }
    counts[row * side + column] = n;
}

kernel void nbody(global const float4 *body, global float4 *accel, uint n, float softening) {
    uint i = get_global_id(0);
    float3 here = body[i].xyz, sum = 0.0f;
    for (uint j = 0; j < n; j++) {
        float4 other = body[j];
        float3 d = other.xyz - here;
        float r = rsqrt(d.x * d.x + d.y * d.y + d.z * d.z + softening);
        sum += d * (other.w * r * r * r);
    }
    accel[i] = (float4)(sum, 0.0f);
}

kernel void sgemm(global const float *a, global const float *b, global float *c, uint n) {
    local float tile_a[16][16], tile_b[16][16];
    uint x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (uint base = 0; base < n; base += 16) {
        tile_a[y][x] = a[row * n + base + x];
        tile_b[y][x] = b[(base + y) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = 0; k < 16; k++)
            sum += tile_a[y][k] * tile_b[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

kernel void reduce(global const uint *values, global uint *sums) {
    local uint partial[256];
    uint i = get_local_id(0);
    partial[i] = values[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint stride = 128; stride > 0; stride >>= 1) {
        if (i < stride)
            partial[i] += partial[i + stride];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i == 0)
        sums[get_group_id(0)] = partial[0];
}

kernel void scan(global const uint *values, global uint *sums) {
    local uint partial[256];
    uint i = get_local_id(0), sum = values[get_global_id(0)];
    for (uint back = 1; back < 256; back <<= 1) {
        partial[i] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (i >= back)
            sum += partial[i - back];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    sums[get_global_id(0)] = sum;
}

constant uint binomial[5] = {1, 4, 6, 4, 1};

static uint pixel(global const uint *source, int side, int x, int y) {
    int at = clamp(y, 0, side - 1) * side + clamp(x, 0, side - 1);
    return (source[at >> 2] >> (8 * (at & 3))) & 255u;
}

kernel void blur(global const uint *source, global uint *target, int side) {
    int x = 4 * get_global_id(0), y = get_global_id(1);
    uint word = 0;
    for (int p = 0; p < 4; p++) {
        uint sum = 128;
        for (int v = 0; v < 5; v++)
            for (int u = 0; u < 5; u++)
                sum += binomial[v] * binomial[u] * pixel(source, side, x + p + u - 2, y + v - 2);
        word |= (sum >> 8) << (8 * p);
    }
    target[(y * side + x) >> 2] = word;
}

kernel void histogram(global const uint *words, global uint *bins) {
    local uint counts[256];
    uint i = get_local_id(0);
    counts[i] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint k = 0; k < 16; k++) {
        uint word = words[(get_group_id(0) * 16 + k) * 256 + i];
        for (uint shift = 0; shift < 32; shift += 8)
            atomic_add(&counts[(word >> shift) & 255u], 1u);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[i], counts[i]);
}

static uint ror(uint x, uint n) {
    return rotate(x, 32 - n);
}

kernel void sha256(global const uint *messages, global uint *digests, global const uint *table) {
    uint base = 8 * get_global_id(0), w[16];
    for (uint i = 0; i < 8; i++) {
        w[i] = messages[base + i];
        w[i + 8] = 0;
    }
    w[8] = 0x80000000u;
    w[15] = 256;
    uint a = table[64], b = table[65], c = table[66], d = table[67];
    uint e = table[68], f = table[69], g = table[70], h = table[71];
    for (uint t = 0; t < 64; t++) {
        if (t >= 16) {
            uint p = w[(t + 1) & 15], q = w[(t + 14) & 15];
            w[t & 15] += (ror(p, 7) ^ ror(p, 18) ^ (p >> 3)) + w[(t + 9) & 15] +
                         (ror(q, 17) ^ ror(q, 19) ^ (q >> 10));
        }
        uint t1 = h + (ror(e, 6) ^ ror(e, 11) ^ ror(e, 25)) + ((e & f) ^ (~e & g)) + table[t] + w[t & 15];
        uint t2 = (ror(a, 2) ^ ror(a, 13) ^ ror(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + t1;
        d = c, c = b, b = a, a = t1 + t2;
    }
    uint state[8] = {a, b, c, d, e, f, g, h};
    for (uint i = 0; i < 8; i++)
        digests[base + i] = state[i] + table[64 + i];
}

static float normal_cdf(float x) {
    float k = 1.0f / (1.0f + 0.2316419f * fabs(x));
    float series =
        k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * x * x) * series;
    return x > 0.0f ? 1.0f - tail : tail;
}

kernel void blackscholes(global const float *spot, global const float *strike, global const float *years,
                         global float *call, global float *put, float rate, float volatility) {
    uint i = get_global_id(0);
    float s = spot[i], k = strike[i], t = years[i];
    float spread = volatility * sqrt(t);
    float d1 = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    float discounted = k * exp(-rate * t);
    float price = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    call[i] = price;
    put[i] = price - s + discounted;
}
