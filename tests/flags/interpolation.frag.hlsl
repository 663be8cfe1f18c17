// Inputs that are interpolated again, after being copied into the entry point's argument.
struct Varyings { float4 colour : COLOR; float2 uv : TEXCOORD0; };

float4 main(Varyings input) : SV_Target {
    return EvaluateAttributeSnapped(input.colour, int2(1, -2)) + EvaluateAttributeSnapped(input.uv, int2(3, 0)).xyxy;
}
