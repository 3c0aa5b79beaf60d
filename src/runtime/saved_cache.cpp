#include "runtime/saved_cache.h"

#include <algorithm>
#include <cstring>

#include "table/digest.h"

// The layout: the digest of all that follows; an Origin; the number of keys; each key as its length
// and its words; the driver's data.

namespace lanewise::runtime {
namespace {

struct Origin {
    uint32_t format = 0x3143574c;  // "LWC1"
    uint32_t pointer_bytes = sizeof(void *);
    uint32_t vendor;
    uint32_t device;
    uint32_t driver_version;
    uint8_t cache_uuid[VK_UUID_SIZE]{};

    explicit Origin(const VkPhysicalDeviceProperties &properties)
        : vendor(properties.vendorID), device(properties.deviceID),
          driver_version(properties.driverVersion) {
        std::copy_n(properties.pipelineCacheUUID, VK_UUID_SIZE, cache_uuid);
    }
};

constexpr size_t digest_bytes = sizeof(uint64_t);

}  // namespace

std::vector<uint8_t> pack(const SavedCache &cache, const VkPhysicalDeviceProperties &device) {
    std::vector<uint8_t> bytes(digest_bytes);
    const auto append = [&](const auto &value) {
        const auto *begin = reinterpret_cast<const uint8_t *>(&value);
        bytes.insert(bytes.end(), begin, begin + sizeof value);
    };
    append(Origin(device));
    append(static_cast<uint32_t>(cache.keys.size()));
    for (const PipelineKey &key : cache.keys) {
        append(static_cast<uint32_t>(key.size()));
        std::for_each(key.begin(), key.end(), append);
    }
    bytes.insert(bytes.end(), cache.driver_data.begin(), cache.driver_data.end());
    const uint64_t digest =
        table::digest_of(bytes.data() + digest_bytes, bytes.data() + bytes.size());
    std::memcpy(bytes.data(), &digest, digest_bytes);
    return bytes;
}

std::optional<SavedCache> unpack(const uint8_t *bytes, size_t size,
                                 const VkPhysicalDeviceProperties &device) {
    if (bytes == nullptr || size < digest_bytes + sizeof(Origin)) {
        return std::nullopt;
    }
    const uint8_t *const end = bytes + size;
    const uint64_t digest = table::digest_of(bytes + digest_bytes, end);
    const Origin origin(device);
    if (std::memcmp(bytes, &digest, digest_bytes) != 0 ||
        std::memcmp(bytes + digest_bytes, &origin, sizeof origin) != 0) {
        return std::nullopt;
    }

    const uint8_t *next = bytes + digest_bytes + sizeof origin;
    bool is_whole = true;
    const auto read_word = [&] {
        uint32_t word = 0;
        is_whole = is_whole && static_cast<size_t>(end - next) >= sizeof word;
        if (is_whole) {
            std::memcpy(&word, std::exchange(next, next + sizeof word), sizeof word);
        }
        return word;
    };
    SavedCache cache;
    for (uint32_t keys = read_word(); keys > 0 && is_whole; keys--) {
        PipelineKey key;
        for (uint32_t words = read_word(); words > 0 && is_whole; words--) {
            key.push_back(read_word());
        }
        cache.keys.insert(std::move(key));
    }
    cache.driver_data.assign(next, end);
    return is_whole ? std::optional(std::move(cache)) : std::nullopt;
}

}  // namespace lanewise::runtime
