// One time step for particles that fall, bounce inside a box, and start again when they grow old.
#version 450
#extension GL_EXT_control_flow_attributes : require

struct Particle {
    vec3 position;
    float age;
    vec3 velocity;
    uint seed;
};

layout(local_size_x = 64) in;
layout(binding = 0) buffer Particles { Particle particles[]; };
layout(push_constant) uniform Step {
    vec3 boxSize;
    float seconds;
    float lifetime;
    float bounciness;
    uint count;
};

// From -1 to 1.
float random(inout uint seed) {
    seed = seed * 1664525u + 1013904223u;
    return float(seed >> 8) / float(1 << 23) - 1.0;
}

void bounce(inout float position, inout float velocity, float wall) {
    if (position > wall) {
        position = 2.0 * wall - position;
        velocity *= -bounciness;
    } else if (position < -wall) {
        position = -2.0 * wall - position;
        velocity *= -bounciness;
    }
}

void main() {
    uint index = gl_GlobalInvocationID.x;
    if (index >= count)
        return;
    Particle particle = particles[index];
    particle.age += seconds;
    if (particle.age > lifetime) {
        particle.age = 0.0;
        particle.position = vec3(0.0);
        particle.velocity = vec3(random(particle.seed), 4.0 + random(particle.seed), random(particle.seed));
    }
    particle.velocity.y -= 9.81 * seconds;
    particle.position += seconds * particle.velocity;
    [[unroll]] for (int axis = 0; axis < 3; axis++)
        bounce(particle.position[axis], particle.velocity[axis], 0.5 * boxSize[axis]);
    particles[index] = particle;
}
