// A loop's test calls helpers that take a texture: one returns early, and one discards.
Texture2D<float4> depth : register(t0);

bool is_open(Texture2D<float4> map, int x) {
    if (x > 63) return false;
    return map.Load(int3(x, 0, 0)).x > 0.5;
}

bool is_solid(Texture2D<float4> map, int x) {
    if (map.Load(int3(x, 1, 0)).w < 0.1) discard;
    return x < 9;
}

float4 main(nointerpolation int x : TEXCOORD0) : SV_Target {
    x &= 7;
    do { x++; } while (is_open(depth, x) && is_solid(depth, x));
    return x;
}
