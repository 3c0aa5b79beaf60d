#include "fuzz/random_pipeline.h"

namespace lanewise::test {
namespace {

using Loop = Written<VarOrRVar>;
using Update = RandomStage::Update;

/// Where a stage is computed, which decides what its own loops can be.
enum class Place {
    Inline,
    Host,    ///< Outside any kernel. It is a kernel of its own.
    Block,   ///< In a kernel, outside its thread loops.
    Row,     ///< Between two thread loops. It may have thread loops of its own.
    Thread,  ///< All of its loops are serial. So are those of a stage on the CPU.
};

struct Level {
    Written<LoopLevel> loop;
    Place inside;
    bool is_serial;
};

/// The loops around a use of a stage, from the outermost. The stage can be computed at any of them.
using Site = std::vector<Level>;

Site common(const Site &a, const Site &b) {
    const auto is_same = [](const Level &x, const Level &y) { return x.loop.text == y.loop.text; };
    return {a.begin(), std::mismatch(a.begin(), a.end(), b.begin(), b.end(), is_same).first};
}

/// The loops of one definition, each list from the innermost.
struct Nest {
    Written<Stage> stage;
    std::vector<Loop> lanes, serial, threads, blocks, outer;
};

class ScheduleMaker {
public:
    ScheduleMaker(Choices &choices, RandomPipeline &pipeline)
        : choices_(choices), p_(pipeline), uses_(pipeline.stages.size()) {}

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
        if (choices_.one_in(3)) {
            for (const auto &[stage, loop] : innermost_threads_) {
                if (!choices_.one_in(4)) {
                    RUN(script_, _1.gpu_lanes(_2), stage, loop);
                }
            }
        }
    }

private:
    void schedule(const RandomStage &stage, const Site &use) {
        const Choices::Part part(choices_);
        const bool is_pure = stage.update == Update::None;
        if (!is_output_ && is_pure && choices_.below(4) == 0) {
            record_use(stage.reads[0], use);
            return;
        }
        const Written<Func> &f = stage.func;
        RUN(script_, _1.bound(_2, 0, _3), f, p_.c, p_.channels);

        const Site around(use.begin(), use.begin() + choose_depth(use));
        Place place = around.empty() ? Place::Host : around.back().inside;
        if (!is_output_) {
            store(f, around, place);
            const bool is_serial = choices_.one_in(place == Place::Row ? 2 : 8);
            place = is_serial ? Place::Thread : place;
        }
        record_use(stage.reads[0], define(stage, CODE(Stage(_1), f), false, place, around));
        if (!is_pure) {
            record_use(stage.reads[1], define(stage, CODE(_1.update(), f), true, place, around));
        }
    }

    /// How many of the loops around its uses lie around a stage too. Each kind of place is about
    /// as likely as the others, however many loops it has.
    int choose_depth(const Site &use) {
        const Place wanted =
            choices_.among({Place::Host, Place::Block, Place::Block, Place::Row, Place::Thread});
        std::vector<int> depths;
        for (size_t i = 0; i < use.size(); i++) {
            if (use[i].inside == wanted) {
                depths.push_back(static_cast<int>(i) + 1);
            }
        }
        if (wanted == Place::Host || depths.empty()) {
            depths.insert(depths.begin(), 0);
        }
        return choices_.among(depths);
    }

    void record_use(const std::set<int> &stages, const Site &site) {
        for (const int stage : stages) {
            uses_[stage] = common(uses_[stage].value_or(site), site);
        }
    }

    void store(const Written<Func> &f, const Site &around, Place place) {
        if (around.empty()) {
            RUN(script_, _1.compute_root(), f);
        } else {
            RUN(script_, _1.compute_at(_2), f, around.back().loop);
        }
        if (around.size() > 1 && around.back().is_serial && choices_.one_in(2)) {
            const Written<LoopLevel> &outside = around[around.size() - 2].loop;
            if (choices_.one_in(2)) {
                RUN(script_, _1.store_at(_2), f, outside);
            } else {
                RUN(script_, _1.hoist_storage(_2), f, outside);
            }
        }

        const MemoryType memory = choices_.among(
            {MemoryType::Auto, MemoryType::Auto, MemoryType::Auto, MemoryType::Auto,
             MemoryType::Heap, MemoryType::GPUShared, MemoryType::Register, MemoryType::Stack});
        if (place != Place::Host && memory != MemoryType::Auto) {
            RUN(script_, _1.store_in(_2), f, memory);
        }
        if (choices_.one_in(place == Place::Host ? 5 : 30)) {
            RUN(script_, _1.async(), f);
        } else if (around.empty() && p_.inputs.empty() && choices_.one_in(3)) {
            RUN(script_, _1.memoize(), f);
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
                Place place, const Site &around) {
        const Choices::Part part(choices_);
        Nest nest{definition, {}, {}, {}, {}, {}};
        lanes_ = 1;
        if (is_update && stage.update == Update::Reduction && around.empty() &&
            place == Place::Host && choices_.one_in(5)) {
            factor(stage, nest);
            return {};
        }
        const bool has_x = !is_update || stage.update == Update::Reduction;
        if (is_update) {
            add_reduction_loops(stage, nest, place);
        }
        add_pure_loops(nest, has_x, is_update, place);
        const std::vector<Loop> order = finish(nest);

        Site site = around;
        Place inside = around.empty() ? Place::Host : around.back().inside;
        for (size_t i = order.size(); i-- > nest.lanes.size();) {
            const bool is_thread = has(nest.threads, order[i]),
                       is_block = has(nest.blocks, order[i]);
            if (is_block) {
                inside = Place::Block;
            } else if (is_thread) {
                inside = order[i].text == nest.threads.front().text ? Place::Thread : Place::Row;
            }
            // Halide allows nothing between two block loops.
            const bool is_wanted = !is_block || order[i].text == nest.blocks.front().text;
            // A level names a loop of the last stage that has one of that name.
            const bool is_hidden =
                !is_update && stage.update != Update::None && order[i].value.name().size() == 1;
            if (is_wanted && !is_hidden) {
                site.push_back({CODE(LoopLevel(_1, _2), stage.func, order[i]), inside,
                                !is_thread && !is_block});
            }
        }
        return site;
    }

    static bool has(const std::vector<Loop> &loops, const Loop &loop) {
        return std::any_of(loops.begin(), loops.end(),
                           [&](const Loop &other) { return other.text == loop.text; });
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
            RUN(script_, _1.gpu_blocks(_2, _3), definition, p_.x, p_.y);
        }
    }

