#include "diagnose/suspects.h"

#include "ir/expressions.h"
#include "ir/kernel.h"
#include "ir/statements.h"
#include "lanewise/passes.h"

namespace lanewise {
namespace {

bool any_stage(const Function &func, const std::function<bool(const StageSchedule &)> &test) {
    const std::function<bool(const Definition &)> in_stage = [&](const Definition &stage) {
        const std::vector<Specialization> &cases = stage.specializations();
        return test(stage.schedule()) ||
               std::any_of(cases.begin(), cases.end(),
                           [&](const Specialization &other) { return in_stage(other.definition); });
    };
    return func.has_pure_definition() &&
           (in_stage(func.definition()) ||
            std::any_of(func.updates().begin(), func.updates().end(), in_stage));
}

bool any_loop(const Function &func, const std::function<bool(const std::vector<Dim> &)> &test) {
    return any_stage(func, [&](const StageSchedule &stage) { return test(stage.dims()); });
}

bool blends_into_masked_stores(const StageSchedule &stage) {
    const auto has = [&](TailStrategy tail) {
        return std::any_of(stage.splits().begin(), stage.splits().end(),
                           [&](const Split &split) { return split.tail == tail; });
    };
    return has(TailStrategy::PredicateStores) &&
           (has(TailStrategy::RoundUpAndBlend) || has(TailStrategy::ShiftInwardsAndBlend));
}

bool is_thread_dimension(const Dim &dim) {
    return dim.for_type == ForType::GPUThread;
}

bool has_thread_loops(const Function &func) {
    return any_loop(func, [](const std::vector<Dim> &dims) {
        return std::any_of(dims.begin(), dims.end(), is_thread_dimension);
    });
}

bool may_be_computed_in_threads(const Function &func, const Environment &funcs) {
    LoopLevel level;
    level.set(func.schedule().compute_level());
    if (level.lock().is_inlined() || level.is_root()) {
        return level.is_inlined() && func.has_update_definition();
    }
    const auto consumer = funcs.find(level.func());
    if (consumer == funcs.end()) {
        return false;
    }
    // Dimensions are listed from the innermost, and a split one is named "x.inner".
    const std::string var = level.var().name();
    const auto is_level = [&](const Dim &dim) {
        return dim.var == var || ends_with(dim.var, "." + var);
    };
    const auto has_threads_around = [&](const std::vector<Dim> &dims) {
        return std::any_of(std::find_if(dims.begin(), dims.end(), is_level), dims.end(),
                           is_thread_dimension);
    };
    return any_loop(consumer->second, has_threads_around) ||
           may_be_computed_in_threads(consumer->second, funcs);
}

/// "f" for "f.buffer", and for "f.0.buffer" in a Tuple.
std::string func_of_buffer(const std::string &name) {
    return name.substr(0, name.find('.'));
}

/// The Funcs and inputs that Halide gives memory on a device, or copies to or from one.
std::set<std::string> funcs_on_device(const Stmt &pipeline) {
    static const std::set<std::string> functions{"halide_copy_to_device", "halide_copy_to_host",
                                                 "halide_device_malloc", "halide_buffer_copy"};
    std::set<std::string> names;
    for_each_expression(pipeline, [&](const Expr &e) {
        if (const auto *call = e.as<Call>(); call && functions.count(call->name) != 0) {
            for (const Expr &argument : call->args) {
                if (const auto *buffer = argument.as<Variable>()) {
                    names.insert(func_of_buffer(buffer->name));
                }
            }
        }
    });
    return names;
}

/// Halide hoists an allocation but not its halide_buffer_t, and then gives that device memory at
/// the allocation, where it does not exist yet.
std::set<std::string> hoisted_past_their_buffers(const Stmt &pipeline, const Environment &funcs) {
    std::set<std::string> hoisted, defined, dangling;
    for (const auto &[name, func] : funcs) {
        LoopLevel level;
        level.set(func.schedule().hoist_storage_level());
        if (!level.lock().is_inlined()) {
            hoisted.insert(name);
        }
    }
    if (hoisted.empty()) {
        return {};
    }
    for_each_statement(pipeline, [&](const Stmt &s) {
        if (const auto *let = s.as<LetStmt>()) {
            defined.insert(let->name);
        }
    });
    for_each_expression(pipeline, [&](const Expr &e) {
        const auto *buffer = e.as<Variable>();
        if (buffer && ends_with(buffer->name, ".buffer") && defined.count(buffer->name) == 0 &&
            hoisted.count(func_of_buffer(buffer->name)) != 0) {
            dangling.insert(func_of_buffer(buffer->name));
        }
    });
    return dangling;
}

/// Whether several Funcs take turns in the same memory, in one of the ways that Halide gets wrong.
bool has_doubtful_overlay(const Stmt &kernel) {
    std::set<int> sizes;
    const auto note = [&](const std::string &buffer, Type type) {
        if (starts_with(buffer, "allocgroup__")) {
            sizes.insert(type.bytes());
        }
    };
    bool has_stages_in_loop = false;
    for_each_statement(kernel, [&](const Stmt &s) {
        if (const auto *store = s.as<Store>()) {
            note(store->name, store->value.type());
        } else if (const auto *loop = s.as<For>(); loop && !is_gpu(loop->for_type)) {
            has_stages_in_loop = has_stages_in_loop || funcs_produced_in(s).size() > 1;
        }
    });
    const bool mixes_sizes =
        sizes.size() > 1 &&
        !ControlFeatures::of(kernel.as<For>()->device_api).has_several_shared_allocations;
    return mixes_sizes || (!sizes.empty() && has_stages_in_loop);
}

class SuspectFinder {
public:
    explicit SuspectFinder(const Environment &funcs) : funcs_(funcs) {}

