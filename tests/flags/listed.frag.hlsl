// Nor can it keep resources in an array of its own.
Texture2D<float4> first : register(t0);
Texture2D<float4> second : register(t1);

float4 main(nointerpolation int x : TEXCOORD0) : SV_Target {
    Texture2D<float4> maps[2];
    maps[0] = first;
    maps[1] = second;
    return maps[x].Load(int3(x, 0, 0));
}
