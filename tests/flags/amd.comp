#version 450
#extension GL_AMD_shader_ballot : require
#extension GL_AMD_gcn_shader : require
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_ARB_gpu_shader_int64 : require
// Four invocations, each with a row of 16 words, of which the first three are its inputs.
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { int rows[][16]; };

void main() {
    uint lane = gl_LocalInvocationIndex;
    int a = rows[lane][0], b = rows[lane][1], c = rows[lane][2];
    rows[lane][3] = min3(a, b, c);
    rows[lane][4] = int(max3(uint(a), uint(b), uint(c)));
    rows[lane][5] = int(mid3(vec2(a), vec2(b), vec2(c)).y);
    rows[lane][6] = swizzleInvocationsAMD(ivec2(a), uvec4(3, 3, 0, 1)).y;
    rows[lane][7] = swizzleInvocationsMaskedAMD(a, uvec3(1, 2, 1));
    if (lane != 3)
        rows[lane][8] = swizzleInvocationsAMD(a, uvec4(3, 0, 1, 2));
    rows[lane][9] = writeInvocationAMD(a, 77, 2u);
    rows[lane][10] = int(mbcntAMD(0xF00000005ul));
    rows[lane][11] = addInvocationsInclusiveScanNonUniformAMD(a);
    rows[lane][12] = maxInvocationsAMD(b);
    rows[lane][13] = int(cubeFaceIndexAMD(vec3(a, b, c)));
    vec2 place = cubeFaceCoordAMD(vec3(a, b, c)) * 16;
    rows[lane][14] = int(place.x);
    rows[lane][15] = int(place.y);
}
