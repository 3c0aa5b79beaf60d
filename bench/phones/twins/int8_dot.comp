#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_spirv_intrinsics : require
#include "common.glsl"

BUFFERS(uvec2, uvec2, int)

// OpSDot on packed bytes, which this GLSL has no name for.
spirv_instruction(extensions = ["SPV_KHR_integer_dot_product"], capabilities = [6018, 6019], id = 4450)
int dot_bytes(uint first, uint second, spirv_literal int format);

void main() {
    const ivec2 t = thread();
    int sum = 0;
    for (int k = 0; k < depth; k++) {
        const uvec2 p = A(k, t.y), q = B(k, t.x);
        sum += dot_bytes(p.x, q.x, 0) + dot_bytes(p.y, q.y, 0);
    }
    OUT(t.x, t.y) = sum;
}
