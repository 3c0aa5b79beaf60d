#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

BUFFERS(float, vec4, vec4)

void main() {
    const ivec2 t = thread();
    mat4 low = mat4(0), high = mat4(0);
    for (int k = 0; k < depth; k++) {
        const vec4 b_low = B(2 * t.x, k), b_high = B(2 * t.x + 1, k);
        [[unroll]] for (int row = 0; row < 4; row++) {
            const float factor = A(k, 4 * t.y + row);
            low[row] += factor * b_low;
            high[row] += factor * b_high;
        }
    }
    [[unroll]] for (int row = 0; row < 4; row++) {
        OUT(2 * t.x, 4 * t.y + row) = low[row];
        OUT(2 * t.x + 1, 4 * t.y + row) = high[row];
    }
}