    Suspects search(const Stmt &pipeline) {
        const auto is_special = [](const auto &func) {
            return func.second.schedule().async() || func.second.schedule().memoized();
        };
        if (std::any_of(funcs_.begin(), funcs_.end(), is_special)) {
            on_device_ = funcs_on_device(pipeline);
        }
        found_.hoisted = hoisted_past_their_buffers(pipeline, funcs_);
        for_each_statement(pipeline, [&](const Stmt &s) { search_host(s); });
        rewrite_kernels(pipeline, runs_on_device, [&](const For *kernel) {
            search_kernel(kernel);
            return kernel;
        });
        // These come from the schedule alone, since Halide may have deleted the code.
        for (const auto &[name, func] : funcs_) {
            found_.kernels |= any_stage(func, blends_into_masked_stores);
            if (func.schedule().memory_type() == MemoryType::GPUShared || has_thread_loops(func)) {
                found_.kernels |= may_be_computed_in_threads(func, funcs_);
            }
        }
        return found_;
    }

private:
    void search_host(const Stmt &s) {
        if (const auto *fork = s.as<Fork>()) {
            // Halide tracks where a buffer's data is as if the two branches ran one after the
            // other.
            if (touches_device_buffer(fork->first)) {
                add_asynchronous(fork->first);
            }
        } else if (const auto *marker = s.as<ProducerConsumer>(); marker && marker->is_producer) {
            const FuncSchedule *schedule = schedule_of(marker->name);
            if (schedule && schedule->memoized() && on_device_.count(marker->name) != 0) {
                found_.memoized.insert(marker->name);
            }
        } else if (const auto *array = s.as<Allocate>()) {
            // This is how Halide gives a kernel its heap.
            found_.kernels |= array->free_function == "halide_device_free_as_destructor";
        }
    }

    bool touches_device_buffer(const Stmt &s) const {
        const auto is_on_device = [&](const std::string &name) {
            return on_device_.count(func_of_buffer(name)) != 0;
        };
        const auto stores = [&](const Stmt &node) {
            return node.as<Store>() && is_on_device(node.as<Store>()->name);
        };
        const auto mentions = [&](const Expr &e) {
            const auto *variable = e.type().is_handle() ? e.as<Variable>() : nullptr;
            return (is_load(e) && is_on_device(e.as<Load>()->name)) ||
                   (variable && is_on_device(variable->name));
        };
        return find_statement(s, stores).defined() || any_expression(s, mentions);
    }

    void search_kernel(const Stmt &kernel) {
        add_asynchronous(kernel);
        for (const std::string &name : funcs_produced_in(kernel)) {
            const FuncSchedule *schedule = schedule_of(name);
            if (schedule && (schedule->memory_type() == MemoryType::Register ||
                             schedule->memory_type() == MemoryType::Stack)) {
                found_.kernels |= !may_be_computed_in_threads(funcs_.at(name), funcs_);
            }
        }
        const auto is_parallel_loop = [](const Stmt &s) {
            return s.as<For>() && s.as<For>()->for_type == ForType::Parallel;
        };
        found_.kernels |= find_statement(kernel, is_parallel_loop).defined() ||
                          find_statement(kernel, is_lane_loop).defined() ||
                          has_doubtful_overlay(kernel);
    }

    void add_asynchronous(const Stmt &s) {
        for (const std::string &name : funcs_produced_in(s)) {
            if (const FuncSchedule *schedule = schedule_of(name); schedule && schedule->async()) {
                found_.asynchronous.insert(name);
            }
        }
    }

    const FuncSchedule *schedule_of(const std::string &name) const {
        const auto func = funcs_.find(name);
        return func == funcs_.end() ? nullptr : &func->second.schedule();
    }

    const Environment &funcs_;
    std::set<std::string> on_device_;
    Suspects found_;
};

}  // namespace

Suspects find_suspects(const Stmt &pipeline, const Environment &funcs) {
    return SuspectFinder(funcs).search(pipeline);
}

}  // namespace lanewise
