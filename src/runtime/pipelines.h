#pragma once

#include <list>
#include <memory>
#include <set>
#include <unordered_map>
#include <vector>

#include "runtime/pipeline.h"
#include "runtime/saved_cache.h"

namespace lanewise::runtime {

class Session;

/// Has a pipeline for each variant and set of specialization values that was launched, and keeps
/// those used most recently.
///
/// The functions that take the session let other threads in while the driver compiles.
class PipelineCache {
public:
    PipelineCache(const Device &device, Queue &queue, size_t capacity);

    /// The kernels of a table, which is read when it is first seen.
    std::shared_ptr<const std::vector<KernelInfo>> kernels_of(const TableReader &table);

    /// The pipeline of `variant` for these words, or null. It is valid while the lock is held.
    Pipeline *find(const TableReader &table, const VariantInfo &variant, const uint32_t *words);

    /// Makes the pipeline that the latest `find` did not have.
    /// Rejects: a variant that does not suit the device.
    void add_missing(Session &session, const TableReader &table, const KernelInfo &kernel,
                     const VariantInfo &variant);

    /// Makes the pipelines of every variant in `table` that the device can run. For a variant with
    /// specialization values, those are the ones that a loaded cache had.
    void prepare(Session &session, const TableReader &table);

    std::vector<uint8_t> save() const;

    /// Returns false, and changes nothing, unless `save` wrote these bytes on the same driver.
    bool load(const uint8_t *bytes, size_t size);

    /// Needs: the queue is idle.
    void clear();

private:
    // The table's digest, the place of the variant's SPIR-V in it, its subgroup size, then the
    // specialization values.
    using Key = PipelineKey;
    struct HashKey {
        size_t operator()(const Key &key) const;
    };
    using Entries = std::list<std::pair<Key, Pipeline>>;
    using DriverCache = std::shared_ptr<const Owned<VkPipelineCache>>;

    Pipeline *look_up();
    void add(Session &session, const TableReader &table, const KernelInfo &kernel,
             const VariantInfo &variant, const Key &key);

    const Device &device_;
    Queue &queue_;
    size_t capacity_;
    std::unordered_map<uint64_t, std::shared_ptr<const std::vector<KernelInfo>>> tables_;
    Layouts layouts_;
    DriverCache driver_cache_;  // shared with the threads that are compiling
    Entries entries_;           // least recently used first
    std::unordered_map<Key, Entries::iterator, HashKey> index_;
    std::set<Key> being_compiled_;
    std::set<Key> loaded_;
    Key key_;  // of the latest `find`
};

}  // namespace lanewise::runtime
