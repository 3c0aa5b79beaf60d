#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

BUFFERS(float16_t, uvec4, uvec4)

void main() {
    const ivec2 t = thread();
    f16mat4x2 sums[4] = f16mat4x2[](f16mat4x2(0), f16mat4x2(0), f16mat4x2(0), f16mat4x2(0));
    for (int k = 0; k < depth; k++) {
        const uvec4 words = B(t.x, k);
        [[unroll]] for (int row = 0; row < 4; row++) {
            const float16_t factor = A(k, 4 * t.y + row);
            [[unroll]] for (int pair = 0; pair < 4; pair++) {
                sums[row][pair] += factor * unpackFloat2x16(words[pair]);
            }
        }
    }
    [[unroll]] for (int row = 0; row < 4; row++) {
        OUT(t.x, 4 * t.y + row) = uvec4(packFloat2x16(sums[row][0]), packFloat2x16(sums[row][1]),
                                        packFloat2x16(sums[row][2]), packFloat2x16(sums[row][3]));
    }
}
