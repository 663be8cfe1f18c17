// Textures and samplers in structs that are copied, passed, and returned early.
Texture2D albedo : register(t0);
Texture2D detail : register(t1);
Texture2D unused : register(t2);
SamplerState smooth : register(s3);
cbuffer Settings : register(b4) { float4 tint; int mode; };

struct Layer { Texture2D image; SamplerState filter; float scale; };
struct Material { Layer base; Layer top; };

Layer make(Texture2D image, float scale) {
    Layer layer;
    layer.image = image;
    layer.filter = smooth;
    layer.scale = scale;
    if (mode == 2)
        return layer;
    layer.scale *= 2;
    return layer;
}

float4 fetch(Layer layer, float2 uv) {
    for (int tries = 0; tries < mode; tries++)
        if (uv.x * tries > 2)
            return tint;
    return layer.image.SampleLevel(layer.filter, uv * layer.scale, 0);
}

static Material material;

float4 main(float2 uv : TEXCOORD0, float3 ignored : NORMAL) : SV_Target {
    material.base = make(albedo, 1);
    material.top = make(detail, 4);
    Material copy = material;
    Texture2D late;
    if (uv.y > 0.5)
        late = detail;
    float4 colour = fetch(copy.base, uv) * fetch(copy.top, uv);
    if (uv.y > 0.75)
        colour += late.SampleLevel(smooth, uv, 1);
    return colour;
}
