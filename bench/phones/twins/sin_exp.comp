#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

BUFFERS(vec4, vec4, vec4)

void main() {
    const ivec2 t = thread();
    const vec4 low = A(2 * t.x, t.y), high = A(2 * t.x + 1, t.y);
    OUT(2 * t.x, t.y) = sin(low) + exp(low);
    OUT(2 * t.x + 1, t.y) = sin(high) + exp(high);
}
