#pragma once

#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "runtime/queue.h"
#include "table/table_reader.h"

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

/// Whether the device has the features and the subgroup size that `variant` needs.
bool suits(const Adapter &adapter, const VariantInfo &variant);

/// Creates a pipeline for each variant and set of specialization values when it is first
/// launched, and keeps those used most recently.
class PipelineCache {
public:
    PipelineCache(const Device &device, Queue &queue, size_t capacity)
        : device_(device), queue_(queue), capacity_(capacity) {}

    /// The kernels of a table, which is read when it is first seen.
    std::shared_ptr<const std::vector<KernelInfo>> kernels_of(const TableReader &table);

    /// The pipeline of `variant` for these words. It is valid until the next call.
    /// Rejects: a variant that does not suit the device.
    Pipeline &find(const TableReader &table, const KernelInfo &kernel, const VariantInfo &variant,
                   const uint32_t *words);

    /// Needs: the queue is idle.
    void clear();

private:
    // The table's digest, the place of the variant's SPIR-V in it, its subgroup size, then the
    // specialization values.
    using Key = std::vector<uint32_t>;
    struct HashKey {
        size_t operator()(const Key &key) const;
    };
    using Entries = std::list<std::pair<Key, Pipeline>>;

    Pipeline create(const TableReader &table, const KernelInfo &kernel, const VariantInfo &variant,
                    const uint32_t *values);
    const Layout &layout_for(uint32_t bindings);

    const Device &device_;
    Queue &queue_;
    size_t capacity_;
    std::unordered_map<uint64_t, std::shared_ptr<const std::vector<KernelInfo>>> tables_;
    std::map<uint32_t, Layout> layouts_;
    Entries entries_;  // least recently used first
    std::unordered_map<Key, Entries::iterator, HashKey> index_;
    Key key_;  // kept between launches for its storage
};

}  // namespace lanewise::runtime
