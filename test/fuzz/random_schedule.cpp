#include "fuzz/random_pipeline.h"

namespace lanewise::test {
namespace {

using Loop = Written<VarOrRVar>;
using Level = std::optional<Written<LoopLevel>>;
using Update = RandomStage::Update;

/// The loops around a use of a stage at which that stage could be computed.
struct Site {
    Level block, thread;
};

Level common(const Level &a, const Level &b) {
    return a && b && a->text == b->text ? a : std::nullopt;
}

enum class Place { Inline, Root, Block, Thread };

/// The loops of one definition, each list from the innermost.
struct Nest {
    Written<Stage> stage;
    std::vector<Loop> lanes, serial, threads, blocks, outer;
};

class ScheduleMaker {
public:
    ScheduleMaker(Choices &choices, RandomPipeline &pipeline, Form form)
        : choices_(choices), p_(pipeline), on_gpu_(form == Form::Device),
          uses_(pipeline.stages.size()) {}

    void make() {
        for (const RandomStage &stage : p_.stages) {
            definitions_ += stage.update == Update::None ? 1 : 2;
        }
        for (size_t i = p_.stages.size(); i-- > 0;) {
            is_output_ = i + 1 == p_.stages.size();
            if (is_output_ || uses_[i]) {
                schedule(p_.stages[i], uses_[i].value_or(Site{}));
            }
        }
    }

private:
    void schedule(const RandomStage &stage, const Site &use) {
        const Choices::Part part(choices_);
        const Place place = choose_place(stage, use);
        if (place == Place::Inline) {
            record_use(stage.reads[0], use);
            return;
        }
        const Written<Func> &f = stage.func;
        RUN(script_, _1.bound(_2, 0, _3), f, p_.c, p_.channels);
        if (!is_output_) {
            store(f, place, use);
        }
        record_use(stage.reads[0], define(stage, CODE(Stage(_1), f), false, place, use));
        if (stage.update != Update::None) {
            record_use(stage.reads[1], define(stage, CODE(_1.update(), f), true, place, use));
        }
    }

    Place choose_place(const RandomStage &stage, const Site &use) {
        std::vector<Place> places{Place::Root};
        if (!is_output_ && stage.update == Update::None) {
            places.insert(places.begin(), Place::Inline);
        }
        places.insert(places.end(), use.block ? 3 : 0, Place::Block);
        places.insert(places.end(), use.thread ? 2 : 0, Place::Thread);
        return choices_.among(places);
    }

    void record_use(const std::set<int> &stages, const Site &site) {
        for (const int stage : stages) {
            const Site earlier = uses_[stage].value_or(site);
            uses_[stage] = {common(earlier.block, site.block), common(earlier.thread, site.thread)};
        }
    }

    void store(const Written<Func> &f, Place place, const Site &use) {
        const Level &level = place == Place::Block ? use.block : use.thread;
        if (place != Place::Root && level) {
            RUN(script_, _1.compute_at(_2), f, *level);
            const MemoryType memory =
                choices_.among({MemoryType::Auto, MemoryType::Auto, MemoryType::Auto,
                                MemoryType::Heap, MemoryType::GPUShared});
            if (on_gpu_ && memory != MemoryType::Auto) {
                RUN(script_, _1.store_in(_2), f, memory);
            }
        } else {
            RUN(script_, _1.compute_root(), f);
        }
        switch (choices_.below(6)) {
        case 3:
            RUN(script_, _1.reorder_storage(_2, _3, _4), f, p_.c, p_.x, p_.y);
            break;
        case 4:
            RUN(script_, _1.reorder_storage(_2, _3, _4), f, p_.y, p_.x, p_.c);
            break;
        case 5:
            RUN(script_, _1.align_storage(_2, _3), f, p_.x, choices_.among({4, 16, 3}));
            break;
        default:
            break;
        }
    }

    /// Schedules one definition, and gives the site of what it reads.
    Site define(const RandomStage &stage, const Written<Stage> &definition, bool is_update,
                Place place, const Site &use) {
        const Choices::Part part(choices_);
        Nest nest{definition, {}, {}, {}, {}, {}};
        lanes_ = 1;
        if (is_update && stage.update == Update::Reduction && place == Place::Root &&
            choices_.one_in(5)) {
            factor(stage, nest);
            return {};
        }
        const bool has_x = !is_update || stage.update == Update::Reduction;
        if (is_update) {
            add_reduction_loops(stage, nest, place);
        }
        add_pure_loops(nest, has_x, is_update, place);
        finish(nest);

        Site site = place == Place::Root ? Site{} : use;
        if (!nest.blocks.empty()) {
            site.block = CODE(LoopLevel(_1, _2), stage.func, nest.blocks.front());
        }
        if (!nest.threads.empty()) {
            site.thread = CODE(LoopLevel(_1, _2), stage.func, nest.threads.front());
        }
        return site;
    }

