#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

BUFFERS(uvec4, uvec4, uvec4)

uint pair(uint first, uint second) {
    const f16vec2 p = unpackFloat2x16(first), q = unpackFloat2x16(second);
    return packFloat2x16(max(((p * 0.75hf + q) * p + 0.5hf) * q + p, 0.0hf));
}

void main() {
    const ivec2 t = thread();
    const uvec4 p = A(t.x, t.y), q = B(t.x, t.y);
    OUT(t.x, t.y) = uvec4(pair(p.x, q.x), pair(p.y, q.y), pair(p.z, q.z), pair(p.w, q.w));
}
