#include "runtime/pipelines.h"

#include <algorithm>
#include <functional>

#include "runtime/session.h"

namespace lanewise::runtime {
namespace {

constexpr size_t first_value = 4;  // in a key

// A size of shared memory may follow a slider or an image's width. Once a variant has this many
// pipelines, further sizes are rounded up, so that they share a few more.
constexpr ptrdiff_t max_exact_sizes = 4;

void start_key(PipelineKey &key, const TableReader &table, const VariantInfo &variant) {
    key = {static_cast<uint32_t>(table.digest()), static_cast<uint32_t>(table.digest() >> 32),
           variant.spirv.offset, variant.subgroup_size};
}

bool have_one_variant(const PipelineKey &a, const PipelineKey &b) {
    return a.size() == b.size() && std::equal(a.begin(), a.begin() + first_value, b.begin());
}

uint32_t next_power_of_two(uint32_t value) {
    uint32_t power = 1;
    while (power < value && power < (1U << 31)) {
        power *= 2;
    }
    return power;
}

std::shared_ptr<const Owned<VkPipelineCache>>
create_driver_cache(const Device &device, const std::vector<uint8_t> &data) {
    auto info = tagged<VkPipelineCacheCreateInfo>(VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO);
    info.initialDataSize = data.size();
    info.pInitialData = data.empty() ? nullptr : data.data();
    return std::make_shared<const Owned<VkPipelineCache>>(
        LANEWISE_VK_CREATE(PipelineCache, device, info));
}

}  // namespace

PipelineCache::PipelineCache(const Device &device, Queue &queue, size_t capacity)
    : device_(device), queue_(queue), capacity_(capacity), layouts_(device),
      driver_cache_(create_driver_cache(device, {})) {}

size_t PipelineCache::HashKey::operator()(const Key &key) const {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char *>(key.data()), key.size() * sizeof(uint32_t)});
}

std::shared_ptr<const std::vector<KernelInfo>> PipelineCache::kernels_of(const TableReader &table) {
    if (const auto known = tables_.find(table.digest()); known != tables_.end()) {
        return known->second;
    }
    auto kernels = std::make_shared<const std::vector<KernelInfo>>(table.read_kernels());
    if (tables_.size() >= capacity_) {
        tables_.clear();
    }
    return tables_[table.digest()] = std::move(kernels);
}

Pipeline *PipelineCache::look_up() {
    const auto found = index_.find(key_);
    if (found == index_.end()) {
        return nullptr;
    }
    entries_.splice(entries_.end(), entries_, found->second);
    return &found->second->second;
}

Pipeline *PipelineCache::find(const TableReader &table, const VariantInfo &variant,
                              const uint32_t *words) {
    const auto make_key = [&](uint32_t rounded) {
        start_key(key_, table, variant);
        for (const uint32_t word : variant.specializations) {
            key_.push_back(words[word]);
        }
        std::transform(key_.end() - rounded, key_.end(), key_.end() - rounded, next_power_of_two);
    };
    make_key(0);
    Pipeline *const exact = look_up();
    const bool has_room = uint64_t{2} * words[variant.shared_bytes_word] <=
                          device_.limits().maxComputeSharedMemorySize;
    if (exact != nullptr || variant.array_lengths == 0 || !has_room) {
        return exact;
    }
    make_key(variant.array_lengths);
    if (Pipeline *const rounded = look_up()) {
        return rounded;
    }
    if (std::count_if(entries_.begin(), entries_.end(), [&](const auto &entry) {
            return have_one_variant(key_, entry.first);
        }) < max_exact_sizes) {
        make_key(0);
    }
    return nullptr;
}

void PipelineCache::add_missing(Session &session, const TableReader &table,
                                const KernelInfo &kernel, const VariantInfo &variant) {
    add(session, table, kernel, variant, Key(key_));
}

void PipelineCache::add(Session &session, const TableReader &table, const KernelInfo &kernel,
                        const VariantInfo &variant, const Key &key) {
    session.wait_until([&] { return being_compiled_.count(key) == 0; });
    if (index_.count(key) != 0) {
        return;
    }
    const PipelineRecipe recipe(device_, layouts_, table, kernel, variant);
    const DriverCache cache = driver_cache_;
    Entries fresh;
    being_compiled_.insert(key);
    try {
        session.run_unlocked([&] {
            fresh.emplace_back(key, recipe.compile(key.data() + first_value, cache->get()));
        });
    } catch (...) {
        being_compiled_.erase(key);
        throw;
    }
    being_compiled_.erase(key);

    if (entries_.size() >= capacity_) {
        queue_.wait(entries_.front().second.last_use);
        index_.erase(entries_.front().first);
        entries_.pop_front();
    }
    index_.emplace(key, fresh.begin());
    entries_.splice(entries_.end(), fresh);
}

void PipelineCache::prepare(Session &session, const TableReader &table) {
    const auto kernels = kernels_of(table);
    const std::set<Key> loaded = loaded_;  // another thread may load more meanwhile
    for (const KernelInfo &kernel : *kernels) {
        bool is_covered = false;  // by a variant that takes every launch
        for (const VariantInfo &variant : kernel.variants) {
            if (is_covered) {
                break;
            }
            try {
                check_block_shape(device_, variant.fixed_threads.data(),
                                  variant.fixed_shared_bytes);
                PipelineRecipe(device_, layouts_, table, kernel, variant);
            } catch (const VulkanError &) {
                throw;
            } catch (const Error &) {
                continue;  // no call may need this variant, and one that does will say why it fails
            }
            is_covered = variant.preconditions.empty();
            Key key;
            start_key(key, table, variant);
            key.resize(first_value + variant.specializations.size());
            if (variant.specializations.empty()) {
                add(session, table, kernel, variant, key);
            }
            for (auto used = loaded.lower_bound(key);
                 used != loaded.end() && have_one_variant(key, *used); ++used) {
                add(session, table, kernel, variant, *used);
            }
        }
    }
}

std::vector<uint8_t> PipelineCache::save() const {
    SavedCache cache;
    for (const auto &[key, pipeline] : entries_) {
        cache.keys.insert(key);
    }
    // Pipelines that this run did not get to are kept too, within reason.
    for (auto key = loaded_.begin(); key != loaded_.end() && cache.keys.size() < capacity_; ++key) {
        cache.keys.insert(*key);
    }
    // A compile on another thread may make the data grow in between.
    VkResult result = VK_INCOMPLETE;
    while (result == VK_INCOMPLETE) {
        size_t size = 0;
        LANEWISE_VK(device_, vkGetPipelineCacheData, device_.handle(), driver_cache_->get(), &size,
                    nullptr);
        cache.driver_data.resize(size);
        result = device_.vk.vkGetPipelineCacheData(device_.handle(), driver_cache_->get(), &size,
                                                   cache.driver_data.data());
        cache.driver_data.resize(size);
    }
    check("vkGetPipelineCacheData", result);
    return pack(cache, device_.adapter().properties);
}

bool PipelineCache::load(const uint8_t *bytes, size_t size) {
    std::optional<SavedCache> saved = unpack(bytes, size, device_.adapter().properties);
    if (!saved) {
        return false;
    }
    // Into the new one, since nothing else may use a cache while it is merged into.
    DriverCache merged = create_driver_cache(device_, saved->driver_data);
    LANEWISE_VK(device_, vkMergePipelineCaches, device_.handle(), merged->get(), 1,
                &driver_cache_->get());
    driver_cache_ = std::move(merged);
    loaded_.merge(saved->keys);
    return true;
}

void PipelineCache::clear() {
    index_.clear();
    entries_.clear();
}

}  // namespace lanewise::runtime
