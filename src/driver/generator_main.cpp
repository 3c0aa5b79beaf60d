#include "lanewise/generator.h"

int main(int argc, char **argv) {
    return lanewise::run_generator(argc, argv);
}
