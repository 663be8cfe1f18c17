#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { uint plain; coherent uint seen; volatile uint busy; coherent float whole; };
shared uint parts[2];

void main() {
    parts[gl_LocalInvocationIndex] = plain + gl_LocalInvocationIndex;
    barrier();
    atomicAdd(busy, parts[1 - gl_LocalInvocationIndex]);
    memoryBarrierBuffer();
    barrier();
    if (gl_LocalInvocationIndex == 0)
        seen = seen + busy;
}
