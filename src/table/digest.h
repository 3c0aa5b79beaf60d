#pragma once

#include <cstdint>

namespace lanewise::table {

/// The 64-bit FNV-1a hash. Unlike std::hash, it is the same in every program.
inline uint64_t digest_of(const uint8_t *begin, const uint8_t *end) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const uint8_t *byte = begin; byte != end; byte++) {
        hash = (hash ^ *byte) * 0x100000001b3;
    }
    return hash;
}

}  // namespace lanewise::table
