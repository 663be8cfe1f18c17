#version 450
// GLSL.std.450, matrices and bit operations, all within their domains. `w` holds random words.
layout(local_size_x = 16) in;
layout(std430, binding = 0) buffer Words { uint w[]; };
layout(std430, binding = 1) buffer Exact { uint exact[]; };
layout(std430, binding = 2) buffer Near { float near[]; };
layout(std430, binding = 3) buffer Matrices { layout(row_major) mat2x3 rows[16]; mat3x2 columns[16]; };

uint exact_at, near_at;
void put(uint value) { exact[exact_at++] = value; }
void put(int value) { put(uint(value)); }
void put(float value) { near[near_at++] = value; }
void put(vec2 value) { put(value.x); put(value.y); }
void put(vec3 value) { put(value.xy); put(value.z); }
void put(vec4 value) { put(value.xy); put(value.zw); }

void main() {
    uint id = gl_LocalInvocationIndex;
    exact_at = near_at = id * 256;
    uint a = w[id * 3], b = w[id * 3 + 1], c = w[id * 3 + 2];
    int i = int(a), j = int(b) >> 20 | 1, offset = int(c & 15), count = int(c >> 4 & 15);
    vec4 u = unpackSnorm4x8(a) * 0.9, v = unpackUnorm4x8(b) + 0.25;
    float x = u.x, y = v.x;

    put(abs(i)); put(sign(i)); put(min(i, j)); put(max(i, j)); put(min(a, b)); put(max(a, b));
    put(clamp(i >> 24, -50, 60)); put(clamp(a >> 24, 50u, 160u)); put(i / j); put(i % j); put(a % uint(j));
    put(findLSB(a << offset)); put(findMSB(a >> offset)); put(findMSB(j)); put(findMSB(a & 1u));
    put(bitCount(a)); put(bitfieldReverse(a)); put(bitfieldInsert(a, b, offset, count));
    put(bitfieldExtract(a, offset, count)); put(bitfieldExtract(i, offset, count));
    uint high, low;
    int signed_high, signed_low;
    put(uaddCarry(a, b, high)); put(high); put(usubBorrow(a, b, high)); put(high);
    umulExtended(a, b, high, low); put(high); put(low);
    imulExtended(i, j, signed_high, signed_low); put(signed_high); put(signed_low);
    put(packSnorm4x8(unpackSnorm4x8(c) * 3)); put(packUnorm4x8(unpackUnorm4x8(c) * 3 - 1));
    put(packSnorm2x16(unpackSnorm2x16(c))); put(packUnorm2x16(unpackUnorm2x16(c)));
    put(packHalf2x16(unpackHalf2x16(c & 0xBFFFBFFFu) * -1)); put(int(float(j) / 4)); put(uint(float(a >> 8)));
    put(unpackDouble2x32(double(i) * 0.75lf).y);

    put(u); put(v); put(unpackSnorm2x16(c)); put(unpackUnorm2x16(c)); put(unpackHalf2x16(c & 0xBFFFBFFFu));
    float quarter = float(j) / 4;
    put(roundEven(quarter)); put(trunc(quarter)); put(floor(quarter)); put(ceil(quarter)); put(fract(quarter));
    put(round(quarter)); put(mod(quarter, 3.0)); put(mod(quarter, -3.0)); put(abs(x)); put(sign(x));
    put(radians(x)); put(degrees(x)); put(sin(x)); put(cos(x)); put(tan(x)); put(asin(x)); put(acos(x));
    put(atan(x)); put(atan(x, y)); put(sinh(x)); put(cosh(x)); put(tanh(x)); put(asinh(x)); put(acosh(y + 1));
    put(atanh(x)); put(pow(y, x)); put(exp(x)); put(log(y)); put(exp2(x)); put(log2(y)); put(sqrt(y));
    put(inversesqrt(y)); put(min(u, v)); put(max(u, v)); put(clamp(u, -0.25, 0.5)); put(mix(u, v, y));
    put(step(u, v - 0.5)); put(smoothstep(-0.5, 0.5, u)); put(fma(u, v, u)); put(ldexp(x, offset - 8));
    float whole;
    int exponent;
    put(modf(quarter, whole)); put(whole); put(frexp(quarter, exponent)); put(exponent);
    put(length(u)); put(distance(u, v)); put(dot(u, v)); put(cross(u.xyz, v.xyz)); put(normalize(v));
    put(faceforward(v, u, v.wzyx)); put(reflect(u, normalize(v))); put(refract(normalize(u), normalize(v), y));

    mat2x3 tall = mat2x3(u.xyz, v.xyz);
    mat3 square = mat3(4) + tall * transpose(tall) + outerProduct(u.wzy, v.wzy);
    put(tall * u.xy); put(v.xyz * tall); put(determinant(square)); put(inverse(square) * u.xyz);
    put(determinant(mat4(u, v, u.yzwx, v.wzxy))); put(inverse(mat2(y + 2, u.yz, 3))[0]);
    rows[id] = tall * y;
    rows[id][1][id % 3] = x;
    columns[id] = transpose(rows[id]);
    put(rows[id][id % 2]);
}
