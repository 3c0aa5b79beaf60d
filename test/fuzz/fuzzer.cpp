#include "fuzz/fuzzer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

namespace lanewise::test {
namespace {

class Shrinker {
public:
    Shrinker(const Property &property, int attempts, const Choices &choices, std::string report)
        : property_(property), attempts_(attempts), best_(choices.made()), parts_(choices.parts()),
          report_(std::move(report)) {}

    std::string shrink() {
        for (std::vector<uint32_t> before; before != best_ && attempts_ > 0;) {
            before = best_;
            // A simpler case replaces the list.
            for (size_t part = 0; part < parts_.size();) {
                simplify(parts_[part++]);
            }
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

    void simplify(Choices::Span part) {
        const auto begin = static_cast<ptrdiff_t>(part.begin);
        const auto end = static_cast<ptrdiff_t>(part.end);
        if (std::count(best_.begin() + begin, best_.begin() + end, 0U) < end - begin) {
            std::vector<uint32_t> rest = without(part.begin, part.end - part.begin);
            rest.insert(rest.begin() + begin, Choices::simplest_part);
            keep_if_failing(rest);
        }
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
        parts_ = choices.parts();
        report_ = *report;
        return true;
    }

    const Property &property_;
    int attempts_;
    std::vector<uint32_t> best_;
    std::vector<Choices::Span> parts_;
    std::string report_;
};

}  // namespace

int Choices::below(int count) {
    uint64_t raw = 0;
    if (random_) {
        raw = (*random_)();
    } else if (!in_simplest_part_ && next_ < replayed_.size()) {
        raw = replayed_[next_++];
    }
    made_.push_back(raw % count);
    return static_cast<int>(made_.back());
}

Choices::Part::Part(Choices &choices)
    : choices_(choices), index_(choices.parts_.size()),
      simplest_(choices.next_ < choices.replayed_.size() &&
                choices.replayed_[choices.next_] == simplest_part) {
    choices.parts_.push_back({choices.made_.size(), choices.made_.size()});
    if (simplest_) {
        choices.next_++;
        choices.in_simplest_part_ = true;
    }
}

Choices::Part::~Part() {
    choices_.parts_[index_].end = choices_.made_.size();
    if (simplest_) {
        choices_.in_simplest_part_ = false;
    }
}

Campaign Campaign::or_from_environment() const {
    const auto setting = [](const char *name, auto otherwise) {
        const char *text = std::getenv(name);
        return text ? static_cast<decltype(otherwise)>(std::stoull(text)) : otherwise;
    };
    return {setting("LANEWISE_FUZZ_SEED", first_seed), setting("LANEWISE_FUZZ_CASES", cases),
            setting("LANEWISE_FUZZ_SHRINK", shrink_attempts)};
}

std::optional<std::string> find_failure(const Property &property, const Campaign &campaign) {
    for (int i = 0; i < campaign.cases; i++) {
        const uint64_t seed = campaign.first_seed + i;
        Choices choices(seed);
        if (const std::optional<std::string> report = property(choices)) {
            return fmt::format(
                "LANEWISE_FUZZ_SEED={} fails, and shrinks to:\n{}", seed,
                Shrinker(property, campaign.shrink_attempts, choices, *report).shrink());
        }
    }
    return std::nullopt;
}

}  // namespace lanewise::test
