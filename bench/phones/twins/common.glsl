// The twins are compiled and never run. Like Lanewise's first variants, they take rows to be
// aligned, and get each buffer's start and stride from push constants.
#extension GL_EXT_shader_explicit_arithmetic_types : require

layout(local_size_x = 8, local_size_y = 8) in;

layout(push_constant) uniform Launch {
    ivec2 first_block;
    int a_start, b_start, out_start;
    int a_stride, b_stride, out_stride;
    int depth;
};

#define BUFFERS(A, B, OUT)                                    \
    layout(binding = 0) readonly buffer First { A a[]; };     \
    layout(binding = 1) readonly buffer Second { B b[]; };    \
    layout(binding = 2) writeonly buffer Result { OUT o[]; };

#define A(x, y) a[a_start + (y) * a_stride + (x)]
#define B(x, y) b[b_start + (y) * b_stride + (x)]
#define OUT(x, y) o[out_start + (y) * out_stride + (x)]

ivec2 thread() {
    return (ivec2(gl_WorkGroupID.xy) + first_block) * 8 + ivec2(gl_LocalInvocationID.xy);
}
