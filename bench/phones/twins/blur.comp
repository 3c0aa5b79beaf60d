#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#include "common.glsl"

BUFFERS(uvec2, uint, uvec2)

void main() {
    const ivec2 t = thread();
    uint16_t sums[8] = uint16_t[](8us, 8us, 8us, 8us, 8us, 8us, 8us, 8us);
    [[unroll]] for (int dy = 0; dy < 3; dy++) {
        const uvec4 words = uvec4(A(t.x, t.y + dy), A(t.x + 1, t.y + dy));
        [[unroll]] for (int lane = 0; lane < 8; lane++) {
            [[unroll]] for (int dx = 0; dx < 3; dx++) {
                const uint16_t pixel = unpack8(words[(lane + dx) / 4])[(lane + dx) % 4];
                sums[lane] += pixel * uint16_t((1 + dx % 2) * (1 + dy % 2));
            }
        }
    }
    OUT(t.x, t.y) = uvec2(pack32(u8vec4(u16vec4(sums[0], sums[1], sums[2], sums[3]) >> 4us)),
                          pack32(u8vec4(u16vec4(sums[4], sums[5], sums[6], sums[7]) >> 4us)));
}
