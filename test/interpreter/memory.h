#pragma once

#include "interpreter/interpreter.h"

namespace lanewise::test {

/// Who makes an access, and when. Times count barriers, from the start of the run.
struct Accessor {
    /// Both are counted through the whole run. Host code is in workgroup 0.
    int workgroup = 0;
    int thread = 0;
    /// The first workgroup of the running kernel. Earlier ones have finished.
    int first_workgroup = 0;
    int time = 0;
    /// The times of the last barriers that made writes to each kind of memory visible.
    int device_fence = 0;
    int shared_fence = 0;
};

/// Bytes that fault on an access that is out of bounds, uninitialised or racing.
class Memory {
public:
    enum class Kind { Device, Shared, Private };

    /// A buffer of the caller's, whose bytes all count as initialised.
    Memory(std::string name, std::vector<uint8_t> *bytes, const InterpreterOptions &options);
    /// A new allocation.
    Memory(std::string name, size_t size, Kind kind, const InterpreterOptions &options);

    /// `index` counts elements of `type`.
    uint64_t load(Type type, int64_t index, const Accessor &who, bool atomic);
    void store(Type type, int64_t index, uint64_t bits, const Accessor &who, bool atomic);

private:
    /// Accesses of one kind to one byte, by the threads that no barrier has parted.
    struct Accesses {
        int workgroup = 0;
        int time = 0;
        std::vector<int> threads;
        bool several_workgroups = false;

        void add(const Accessor &who);
        bool has(const Accessor &who) const;
        /// Whether another thread made one of them, and not before `ordered_since`.
        bool race_with(const Accessor &who, int ordered_since) const;
    };

    struct History {
        Accesses reads, writes, atomics;
        /// Whether `writes` stored more than one value.
        bool rewritten = false;
    };

    size_t locate(Type type, int64_t index) const;
    History *history(size_t byte, const Accessor &who);
    bool read_races(History &past, const Accessor &who, bool atomic) const;
    static bool write_races(History &past, bool changes, const Accessor &who, bool atomic);
    std::vector<uint8_t> &bytes() { return external_ ? *external_ : owned_; }

    std::string name_;
    Kind kind_ = Kind::Device;
    bool check_races_;
    size_t size_;
    std::vector<uint8_t> *external_ = nullptr;
    std::vector<uint8_t> owned_;
    std::vector<bool> uninitialized_;
    std::vector<History> histories_;
    int histories_kernel_ = 0;
};

}  // namespace lanewise::test
