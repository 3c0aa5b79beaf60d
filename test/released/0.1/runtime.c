/* Uses every name of <lanewise/runtime.h> in 0.1, on a kernel table that 0.1 made.
 * usage: runtime kernel_table.bin */
#include <lanewise/runtime.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                                                          \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { size = 64, terms = 40, factor = 3 };

static uint32_t table[1 << 14];
static halide_dimension_t shape = {0, size, 1, 0};

static halide_buffer_t on_host(int32_t *values) {
    halide_buffer_t buffer;
    memset(&buffer, 0, sizeof buffer);
    buffer.host = (uint8_t *)values;
    buffer.flags = halide_buffer_flag_host_dirty;
    buffer.type.code = halide_type_int;
    buffer.type.bits = 32;
    buffer.type.lanes = 1;
    buffer.dimensions = 1;
    buffer.dim = &shape;
    return buffer;
}

/* Runs both kernels as the pipeline of make_table.py does. */
static void run(halide_buffer_t *source, int32_t *result, uint32_t *status) {
    const int32_t grid[6] = {2, 1, 1, 8, 1, 1};
    const uint32_t first_words[2] = {factor, 0};
    uint32_t second_words[terms + 1] = {0};
    for (int i = 0; i < terms; i++) {
        second_words[i] = (uint32_t)i;
    }
    int32_t between[size] = {0};
    halide_buffer_t scaled = on_host(between), summed = on_host(result);
    halide_buffer_t *const buffers[3] = {source, &scaled, &summed};
    for (int i = 0; i < 3; i++) {
        EXPECT(halide_copy_to_device(NULL, buffers[i], lanewise_device_interface()) == 0);
    }

    /* A buffer that is on Lanewise's device needs no stand-in. */
    halide_buffer_t stand_in;
    EXPECT(lanewise_make_stand_in(NULL, &summed, &stand_in) == 0 && stand_in.device == 0);
    EXPECT(lanewise_launch(NULL, table, 0, grid, first_words, buffers, NULL) == 0);
    EXPECT(lanewise_launch(NULL, table, 1, grid, second_words, buffers + 1, status) == 0);
    EXPECT(lanewise_write_back(NULL, &summed, &stand_in) == 0);
    EXPECT(lanewise_flush(NULL) == 0);

    summed.flags = halide_buffer_flag_device_dirty;
    EXPECT(halide_copy_to_host(NULL, &summed) == 0);
    EXPECT(halide_device_free(NULL, &scaled) == 0 && halide_device_free(NULL, &summed) == 0);
}

static void expect_sums(const int32_t *source, const int32_t *result) {
    for (int x = 0; x < size; x++) {
        int32_t total = source[x] * factor;
        for (int i = 0; i < terms; i++) {
            total = (total ^ 1) + i;
        }
        EXPECT(result[x] == total);
    }
}

int main(int argc, char **argv) {
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    EXPECT(file != NULL && fread(table, 1, sizeof table, file) == 28636 && fclose(file) == 0);
    EXPECT(table[1] == 1);

    char name[256] = "";
    EXPECT(lanewise_device_name(NULL, name, sizeof name) == 0 && name[0] != '\0');

    int32_t values[size + 1], result[size];
    uint32_t status[3];
    for (int x = 0; x <= size; x++) {
        values[x] = x * x;
    }
    halide_dimension_t longer = {-1, size + 1, 1, 0};
    halide_buffer_t source = on_host(values), whole = on_host(values), crop = on_host(values + 1);
    whole.dim = &longer;

    run(&source, result, status);
    EXPECT(status[0] == 0);
    expect_sums(values, result);

    /* A crop at an odd offset takes another variant. */
    EXPECT(halide_copy_to_device(NULL, &whole, lanewise_device_interface()) == 0);
    EXPECT(halide_device_crop(NULL, &whole, &crop) == 0);
    crop.flags = 0;
    run(&crop, result, status);
    expect_sums(values + 1, result);

    values[41] = -5;
    source.flags = halide_buffer_flag_host_dirty;
    run(&source, result, status);
    EXPECT(status[0] == 1 && (int32_t)status[2] == -5 * factor);

    EXPECT(halide_device_release_crop(NULL, &crop) == 0);
    EXPECT(halide_device_free(NULL, &whole) == 0 && halide_device_free(NULL, &source) == 0);
    halide_device_release(NULL, lanewise_device_interface());
    return 0;
}
