// Random chains of stages over GPU lanes must give the CPU's values, on any size of subgroup.
#include "fuzz/fuzzer.h"
#include "fuzz/simulated_device.h"
#include "support/validation.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

/// The same choices give the same algorithm with and without the schedule.
class LaneChain {
public:
    LaneChain(Choices &choices, bool on_gpu) : choices_(choices), on_gpu_(on_gpu) {
        std::vector<Type> types{Int(32), UInt(8), Float(32), Int(16)};
        if (device_target() != core_target()) {
            types.insert(types.end(), {UInt(64), Float(16)});
        }
        const Type type = choices.among(types);
        lanes = choices.among({4, 8, 4, 8, 16, 32, 2, 6, 24, 64});
        width_ = choices.among({1, 1, 2, 4});
        rows_ = choices.among({1, 2, 4, 3, 8});
        // Halide finds no bound for a Func in registers if the output's tail is guarded.
        tail_ = choices.one_in(4) ? TailStrategy::GuardWithIf : TailStrategy::ShiftInwards;
        const int least = tail_ == TailStrategy::ShiftInwards ? 1 : 0;
        extents = {least * lanes * width_ + choices.between(1 - least, 40),
                   least * rows_ + choices.between(1 - least, 3)};
        const Buffer<> image = noise(type, {40, 8});
        Func previous = BoundaryConditions::repeat_edge(image);
        const Func hints = BoundaryConditions::repeat_edge(noise(UInt(8), {40, 8}, 2));
        std::vector<Func> stages;
        for (int count = choices.between(2, 4); count > 0; count--) {
            const Choices::Part part(choices);
            previous = stages.emplace_back(stage(previous, hints));
        }
        output = stages.back();
        stages.pop_back();
        schedule(stages);
    }

    Func output;
    std::vector<int> extents;
    int lanes = 0;

private:
    /// Float16 sums would be rounded differently, so floats are only picked and compared.
    static Expr combine(const Expr &a, const Expr &b) {
        return a.type() == Float(16) ? max(a, -b) : a.type() == Int(32) ? (a ^ b) / 3 : a + b;
    }

    Func stage(const Func &previous, const Func &hints) {
        const auto read = [&]() -> Expr {
            switch (choices_.below(9)) {
            case 0:
            case 1:
                return previous(x_, y_);
            case 2:
            case 3:
                return previous(x_ + choices_.between(-2, 3), y_);
            case 4:
                return previous(choices_.one_in(2) ? x_ / 2 : x_ * 2 + 1, y_);
            case 5:
                return previous(x_ + y_ % 3, y_);
            case 6:
                return previous(x_ + hints(x_, y_) % 8, y_);
            case 7:
                return previous(x_, y_ + 1);
            default:
                return previous(x_ - x_ % 4, y_);
            }
        };
        Func f;
        const Expr first = read();
        Expr value = combine(first, read());
        if (choices_.one_in(6)) {
            value = require(hints(x_, y_) % 64 != 63 || y_ < choices_.among({100, 100, 2}), value,
                            "at", x_);
        }
        f(x_, y_) = value;
        if (choices_.one_in(4)) {
            const RDom r(0, choices_.between(1, 5));
            f(x_, y_) = combine(f(x_, y_), previous(x_ + r, y_));
        }
        return f;
    }

    std::vector<Stage> definitions_of(Func f) {
        std::vector<Stage> all{f};
        if (f.has_update_definition()) {
            all.push_back(f.update());
        }
        return all;
    }

