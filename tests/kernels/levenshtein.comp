// levenshtein: the edit distance from each 16-letter word to a pattern. A private array in nested loops.
// Bindings: 0:0 uint words[n], two bits a letter; 0:1 uint pattern[length]; 0:2 uint distances[n] (out).
// Push: uint length, uint letters. Dispatch: 512,1,1 groups of 64 (n = 32768, length = 24, letters = 16).
#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 1) readonly buffer Pattern { uint pattern[]; };
layout(binding = 2) writeonly buffer Distances { uint distances[]; };
layout(push_constant) uniform Push { uint length; uint letters; };

void main() {
    uint word = words[gl_GlobalInvocationID.x];
    uint row[17];
    for (uint j = 0; j <= letters; j++)
        row[j] = j;
    for (uint i = 0; i < length; i++) {
        uint wanted = pattern[i] & 3, diagonal = row[0];
        row[0] = i + 1;
        for (uint j = 1; j <= letters; j++) {
            uint above = row[j];
            uint change = diagonal + (((word >> (2 * j - 2)) & 3) == wanted ? 0 : 1);
            row[j] = min(min(above, row[j - 1]) + 1, change);
            diagonal = above;
        }
    }
    distances[gl_GlobalInvocationID.x] = row[letters];
}
