#include "fuzz/fuzzer.h"

#include <fmt/format.h>

#include <cstdlib>

namespace lanewise::test {
namespace {

class Shrinker {
public:
    Shrinker(const Property &property, int attempts, std::vector<uint32_t> choices,
             std::string report)
        : property_(property), attempts_(attempts), best_(std::move(choices)),
          report_(std::move(report)) {}

    std::string shrink() {
        for (std::vector<uint32_t> before; before != best_ && attempts_ > 0;) {
            before = best_;
            for (size_t run = best_.size() / 2; run > 0; run = run > 16 ? run / 2 : run - 1) {
                for (size_t at = 0; at + run <= best_.size(); at++) {
                    while (at + run <= best_.size() && keep_if_failing(without(at, run))) {
                    }
                }
            }
            for (size_t at = 0; at < best_.size(); at++) {
                lower(at);
            }
        }
        return report_;
    }

private:
    std::vector<uint32_t> without(size_t at, size_t count) const {
        std::vector<uint32_t> rest = best_;
        const auto first = rest.begin() + static_cast<ptrdiff_t>(at);
        rest.erase(first, first + static_cast<ptrdiff_t>(count));
        return rest;
    }

    void lower(size_t at) {
        for (uint32_t step = best_[at]; step > 0 && at < best_.size();) {
            std::vector<uint32_t> lowered = best_;
            lowered[at] -= std::min(step, lowered[at]);
            if (!keep_if_failing(lowered)) {
                step /= 2;
            }
        }
    }

    bool keep_if_failing(const std::vector<uint32_t> &candidate) {
        if (candidate == best_ || attempts_-- <= 0) {
            return false;
        }
        Choices choices(candidate);
        const std::optional<std::string> report = property_(choices);
        const std::vector<uint32_t> &made = choices.made();
        if (!report || std::pair(made.size(), made) >= std::pair(best_.size(), best_)) {
            return false;
        }
        best_ = made;
        report_ = *report;
        return true;
    }

    const Property &property_;
    int attempts_;
    std::vector<uint32_t> best_;
    std::string report_;
};

}  // namespace

int Choices::below(int count) {
    const size_t at = made_.size();
    const uint64_t raw = random_ ? (*random_)() : at < replayed_.size() ? replayed_[at] : 0;
    made_.push_back(raw % count);
    return static_cast<int>(made_.back());
}

Campaign Campaign::or_from_environment() const {
    const char *seed = std::getenv("LANEWISE_FUZZ_SEED");
    const char *count = std::getenv("LANEWISE_FUZZ_CASES");
    return {seed ? std::stoull(seed) : first_seed, count ? std::stoi(count) : cases,
            shrink_attempts};
}

std::optional<std::string> find_failure(const Property &property, const Campaign &campaign) {
    for (int i = 0; i < campaign.cases; i++) {
        const uint64_t seed = campaign.first_seed + i;
        Choices choices(seed);
        if (const std::optional<std::string> report = property(choices)) {
            return fmt::format(
                "LANEWISE_FUZZ_SEED={} fails, and shrinks to:\n{}", seed,
                Shrinker(property, campaign.shrink_attempts, choices.made(), *report).shrink());
        }
    }
    return std::nullopt;
}

}  // namespace lanewise::test