    void add_reduction_loops(const RandomStage &stage, Nest &nest, Place place) {
        Loop r = CODE(VarOrRVar(_1.x), stage.domain);
        const Loop rows = CODE(VarOrRVar(_1.y), stage.domain);
        if (stage.update == Update::Overwrite) {
            // The lanes of one vector never collide, but Halide can't prove that.
            if (choices_.below(4) > 0) {
                RUN(script_, _1.allow_race_conditions(), nest.stage);
                nest.lanes.push_back(r);
                lanes_ *= stage.domain_width;
            } else {
                nest.serial.push_back(r);
            }
            nest.serial.push_back(rows);
            return;
        }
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
        (place == Place::Host ? nest.blocks : nest.outer).push_back(outer);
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
        } else if (is_final || (place != Place::Host && choices_.one_in(4))) {
            (place == Place::Host ? nest.blocks : nest.threads).push_back(loop);
        } else {
            const Term threads = most_threads >= 8 && choices_.one_in(5)
                                     ? TERM(_1, p_.count)
                                     : TERM(_1, choices_.between(1, most_threads));
            const auto [outer, inner] = split(nest, loop, threads, TailStrategy::GuardWithIf);
            nest.threads.push_back(inner);
            (place == Place::Host ? nest.blocks : nest.outer).push_back(outer);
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

    /// Gives the loops from the innermost.
    std::vector<Loop> finish(Nest &nest) {
        if (nest.lanes.size() > 1 && choices_.one_in(3)) {
            std::swap(nest.lanes[0], nest.lanes[1]);
        }
        // The outer serial loops go inside the threads, around them, or around the whole kernel.
        std::vector<const std::vector<Loop> *> groups{&nest.lanes, &nest.serial, &nest.threads,
                                                      &nest.blocks};
        groups.insert(groups.begin() + (nest.blocks.empty() ? 3 : choices_.among({2, 2, 3, 3, 4})),
                      &nest.outer);
        std::vector<Loop> order;
        for (const std::vector<Loop> *loops : groups) {
            order.insert(order.end(), loops->begin(), loops->end());
        }
        RUN(script_, _1.reorder(_2), nest.stage, list_of("VarOrRVar", order));
        for (const Loop &loop : nest.threads) {
            RUN(script_, _1.gpu_threads(_2), nest.stage, loop);
        }
        if (!nest.threads.empty()) {
            innermost_threads_.emplace_back(nest.stage, nest.threads.front());
        }
        for (const Loop &loop : nest.blocks) {
            RUN(script_, _1.gpu_blocks(_2), nest.stage, loop);
        }
        if (const Loop c = CODE(VarOrRVar(_1), p_.c); has(nest.outer, c) && choices_.one_in(20)) {
            RUN(script_, _1.parallel(_2), nest.stage, c);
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
        return order;
    }

    Choices &choices_;
    RandomPipeline &p_;
    Script &script_ = p_.script;

    int definitions_ = 0;
    std::vector<std::pair<Written<Stage>, Loop>> innermost_threads_;

    /// For each stage, the loops around all of its uses so far.
    std::vector<std::optional<Site>> uses_;

    // Of the definition that is being scheduled.
    bool is_output_ = false;
    int lanes_ = 1;
};

void make_gpu_loops_serial(Definition &stage) {
    for (Dim &dim : stage.schedule().dims()) {
        if (is_gpu(dim.for_type)) {
            dim.for_type = ForType::Serial;
            dim.device_api = DeviceAPI::None;
        }
    }
    for (Specialization &other : stage.specializations()) {
        make_gpu_loops_serial(other.definition);
    }
}

void move_to_cpu(Function &func) {
    func.schedule().memory_type() = MemoryType::Auto;
    make_gpu_loops_serial(func.definition());
    for (size_t i = 0; i < func.updates().size(); i++) {
        make_gpu_loops_serial(func.update(static_cast<int>(i)));
    }
}

}  // namespace

void random_schedule(Choices &choices, RandomPipeline &pipeline, const Target &target, Form form) {
    if (form == Form::Reference) {
        for (RandomStage &stage : pipeline.stages) {
            stage.func.value.compute_root();
        }
        return;
    }
    pipeline.script.add("// The schedule. Without it, the CPU gives the expected values.");
    if (choices.one_in(6)) {
        autoschedule(choices, pipeline, target);
    } else {
        ScheduleMaker(choices, pipeline).make();
    }
    if (form == Form::Twin) {
        for (auto &[name, func] :
             build_environment({pipeline.stages.back().func.value.function()})) {
            move_to_cpu(func);
        }
    }
}

}  // namespace lanewise::test
