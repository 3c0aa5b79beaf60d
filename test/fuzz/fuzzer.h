#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <random>
#include <string>
#include <vector>

namespace lanewise::test {

/// The decisions that make a random case. Generators put their simplest option first, so that a
/// shorter list of smaller numbers is a simpler case, and shrinking needs to know nothing of them.
class Choices {
public:
    explicit Choices(uint64_t seed) : seed_(seed), random_(seed) {}

    /// Replays `made`, and then chooses zeros.
    explicit Choices(std::vector<uint32_t> made) : replayed_(std::move(made)) {}

    /// From zero to `count - 1`.
    int below(int count);
    int between(int low, int high) { return low + below(high - low + 1); }
    bool one_in(int count) { return below(count) == count - 1; }

    template <typename T>
    T among(const std::vector<T> &options) {
        return options[below(static_cast<int>(options.size()))];
    }
    template <typename T>
    T among(std::initializer_list<T> options) {
        return among(std::vector<T>(options));
    }

    /// While one lives, the choices describe one thing, such as a subexpression. Shrinking first
    /// tries to make each part its simplest, which leaves the choices after it their meaning.
    class Part {
    public:
        explicit Part(Choices &choices);
        ~Part();
        Part(const Part &) = delete;
        Part &operator=(const Part &) = delete;

    private:
        Choices &choices_;
        size_t index_;
        bool simplest_;
    };

    /// In a list to replay, this stands for a part whose choices are all zero.
    static constexpr uint32_t simplest_part = UINT32_MAX;

    /// Where a part lies in `made()`.
    struct Span {
        size_t begin, end;
    };

    const std::vector<uint32_t> &made() const { return made_; }
    const std::vector<Span> &parts() const { return parts_; }

    /// Nothing in a replay.
    std::optional<uint64_t> seed() const { return seed_; }

private:
    std::optional<uint64_t> seed_;
    std::optional<std::mt19937_64> random_;
    std::vector<uint32_t> replayed_;
    size_t next_ = 0;
    bool in_simplest_part_ = false;
    std::vector<uint32_t> made_;
    std::vector<Span> parts_;
};

/// Makes and checks one case. Gives nothing if it passes, or else a report with code to rebuild it.
using Property = std::function<std::optional<std::string>(Choices &)>;

struct Campaign {
    uint64_t first_seed;
    int cases;
    int shrink_attempts;

    /// This campaign, with what LANEWISE_FUZZ_SEED, _CASES and _SHRINK change.
    Campaign or_from_environment() const;
};

/// The report of the simplest failure that the first failing case shrinks to, if any case fails.
std::optional<std::string> find_failure(const Property &property, const Campaign &campaign);

}  // namespace lanewise::test
