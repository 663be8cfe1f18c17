// Does all that one type of image allows, for each query. images_test.py defines:
//
//   IMAGE, TEXEL       the types of the image and of its texels
//   AT, WHOLE          the components of a coordinate, and of a whole one, as swizzles
//   STEP, OFFSET       those of a gradient, and of an offset if it may have one
//   STORAGE, SHADOW, BUFFER, MULTISAMPLED, GATHERS, PROJECTS, UNNORMALIZED, ATOMIC
#version 460
#extension GL_EXT_shader_image_load_formatted : require
#extension GL_EXT_texture_shadow_lod : require

layout(local_size_x = 16) in;

struct Query {
    vec4 at, across, down;
    ivec4 whole, offset;
    uvec4 written;
    float lod, reference;
    int level, sample_number;
};

#ifdef ATOMIC
layout(binding = 0, ATOMIC) uniform IMAGE image;
#else
layout(binding = 0) uniform IMAGE image;
#endif
layout(binding = 1) readonly buffer Queries { Query queries[]; };
layout(binding = 2) writeonly buffer Results { uvec4 results[][10]; };

uvec4 bits(vec4 value) { return floatBitsToUint(value); }
uvec4 bits(float value) { return uvec4(floatBitsToUint(value)); }
uvec4 bits(ivec4 value) { return uvec4(value); }
uvec4 bits(uvec4 value) { return value; }
uvec4 bits(ivec3 value) { return uvec4(value, 0); }
uvec4 bits(ivec2 value) { return uvec4(value, 0, 0); }
uvec4 bits(int value) { return uvec4(value); }
uvec4 bits(uint value) { return uvec4(value); }
void from_bits(uvec4 words, out vec4 texel) { texel = uintBitsToFloat(words); }
void from_bits(uvec4 words, out ivec4 texel) { texel = ivec4(words); }
void from_bits(uvec4 words, out uvec4 texel) { texel = words; }

// The numbers of the results, as images_test.py names them.
const int SIZE = 0, FETCH = 1, LOD = 2, LOD_OFFSET = 3, GRAD = 4, PROJ = 5, GATHER = 6, GATHER_OFFSET = 7,
          GATHER_OFFSETS = 8, FETCH_OFFSET = 9;
#define GIVE(number, value) results[gl_GlobalInvocationID.x][number] = bits(value)

const ivec4 fixed_offset = ivec4(-3, 2, 1, 0);
const ivec2 four_offsets[4] = {ivec2(0, 1), ivec2(-8, 7), ivec2(2, -1), ivec2(5, 0)};

#ifdef MULTISAMPLED
#define PLACE query.whole.WHOLE, query.sample_number
#else
#define PLACE query.whole.WHOLE
#endif

void main() {
    Query query = queries[gl_GlobalInvocationID.x];
#if defined STORAGE
    TEXEL texel;
    from_bits(query.written, texel);
    GIVE(SIZE, imageSize(image));
    GIVE(FETCH, imageLoad(image, PLACE));
#ifdef ATOMIC
    imageAtomicAdd(image, PLACE, texel.x);
    imageAtomicMin(image, PLACE, texel.y);
    imageAtomicXor(image, PLACE, texel.z);
    imageAtomicCompSwap(image, PLACE, imageAtomicOr(image, PLACE, 0) ^ (texel.x & 1), texel.w);
#else
    imageStore(image, PLACE, texel);
#endif
#elif defined BUFFER || defined MULTISAMPLED
    GIVE(SIZE, textureSize(image));
    GIVE(FETCH, texelFetch(image, PLACE));
#elif defined UNNORMALIZED
    GIVE(LOD, textureLod(image, query.at.AT, 0));
#elif defined SHADOW
    GIVE(LOD, textureLod(image, SHADOW, query.lod));
    GIVE(GATHER, textureGather(image, query.at.AT, query.reference));
#ifdef OFFSET
    GIVE(GRAD, textureGradOffset(image, SHADOW, query.across.STEP, query.down.STEP, fixed_offset.OFFSET));
    GIVE(GATHER_OFFSETS, textureGatherOffsets(image, query.at.AT, query.reference, four_offsets));
#endif
#ifdef PROJECTS
    GIVE(PROJ, textureProjLod(image, vec4(query.at.xy, query.reference, query.at.w), query.lod));
#endif
#else
    uvec4 size = bits(textureSize(image, clamp(query.level, 0, textureQueryLevels(image) - 1)));
    GIVE(SIZE, uvec4(size.xyz, textureQueryLevels(image)));
    GIVE(LOD, textureLod(image, query.at.AT, query.lod));
    GIVE(GRAD, textureGrad(image, query.at.AT, query.across.STEP, query.down.STEP));
#ifdef OFFSET
    GIVE(FETCH, texelFetch(image, PLACE, query.level));
    GIVE(FETCH_OFFSET, texelFetchOffset(image, PLACE, 0, fixed_offset.OFFSET));
    GIVE(LOD_OFFSET, textureLodOffset(image, query.at.AT, query.lod, fixed_offset.OFFSET));
#endif
#ifdef PROJECTS
    GIVE(PROJ, textureProjLod(image, query.at, query.lod));
#endif
#ifdef GATHERS
    GIVE(GATHER, textureGather(image, query.at.AT, 0));
#ifdef OFFSET
    GIVE(GATHER_OFFSET, textureGatherOffset(image, query.at.AT, query.offset.xy, 1));
    GIVE(GATHER_OFFSETS, textureGatherOffsets(image, query.at.AT, four_offsets, 3));
#endif
#endif
#endif
}
