#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
// Subgroup operations with all lanes active and with some, and atomics. The first result is the subgroup size.
layout(local_size_x = 16) in;
layout(std430, binding = 0) buffer Words { uint w[]; };
layout(std430, binding = 1) buffer Exact { uint exact[]; };
layout(std430, binding = 2) buffer Near { float near[]; };
shared uint totals[6];
shared int signed_totals[2];

uint at;
void put(uint value) { exact[at++] = value; }
void put(int value) { put(uint(value)); }
void put(bool value) { put(uint(value)); }

void combine(uint a) {
    float x = float(a & 255) / 64 - 2;
    near[at] = subgroupAdd(x) + subgroupInclusiveMul(x) + subgroupMin(x) - subgroupMax(x);
    put(subgroupElect()); put(subgroupAll(a > 99999999)); put(subgroupAny(a < 499999999));
    put(subgroupAllEqual(a >> 31)); put(subgroupBroadcastFirst(a));
    put(subgroupAdd(a)); put(subgroupInclusiveAdd(a)); put(subgroupExclusiveMul(a | 1));
    put(subgroupExclusiveMin(a)); put(subgroupMax(a)); put(subgroupExclusiveMin(int(a)));
    put(subgroupExclusiveMax(int(a))); put(subgroupExclusiveAnd(a)); put(subgroupOr(a)); put(subgroupXor(a));
    uvec4 ballot = subgroupBallot((a & 2) != 0 || subgroupElect());
    put(ballot.x); put(subgroupBallotBitCount(ballot)); put(subgroupBallotExclusiveBitCount(ballot));
    put(subgroupBallotFindLSB(ballot)); put(subgroupBallotFindMSB(ballot));
    put(subgroupBallotBitExtract(ballot, 2)); put(subgroupInverseBallot(ballot));
}

void main() {
    uint id = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID, a = w[id];
    at = id * 256;
    put(gl_SubgroupSize); put(gl_SubgroupID); put(gl_NumSubgroups); put(lane);
    put(gl_SubgroupEqMask.x); put(gl_SubgroupGeMask.x); put(gl_SubgroupGtMask.x); put(gl_SubgroupLeMask.x);
    put(gl_SubgroupLtMask.x); put(subgroupBroadcast(a, 1)); put(subgroupShuffle(a, a & 3));
    put(subgroupShuffleXor(a, 3)); put(subgroupClusteredAdd(a, 2));
    uint above = subgroupShuffleUp(a, 1), below = subgroupShuffleDown(a, 1);
    put(lane > 0 ? above : 0); put(lane < 3 ? below : 0);
    put(subgroupQuadBroadcast(a, 2)); put(subgroupQuadSwapHorizontal(a)); put(subgroupQuadSwapVertical(a));
    put(subgroupQuadSwapDiagonal(a));
    combine(a);
    for (uint round = 0; round < (a & 3); round++)
        combine(a * (round + 3));

    if (id < 6) totals[id] = 0x80008000u;
    if (id < 2) signed_totals[id] = 0;
    barrier();
    atomicAdd(totals[0], a); atomicMin(totals[1], a); atomicMax(totals[2], a); atomicXor(totals[3], a);
    atomicOr(totals[4], 1u << id); atomicCompSwap(totals[5], 0x80008000u - id * 2, 7u);
    atomicMin(signed_totals[0], int(a)); atomicMax(signed_totals[1], int(a));
    barrier();
    put(totals[id % 6]); put(signed_totals[id % 2]);
}