    /// Moves the reduction into a kernel of its own, with a vector of partial results.
    void factor(const RandomStage &stage, Nest &nest) {
        const Loop r = CODE(VarOrRVar(_1.x), stage.domain);
        const auto [outer, inner] =
            split(nest, r, TERM(_1, choices_.among({2, 4, 3})), TailStrategy::GuardWithIf);
        const Loop lane = new_loop(false);
        const auto partial = script_.declare(
            script_.fresh("partial"), CODE(_1.rfactor(_2.rvar, _3.var), nest.stage, inner, lane));
        RUN(script_, _1.compute_root(), partial);
        for (const auto &definition :
             {CODE(Stage(_1), partial), CODE(_1.update(), partial), nest.stage}) {
            if (definition.text != nest.stage.text) {
                RUN(script_, _1.reorder(_2, _3, _4, _5).vectorize(_2), definition, lane, p_.x, p_.y,
                    p_.c);
            }
            if (on_gpu_) {
                RUN(script_, _1.gpu_blocks(_2, _3), definition, p_.x, p_.y);
            }
        }
    }

    void add_reduction_loops(const RandomStage &stage, Nest &nest, Place place) {
        Loop r = CODE(VarOrRVar(_1.x), stage.domain);
        const Loop rows = CODE(VarOrRVar(_1.y), stage.domain);
        // An atomic Tuple needs a mutex.
        const bool atomic = stage.update != Update::Scan && stage.func.value.outputs() == 1 &&
                            choices_.below(3) > 0;
        if (!atomic) {
            if (stage.domain_width <= 4 && choices_.one_in(2)) {
                RUN(script_, _1.unroll(_2), nest.stage, r);
            }
            nest.serial = {r, rows};
            return;
        }
        RUN(script_, _1.atomic(true), nest.stage);
        if (choices_.below(3) > 0) {
            const int lanes = choices_.among({stage.domain_width, 2, 4, 8, 3});
            r = split_lanes(nest, r, lanes, TailStrategy::GuardWithIf);
        }
        if (place == Place::Thread || choices_.one_in(2)) {
            nest.serial = {r, rows};
            return;
        }
        const auto [outer, inner] = split(nest, r, TERM(_1, 4), TailStrategy::GuardWithIf);
        nest.threads.push_back(inner);
        (place == Place::Root ? nest.blocks : nest.outer).push_back(outer);
        nest.outer.push_back(rows);
    }

    void add_pure_loops(Nest &nest, bool has_x, bool is_update, Place place) {
        const Loop c = CODE(VarOrRVar(_1), p_.c);
        if (p_.channels > 1 && lanes_ <= 8 && choices_.below(3) > 0) {
            nest.lanes.push_back(c);
            lanes_ *= p_.channels;
        } else {
            nest.outer.push_back(c);
        }
        if (has_x) {
            const int lanes =
                choices_.one_in(3) ? choices_.between(1, 32) : choices_.among({1, 4, 8, 16, 2, 8});
            add_dimension(nest, p_.x, p_.width, lanes, 8, is_update, place);
        }
        const int rows = choices_.among({1, 1, 1, 2, 3, 4});
        add_dimension(nest, p_.y, p_.height, rows, 3, is_update, place);
    }

    void add_dimension(Nest &nest, const Written<Var> &var, int extent, int lanes, int most_threads,
                       bool is_update, Place place) {
        // A driver's compile time grows faster than the number of accesses in a kernel.
        const int most_lanes = std::max(12, 48 / definitions_);
        lanes = std::min(lanes, std::max(1, most_lanes / lanes_));
        Loop loop = CODE(VarOrRVar(_1), var);
        const TailStrategy tail = choose_tail(extent, lanes, is_update);
        if (lanes > 1) {
            loop = split_lanes(nest, loop, lanes, tail);
        }
        // Halide can't blend in parallel, nor split again what it predicates on one side.
        const bool blends =
            tail == TailStrategy::ShiftInwardsAndBlend || tail == TailStrategy::RoundUpAndBlend;
        const bool is_final =
            tail == TailStrategy::PredicateLoads || tail == TailStrategy::PredicateStores;
        if (place == Place::Thread || (blends && lanes > 1)) {
            nest.serial.push_back(loop);
        } else if (is_final || (place == Place::Block && choices_.one_in(4))) {
            (place == Place::Root ? nest.blocks : nest.threads).push_back(loop);
        } else {
            const Term threads = most_threads >= 8 && choices_.one_in(5)
                                     ? TERM(_1, p_.count)
                                     : TERM(_1, choices_.between(1, most_threads));
            const auto [outer, inner] = split(nest, loop, threads, TailStrategy::GuardWithIf);
            nest.threads.push_back(inner);
            (place == Place::Root ? nest.blocks : nest.outer).push_back(outer);
        }
    }

