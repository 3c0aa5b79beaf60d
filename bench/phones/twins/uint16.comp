#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

BUFFERS(uvec4, uvec4, uvec4)

uint pair(uint first, uint second) {
    const u16vec2 p = unpackUint2x16(first), q = unpackUint2x16(second);
    return packUint2x16(min((p * 3us + q) >> 2us, p * q + 7us) + (max(p, q) >> 1us));
}

void main() {
    const ivec2 t = thread();
    const uvec4 p = A(t.x, t.y), q = B(t.x, t.y);
    OUT(t.x, t.y) = uvec4(pair(p.x, q.x), pair(p.y, q.y), pair(p.z, q.z), pair(p.w, q.w));
}
