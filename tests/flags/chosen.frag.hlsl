// Vulkan has no way to choose between two resources.
Texture2D<float4> first : register(t0);
Texture2D<float4> second : register(t1);

float4 main(nointerpolation int x : TEXCOORD0) : SV_Target {
    Texture2D<float4> map = first;
    if (x > 0) map = second;
    return map.Load(int3(x, 0, 0));
}
