// One step of falling particles that bounce off a floor: an array of structs.
typedef struct { float x, y, z, vx, vy, vz; } particle;

__kernel void particles(__global float *next, __global const float *now, float dt) {
    int i = get_global_id(0);
    particle p = ((__global const particle *)now)[i];
    p.vz -= 9.81f * dt;
    p.x += dt * p.vx;
    p.y += dt * p.vy;
    if (p.z < 0.0f) p.vz = fabs(p.vz);
    p.z += dt * p.vz;
    ((__global particle *)next)[i] = p;
}
