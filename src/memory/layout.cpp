#include "memory/layout.h"

#include "device/profile.h"
#include "ir/bindings.h"
#include "ir/intrinsics.h"
#include "memory/access_plan.h"
#include "memory/addresses.h"

#include <algorithm>

namespace lanewise {
namespace {

class SurveySharedMemory : public AddressTracker {
public:
    SurveySharedMemory(const DeviceProfile &device, const std::vector<LowBits> &argument_words)
        : AddressTracker(argument_words), device_(device) {}

    std::map<const Allocate *, Layout> take_layouts() { return std::move(layouts_); }

private:
    using AddressTracker::visit;

    struct Uses {
        int widest;
        bool atomic = false;
    };

    Stmt visit(const Allocate *op) override {
        if (op->memory_type != MemoryType::GPUShared) {
            return AddressTracker::visit(op);
        }
        Layout layout = device_layout(op->type, device_);
        const Uses &uses = uses_[op] = {layout.widest};
        AddressTracker::visit(op);

        if (uses.widest < layout.narrowest && layout.has_element_access && !uses.atomic) {
            layout = {op->type, op->type, 1, 1, 1, false};
        } else if (uses.atomic && layout.word.is_float()) {
            layout.word = layout.word.with_code(Type::UInt);
        }
        layout.widest = std::clamp(uses.widest, layout.elements_per_word, layout.widest);
        layout.narrowest = layout.widest;
        layout.has_element_access = layout.has_byte_pairs = false;
        layouts_.emplace(op, layout);
        return op;
    }

    Expr visit(const Load *op) override {
        const int per_word = device_layout(op->type.element_of(), device_).narrowest;
        if (in_masked_arm()) {
            // The legalizer splits every load here into scalars.
            limit(op->name, per_word);
        }
        for (const Cluster &cluster : clusters(op)) {
            // Narrow elements can be shifted out of words wherever they lie.
            limit(op->name, std::max(per_word, 1 << graph()[cluster.bits].count));
        }
        return op;
    }

    Stmt visit(const Store *op) override {
        mutate(op->value);
        for (Cluster &cluster : clusters(op)) {
            const LowBits root = graph()[cluster.bits];
            for (int &position : cluster.offsets) {
                position += static_cast<int>(root.value);
            }
            for (const Chunk &chunk :
                 plan_stores(cluster.offsets, std::min(widest_access, 1 << root.count))) {
                limit(op->name, chunk.size, in_atomic_);
            }
        }
        return op;
    }

    Stmt visit(const Atomic *op) override {
        const ScopedValue<bool> in_atomic(in_atomic_, true);
        return AddressTracker::visit(op);
    }

    Expr visit(const Call *op) override {
        if (const std::string *buffer = atomic_buffer(op)) {
            limit(*buffer, 1, !op->type.is_float());
        }
        return AddressTracker::visit(op);
    }

    template <typename Access>
    std::vector<Cluster> clusters(const Access *op) {
        mutate(op->predicate);
        Bindings unused;
        return clusters_of(op->index, op->predicate, unused);
    }

    void limit(const std::string &buffer, int size, bool atomic = false) {
        if (const auto entry = uses_.find(allocation_of(buffer)); entry != uses_.end()) {
            entry->second.widest = std::min(entry->second.widest, size);
            entry->second.atomic |= atomic;
        }
    }

    const DeviceProfile &device_;
    std::map<const Allocate *, Uses> uses_;
    std::map<const Allocate *, Layout> layouts_;
    bool in_atomic_ = false;
};

}  // namespace

Layout device_layout(Type element, const DeviceProfile &device) {
    const int widest = widest_access / element.bytes();
    if (element.bits() >= 32) {
        return {element, element, 1, 1, widest, false, false, device.has_padded_buffers};
    }
    const bool has_element_access = device.feature_for(element.with_code(Type::UInt)).is_present;
    const int per_word = 4 / element.bytes();
    return {element,
            UInt(32),
            per_word,
            per_word,
            widest,
            has_element_access,
            element.bits() == 8 && has_element_access && device.int16.is_present,
            device.has_padded_buffers};
}

Layout private_layout(Type element) {
    const bool is_widened = !element.is_float() && element.bits() < 32;
    return {element, is_widened ? element.with_bits(32) : element, 1, 1, 1, false};
}

std::map<const Allocate *, Layout> shared_layouts(const Stmt &kernel, const DeviceProfile &device,
                                                  const std::vector<LowBits> &argument_words) {
    SurveySharedMemory survey(device, argument_words);
    survey.apply(kernel);
    return survey.take_layouts();
}

}  // namespace lanewise
