// Arrays of textures in locals: one that a marked loop indexes, and a copy of a resource indexed at run time.
Texture2D first : register(t0);
Texture2D second : register(t1);
Texture2D pages[4] : register(t2);
SamplerState smooth : register(s6);
cbuffer Settings : register(b7) { uint page; };

float4 pick(Texture2D images[4], uint index, float2 uv) {
    return images[index & 3].SampleLevel(smooth, uv, 0);
}

float4 main(float2 uv : TEXCOORD0) : SV_Target {
    Texture2D layers[3];
    layers[0] = second;
    layers[1] = first;
    layers[2] = pages[1];
    float4 colour = 0;
    [unroll] for (int layer = 0; layer < 3; layer++) {
        for (uint tap = 0; tap < (page & 3); tap++)
            colour += layers[layer].SampleLevel(smooth, uv + tap * 0.25, 0) * (layer + 1);
    }
    return colour + pick(pages, page, uv);
}