    /// Of those that Halide allows here. `extent` is the output's.
    TailStrategy choose_tail(int extent, int lanes, bool is_update) {
        std::vector<TailStrategy> tails{TailStrategy::GuardWithIf, TailStrategy::Predicate};
        if (!is_output_ || extent % lanes == 0) {
            tails.insert(tails.end(), {TailStrategy::RoundUp, TailStrategy::RoundUp,
                                       TailStrategy::Auto, TailStrategy::RoundUpAndBlend});
            tails.insert(tails.end(), is_update ? 0 : 1, TailStrategy::PredicateLoads);
        }
        if (!is_output_ || extent >= lanes) {
            tails.insert(tails.end(),
                         {TailStrategy::PredicateStores, TailStrategy::ShiftInwardsAndBlend});
            tails.insert(tails.end(), is_update ? 0 : 3, TailStrategy::ShiftInwards);
        }
        return choices_.among(tails);
    }

    Loop new_loop(bool is_reduction) {
        const std::string name = script_.fresh("v");
        return script_.declare(name, CODE(VarOrRVar(_1, _2), name, is_reduction));
    }

    /// The outer loop and the inner one.
    std::pair<Loop, Loop> split(const Nest &nest, const Loop &loop, const Term &factor,
                                TailStrategy tail) {
        const Loop outer = new_loop(loop.value.is_rvar);
        const Loop inner = new_loop(loop.value.is_rvar);
        RUN(script_, _1.split(_2, _3, _4, _5, _6), nest.stage, loop, outer, inner, factor, tail);
        return {outer, inner};
    }

    Loop split_lanes(Nest &nest, const Loop &loop, int lanes, TailStrategy tail) {
        const auto [outer, inner] = split(nest, loop, TERM(_1, lanes), tail);
        nest.lanes.push_back(inner);
        lanes_ *= lanes;
        return outer;
    }

    void finish(Nest &nest) {
        if (nest.lanes.size() > 1 && choices_.one_in(3)) {
            std::swap(nest.lanes[0], nest.lanes[1]);
        }
        // Outside the blocks, a serial loop would run on the host.
        const bool is_kernel = !nest.blocks.empty();
        std::vector<Loop> order;
        for (const auto *loops :
             {&nest.lanes, &nest.serial, is_kernel ? &nest.outer : &nest.threads,
              is_kernel ? &nest.threads : &nest.outer, &nest.blocks}) {
            order.insert(order.end(), loops->begin(), loops->end());
        }
        RUN(script_, _1.reorder(_2), nest.stage, list_of("VarOrRVar", order));
        if (on_gpu_) {
            for (const Loop &loop : nest.threads) {
                RUN(script_, _1.gpu_threads(_2), nest.stage, loop);
            }
            for (const Loop &loop : nest.blocks) {
                RUN(script_, _1.gpu_blocks(_2), nest.stage, loop);
            }
        }
        // The specialization keeps its lanes as serial loops.
        if (choices_.one_in(10)) {
            RUN(script_, _1.specialize(_2 % 4 == 0), nest.stage, p_.count);
        }
        for (const Loop &loop : nest.lanes) {
            if ((nest.lanes.size() > 1 || lanes_ <= 4) && lanes_ <= 24 && choices_.one_in(4)) {
                RUN(script_, _1.unroll(_2), nest.stage, loop);
            } else {
                RUN(script_, _1.vectorize(_2), nest.stage, loop);
            }
        }
    }

    Choices &choices_;
    RandomPipeline &p_;
    Script &script_ = p_.script;
    bool on_gpu_;
    int definitions_ = 0;

    /// For each stage, the loops around all of its uses so far.
    std::vector<std::optional<Site>> uses_;

    // Of the definition that is being scheduled.
    bool is_output_ = false;
    int lanes_ = 1;
};

}  // namespace

void random_schedule(Choices &choices, RandomPipeline &pipeline, Form form) {
    if (form == Form::Reference) {
        for (RandomStage &stage : pipeline.stages) {
            stage.func.value.compute_root();
        }
    } else {
        pipeline.script.add("// The schedule. Without it, the CPU gives the expected values.");
        ScheduleMaker(choices, pipeline, form).make();
    }
}

}  // namespace lanewise::test
