// nearest: the six sites closest to each point, kept in order. A private array of structs, indexed per lane.
// Bindings: 0:0 ivec2 points[n]; 0:1 ivec2 sites[count]; 0:2 uint chosen[6*n] (out). Push: uint count.
// Dispatch: 256,1,1 groups of 64 (n = 16384, count = 256).
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Points { ivec2 points[]; };
layout(binding = 1) readonly buffer Sites { ivec2 sites[]; };
layout(binding = 2) writeonly buffer Chosen { uint chosen[]; };
layout(push_constant) uniform Push { uint count; };
const uint KEPT = 6;

struct Candidate {
    int distance;
    uint site;
};

void main() {
    uint i = gl_GlobalInvocationID.x;
    ivec2 here = points[i] & 4095;
    Candidate best[KEPT];
    for (uint k = 0; k < KEPT; k++)
        best[k] = Candidate(0x7fffffff, 0);
    for (uint site = 0; site < count; site++) {
        ivec2 apart = (sites[site] & 4095) - here;
        int distance = apart.x * apart.x + apart.y * apart.y;
        if (distance >= best[KEPT - 1].distance)
            continue;
        uint place = KEPT - 1;
        for (; place > 0 && best[place - 1].distance > distance; place--)
            best[place] = best[place - 1];
        best[place] = Candidate(distance, site);
    }
    for (uint k = 0; k < KEPT; k++)
        chosen[KEPT * i + k] = best[k].site;
}
