#include "interpreter/memory.h"

#include "ir/errors.h"

#include <algorithm>

namespace lanewise::test {
namespace {

/// What an allocation holds at first, for runs that allow reading it.
constexpr uint8_t garbage = 0xcd;

}  // namespace

void Memory::Accesses::add(const Accessor &who) {
    several_workgroups |= !threads.empty() && workgroup != who.workgroup;
    if (workgroup != who.workgroup || time != who.time) {
        threads.clear();
    }
    workgroup = who.workgroup;
    time = who.time;
    if (!has(who)) {
        threads.push_back(who.thread);
    }
}

bool Memory::Accesses::has(const Accessor &who) const {
    return std::find(threads.begin(), threads.end(), who.thread) != threads.end();
}

bool Memory::Accesses::race_with(const Accessor &who, int ordered_since) const {
    if (threads.empty()) {
        return false;
    }
    if (several_workgroups || workgroup != who.workgroup) {
        return true;
    }
    return time >= ordered_since && (threads.size() > 1 || threads[0] != who.thread);
}

Memory::Memory(std::string name, std::vector<uint8_t> *bytes, const InterpreterOptions &options)
    : name_(std::move(name)), check_races_(options.check_races), size_(bytes->size()),
      external_(bytes) {}

Memory::Memory(std::string name, size_t size, Kind kind, const InterpreterOptions &options)
    : name_(std::move(name)), kind_(kind), check_races_(options.check_races), size_(size),
      owned_(size, garbage), uninitialized_(options.check_initialization ? size : 0, true) {}

size_t Memory::locate(Type type, int64_t index) const {
    const size_t count = size_ / type.bytes();
    if (index < 0 || static_cast<size_t>(index) >= count) {
        throw Fault(Fault::OutOfBounds,
                    fmt::format("{}[{}] is out of bounds: there are {} elements of {}", name_,
                                index, count, type.element_of()));
    }
    return index * type.bytes();
}

Memory::History *Memory::history(size_t byte, const Accessor &who) {
    if (!check_races_ || kind_ == Kind::Private || who.workgroup == 0) {
        return nullptr;
    }
    if (histories_kernel_ != who.first_workgroup) {
        histories_kernel_ = who.first_workgroup;
        histories_.assign(size_, {});
    }
    return &histories_[byte];
}

bool Memory::read_races(History &past, const Accessor &who, bool atomic) const {
    const int fence = kind_ == Kind::Shared ? who.shared_fence : who.device_fence;
    if (atomic) {
        return past.writes.race_with(who, fence) && !past.writes.has(who);
    }
    if (past.atomics.race_with(who, fence)) {
        return true;
    }
    // Whoever else stored here stored the same, and any other value will race with the store.
    if (past.writes.has(who) && past.writes.time == who.time) {
        return false;
    }
    past.reads.add(who);
    return past.writes.race_with(who, fence) && !past.writes.has(who);
}

bool Memory::write_races(History &past, bool changes, const Accessor &who, bool atomic) {
    if (past.reads.race_with(who, who.time)) {
        return true;
    }
    const bool contended = past.writes.race_with(who, who.time);
    if (atomic) {
        past.atomics.add(who);
        return contended;
    }
    if (past.atomics.race_with(who, who.time) || (contended && (changes || past.rewritten))) {
        return true;
    }
    past.rewritten =
        past.writes.has(who) && past.writes.time == who.time && (changes || past.rewritten);
    past.writes.add(who);
    return false;
}

uint64_t Memory::load(Type type, int64_t index, const Accessor &who, bool atomic) {
    const size_t start = locate(type, index);
    uint64_t bits = 0;
    for (int i = 0; i < type.bytes(); i++) {
        const size_t byte = start + i;
        if (History *past = history(byte, who); past && read_races(*past, who, atomic)) {
            throw Fault(Fault::Race, fmt::format("a read of {}[{}] races", name_, index));
        }
        if (!uninitialized_.empty() && uninitialized_[byte]) {
            throw Fault(Fault::UninitializedRead,
                        fmt::format("{}[{}] is read before it is written", name_, index));
        }
        bits |= uint64_t{bytes()[byte]} << (8 * i);
    }
    return wrap(type, bits);
}

void Memory::store(Type type, int64_t index, uint64_t bits, const Accessor &who, bool atomic) {
    const size_t start = locate(type, index);
    for (int i = 0; i < type.bytes(); i++) {
        const size_t byte = start + i;
        const auto value = static_cast<uint8_t>(bits >> (8 * i));
        if (History *past = history(byte, who);
            past && write_races(*past, value != bytes()[byte], who, atomic)) {
            throw Fault(Fault::Race, fmt::format("a write to {}[{}] races", name_, index));
        }
        bytes()[byte] = value;
        if (!uninitialized_.empty()) {
            uninitialized_[byte] = false;
        }
    }
}

}  // namespace lanewise::test
