// out[i] = in[i] + addend + BONUS, with strides. kernels.cpp builds the table around it.
// With CHECKED it also adds the last spilled word, and reports a negative input in the status.
#version 450

layout(local_size_x_id = 0) in;

layout(push_constant) uniform Words {
    uint first_x, first_y, first_z;
    int in_offset, out_offset;
    int shared_bytes, threads, count, in_stride, out_stride, addend;
    uint blocks_x, blocks_y;
};
layout(binding = 0) readonly buffer In { int source[]; };
layout(binding = 1) buffer Out { int destination[]; };
#ifdef CHECKED
layout(binding = 2) readonly buffer Spill { int spilled[]; };
layout(binding = 3) buffer Status { int status[]; };
#endif

void main() {
    uvec3 block = gl_WorkGroupID + uvec3(first_x, first_y, first_z);
    int i = int((block.z * blocks_y + block.y) * blocks_x + block.x) * threads +
            int(gl_LocalInvocationID.x);
    if (i < count) {
        int value = source[in_offset + i * in_stride];
#ifdef CHECKED
        if (value < 0 && atomicCompSwap(status[0], 0, 1) == 0) {
            status[1] = value;
        }
        value += spilled[7];
#endif
        destination[out_offset + i * out_stride] = value + addend + BONUS;
    }
}
