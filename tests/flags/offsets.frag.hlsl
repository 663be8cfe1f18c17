// Offsets that are constant only after unrolling, and an empty result, which gets no location.
Texture2D<float4> picture : register(t0);
SamplerState linear_filter : register(s1);
RWStructuredBuffer<float4> sums : register(u2);
struct Nothing {};

Nothing main(float2 uv : TEXCOORD0) {
    [unroll] for (int index = 1; index < 3; index++)
        sums[index] = picture.SampleGrad(linear_filter, uv, uv, uv.yx, index) + picture.Load(int3(uv, 0), index);
    Nothing nothing;
    return nothing;
}
