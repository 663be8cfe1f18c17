// Buffers and shared memory passed to functions.
RWStructuredBuffer<uint> results : register(u0);
StructuredBuffer<uint> source : register(t1);
groupshared uint totals[4];

uint take(StructuredBuffer<uint> from, uint index) { return from[index & 3]; }
void put(RWStructuredBuffer<uint> to, uint index, uint value) { to[index] = value; }
void bump(inout uint value, uint amount) { value += amount; }

[numthreads(4, 1, 1)]
void main(uint index : SV_GroupIndex) {
    totals[index] = take(source, index);
    bump(totals[index], 3);
    GroupMemoryBarrierWithGroupSync();
    put(results, index, totals[3 - index]);
}
