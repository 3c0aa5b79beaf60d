// A libFuzzer target. docs/audit.md says how to build and run it.
#include "lanewise/repair.h"

#include <cstdlib>
#include <cstring>
#include <random>

extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    lanewise::AuditOptions options;
    if (size > 8 && data[8] % 2 == 1) {  // The header's generator number has no other meaning.
        options.local_size = {{8, 1, 1}};
        options.spec = {{7, true}, {8, int64_t{-1}}};
    }
    try {
        for (const lanewise::Finding &finding : lanewise::audit(data, size, options).findings) {
            to_string(finding);
        }
    } catch (const lanewise::AuditError &) {
        return 0;
    }
    // Neither of these may refuse what the audit has accepted.
    const lanewise::RepairReport repaired = lanewise::repair(data, size, options);
    if (lanewise::audit(repaired.spirv, options).findings.size() != repaired.left.size()) {
        std::abort();
    }
    return 0;
}

/// Few changes of bytes get past the validator, so half of the changes copy an operand from
/// another instruction with the same opcode.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size,
                                          unsigned seed) {
    std::vector<uint32_t> words(size / 4);
    std::minstd_rand random(seed);
    if (words.size() <= 5 || random() % 2 == 0) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    std::memcpy(words.data(), data, words.size() * 4);

    std::vector<size_t> starts;
    std::map<uint32_t, std::vector<size_t>> alike;
    for (size_t at = 5; at < words.size() && at + (words[at] >> 16) <= words.size();
         at += words[at] >> 16) {
        if (words[at] >> 16 == 0) {
            break;
        }
        starts.push_back(at);
        alike[words[at]].push_back(at);
    }
    if (!starts.empty()) {
        const size_t to = starts[random() % starts.size()];
        const std::vector<size_t> &sources = alike[words[to]];
        const size_t operand = random() % (words[to] >> 16);
        std::memcpy(data + 4 * (to + operand), &words[sources[random() % sources.size()] + operand],
                    4);
    }
    return size;
}
