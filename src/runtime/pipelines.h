#pragma once

#include <list>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "runtime/queue.h"
#include "runtime/table_reader.h"

namespace lanewise::runtime {

/// The layout of every kernel with a given number of bindings.
struct Layout {
    Owned<VkDescriptorSetLayout> set;
    Owned<VkPipelineLayout> pipeline;
    bool pushes_descriptors;
};

struct Pipeline {
    Owned<VkPipeline> handle;
    const Layout *layout;
    Serial last_use;
    bool has_canary;  // in one more binding, after the kernel's own
};

/// Creates a pipeline for each variant and set of specialization values when it is first
/// launched, and keeps those used most recently.
class PipelineCache {
public:
    PipelineCache(const Device &device, Queue &queue, size_t capacity)
        : device_(device), queue_(queue), capacity_(capacity) {}

    /// Validates a table, unless that has been done.
    void admit(const TableReader &table);

    /// The result is valid until the next call.
    /// Rejects: a variant that needs a feature or a Vulkan version that the device lacks.
    Pipeline &find(const TableReader &table, const table::Kernel &kernel,
                   const table::Variant &variant, const uint32_t *words);

    /// Needs: the queue is idle.
    void clear();

private:
    // The table's digest, the variant's place in it, then the specialization values.
    using Key = std::vector<uint32_t>;
    struct HashKey {
        size_t operator()(const Key &key) const;
    };
    using Entries = std::list<std::pair<Key, Pipeline>>;

    Pipeline create(const TableReader &table, const table::Kernel &kernel,
                    const table::Variant &variant, const uint32_t *values);
    const Layout &layout_for(uint32_t bindings);

    const Device &device_;
    Queue &queue_;
    size_t capacity_;
    std::unordered_set<uint64_t> valid_tables_;
    std::map<uint32_t, Layout> layouts_;
    Entries entries_;  // least recently used first
    std::unordered_map<Key, Entries::iterator, HashKey> index_;
    Key key_;  // kept between launches for its storage
};

}  // namespace lanewise::runtime