    void schedule(const std::vector<Func> &stages) {
        if (!on_gpu_) {
            for (Func f : stages) {
                f.compute_root();
            }
            return;
        }
        if (output.has_update_definition()) {
            Func copy;
            copy(x_, y_) = output(x_, y_);
            output = copy;
        }
        const Var block_x("block_x"), block_y("block_y"), row("row"), lane("lane"),
            element("element"), round("round");
        output.tile(x_, y_, block_x, block_y, x_, row, lanes * width_, rows_, tail_)
            .split(x_, lane, element, width_)
            .vectorize(element)
            .gpu_lanes(lane)
            .gpu_blocks(block_x, block_y);
        const bool has_row_threads = !choices_.one_in(4);
        if (has_row_threads) {
            output.gpu_threads(row);
        }

        bool is_in_block = false;
        for (Func f : reverse_view(stages)) {
            const Choices::Part part(choices_);
            is_in_block = is_in_block || choices_.one_in(5);
            f.compute_at(output, is_in_block ? block_x : row)
                .store_in(tail_ == TailStrategy::GuardWithIf
                              ? MemoryType::Auto
                              : choices_.among({MemoryType::Auto, MemoryType::Auto,
                                                MemoryType::Register, MemoryType::Register,
                                                MemoryType::GPUShared, MemoryType::Heap}));
            if (choices_.one_in(2)) {
                f.align_storage(x_, lanes * width_);
            }
            const int own_width = choices_.one_in(4) ? choices_.among({1, 2}) : width_;
            for (Stage definition : definitions_of(f)) {
                if (choices_.one_in(10)) {
                    definition.unscheduled();
                    continue;
                }
                const TailStrategy tail =
                    choices_.among({TailStrategy::GuardWithIf, TailStrategy::RoundUp});
                definition.split(x_, round, x_, lanes * own_width, tail)
                    .split(x_, lane, element, own_width)
                    .vectorize(element)
                    .gpu_lanes(lane);
                if (is_in_block && has_row_threads && choices_.one_in(2)) {
                    definition.reorder(element, lane, y_, round).gpu_threads(y_);
                } else if (choices_.one_in(2)) {
                    definition.reorder(element, round, lane);
                }
            }
        }
    }

    Choices &choices_;
    bool on_gpu_;
    int width_ = 1, rows_ = 1;
    TailStrategy tail_ = TailStrategy::Auto;
    Var x_{"x"}, y_{"y"};
};

struct LaneTally {
    int compared = 0, with_shuffles = 0, with_failed_check = 0;
};

std::optional<std::string> check_lane_chain(Choices &choices, LaneTally &tally) {
    const auto again = [start = choices](bool on_gpu) {
        Choices replay = start;
        const LaneChain chain(replay, on_gpu);
        return chain.output;
    };
    const LaneChain chain(choices, true);
    const auto fitting = static_cast<uint32_t>(next_power_of_two(std::max(chain.lanes, 4)));
    const SimulatedDevice device{
        choices.among({fitting, fitting, 2 * fitting, 4U << choices.below(6)})};
    const std::string refusal = error_of([&] { compile_kernels(chain.output, device_target()); });
    if (refusal != "no error") {
        const bool is_ours = refusal.find("Lanewise") != std::string::npos &&
                             refusal.find("only at run time") == std::string::npos;
        return is_ours ? std::optional(refusal) : std::nullopt;
    }
    const auto run = [&](bool on_gpu) {
        return error_of<RuntimeError>([&] {
            on_gpu ? run_on_device(again(true), chain.extents)
                   : again(false).realize(chain.extents, get_host_target());
        });
    };
    const std::string error = run(true);
    if (error.find("maxCompute") != std::string::npos) {
        return std::nullopt;
    }
    std::string problem;
    if (error == "no error") {
        // A GPU schedule computes at least the points that the reference does.
        Simulation simulation;
        testing::AssertionResult same = same_as_cpu(again, chain.extents);
        same = same ? simulated_as_cpu(again, chain.extents, device, &simulation) : same;
        problem = same ? "" : same.message();
        tally.compared++;
        tally.with_shuffles += simulation.used_subgroups ? 1 : 0;
    } else {
        const Simulation simulation = simulate(again(true), chain.extents, device);
        const bool is_the_check =
            error.find("Requirement Failed") != std::string::npos && simulation.has_failed_check;
        problem = is_the_check ? simulation.fault : error + simulation.fault;
        tally.with_failed_check++;
    }
    problem += take_validation_messages();
    return problem.empty() ? std::nullopt
                           : std::optional(fmt::format("With subgroups of {}: {}",
                                                       device.subgroup_size, problem));
}

TEST(VulkanLanesFuzz, ChainsGiveWhatTheCpuGives) {
    const Campaign campaign = Campaign{1, 16, 30}.or_from_environment();
    LaneTally tally;
    const auto failure =
        find_failure([&](Choices &choices) { return check_lane_chain(choices, tally); }, campaign);
    ASSERT_FALSE(failure) << failure.value_or("");
    fmt::print("{} chains: {} compared, {} of those with shuffles, and {} fail a check\n",
               campaign.cases, tally.compared, tally.with_shuffles, tally.with_failed_check);
    EXPECT_GE(2 * (tally.compared + tally.with_failed_check), campaign.cases);
    EXPECT_GT(tally.with_shuffles, 0);
}

}  // namespace
}  // namespace lanewise::test
