#include "interpreter/interpreter.h"

#include "interpreter/subgroups.h"
#include "ir/errors.h"
#include "ir/intrinsics.h"

#include <algorithm>
#include <deque>

namespace lanewise::test {
namespace {

using Threads = std::vector<Thread *>;

/// Takes all the threads that reach a statement through it together. So a barrier sees exactly
/// who arrives at the same dynamic instance of it, which is what the GPU APIs ask about.
class Executor {
public:
    explicit Executor(Interpreter &machine) : machine_(machine), matrices_(machine.options) {
        machine.failed_checks.clear();
        for (const auto &[name, value] : machine.variables) {
            host_.variables.push(name, Value(value));
        }
        for (auto &[name, bytes] : machine.buffers) {
            host_.memories.push(name, std::make_shared<Memory>(name, &bytes, machine.options));
        }
        for (const auto &[alias, name] : machine.aliases) {
            host_.memories.push(alias, host_.memories.get(name));
        }
    }

    Value evaluate(const Expr &e) {
        Value result;
        each({&host_}, [&](Thread &, Evaluator &evaluator) { result = evaluator.evaluate(e); });
        throw_if_failed();
        return result;
    }

    void run(const Stmt &s) {
        run(s, {&host_});
        throw_if_failed();
    }

private:
    void throw_if_failed() const {
        if (!machine_.failed_checks.empty()) {
            throw Fault(Fault::FailedCheck, machine_.failed_checks.front());
        }
    }

    /// Calls `step` for each running thread, and returns those that got through it.
    template <typename Step>
    Threads each(const Threads &threads, Step &&step) {
        Threads survivors;
        for (Thread *thread : threads) {
            if (!thread->running) {
                continue;
            }
            try {
                Evaluator evaluator(machine_, *thread, now_);
                step(*thread, evaluator);
                survivors.push_back(thread);
            } catch (const CheckFailure &failure) {
                machine_.failed_checks.push_back(failure.message);
                thread->running = false;
                workgroup_failed_ = true;
            }
        }
        return survivors;
    }

    void run(const Stmt &s, const Threads &threads) {
        if (!s.defined() || std::none_of(threads.begin(), threads.end(),
                                         [](const Thread *thread) { return thread->running; })) {
            return;
        }
        if (const auto *block = s.as<Block>()) {
            run(block->first, threads);
            run(block->rest, threads);
        } else if (const auto *let = s.as<LetStmt>()) {
            run_let(let, threads);
        } else if (const auto *store = s.as<Store>()) {
            each(threads, [&](Thread &, Evaluator &evaluator) { run_store(store, evaluator); });
        } else if (const auto *branch = s.as<IfThenElse>()) {
            run_branch(branch, threads);
        } else if (const auto *loop = s.as<For>()) {
            run_loop(loop, threads);
        } else if (const auto *allocate = s.as<Allocate>()) {
            run_allocate(allocate, threads);
        } else if (const auto *atomic = s.as<Atomic>()) {
            each(threads, [&](Thread &thread, Evaluator &) { run_atomic(atomic, thread); });
        } else if (const auto *evaluate = s.as<Evaluate>()) {
            run_evaluate(evaluate->value, threads);
        } else if (const auto *check = s.as<AssertStmt>()) {
            each(threads, [&](Thread &, Evaluator &evaluator) {
                if (!evaluator.evaluate(check->condition)[0]) {
                    throw CheckFailure{evaluator.describe(check->message)};
                }
            });
        } else if (const auto *marker = s.as<ProducerConsumer>()) {
            run(marker->body, threads);
        } else if (!s.as<Free>()) {
            throw Fault(Fault::Invalid, fmt::format("can't run {}", s));
        }
    }

    Participants participants_in(const Call *call, const Threads &threads) {
        Participants all;
        each(threads, [&](Thread &thread, Evaluator &evaluator) {
            all.emplace_back(&thread, std::vector<Value>());
            for (const Expr &arg : call->args) {
                all.back().second.push_back(evaluator.evaluate(arg));
            }
        });
        return all;
    }

    void require_whole_workgroup(size_t arrived, const char *place) const {
        if (arrived < workgroup_.size() && !machine_.options.allow_divergent_barriers) {
            throw Fault(Fault::DivergentBarrier, fmt::format("{} of {} threads reach {}", arrived,
                                                             workgroup_.size(), place));
        }
    }

    void run_let(const LetStmt *op, const Threads &threads) {
        if (atomic_lanes_ > 1) {
            run_let_for_one_lane(op, *threads[0]);
            return;
        }
        const auto *call = op->value.as<Call>();
        const bool is_shared = call && is_subgroup_operation(call);
        const Participants all = is_shared ? participants_in(call, threads) : Participants();
        if (is_exchange(op)) {
            require_whole_workgroup(all.size(), "an exchange");
        }
        const Threads bound = each(threads, [&](Thread &thread, Evaluator &evaluator) {
            thread.variables.push(op->name, is_shared ? subgroup_result(call, thread, all)
                                                      : evaluator.evaluate(op->value));
        });
        run(op->body, bound);
        for (Thread *thread : bound) {
            thread->variables.pop(op->name);
        }
    }

    void run_branch(const IfThenElse *op, const Threads &threads) {
        Threads taken;
        Threads not_taken;
        each(threads, [&](Thread &thread, Evaluator &evaluator) {
            (evaluator.evaluate(op->condition)[0] ? taken : not_taken).push_back(&thread);
        });
        run(op->then_case, taken);
        run(op->else_case, not_taken);
    }

    struct Range {
        Thread *thread;
        int64_t min, extent;

        Value at(int64_t i) const { return Value::of(static_cast<int32_t>(min + i)); }
    };

    void run_loop(const For *op, const Threads &threads) {
        std::vector<Range> ranges;
        each(threads, [&](Thread &thread, Evaluator &evaluator) {
            ranges.push_back({&thread, evaluator.evaluate(op->min).as_int(),
                              evaluator.evaluate(op->extent).as_int()});
        });
        if (op->for_type == ForType::GPUThread) {
            run_threads(op, ranges);
        } else if (op->for_type == ForType::GPUBlock) {
            for (const Range &range : ranges) {
                run_blocks(op, range);
            }
        } else if (op->for_type == ForType::GPULane) {
            throw Fault(Fault::Invalid, "can't run a loop over lanes before it is lowered");
        } else {
            run_serial(op, ranges);
        }
    }

    void run_serial(const For *op, const std::vector<Range> &ranges) {
        for (int64_t i = 0;; i++) {
            Threads looping;
            for (const Range &range : ranges) {
                if (i < range.extent && range.thread->running) {
                    range.thread->variables.push(op->name, range.at(i));
                    looping.push_back(range.thread);
                }
            }
            if (looping.empty()) {
                return;
            }
            run(op->body, looping);
            for (Thread *thread : looping) {
                thread->variables.pop(op->name);
            }
        }
    }

    void start(Thread &child, const For *op, const Range &range, int64_t i) {
        child.id = ++threads_started_;
        child.variables.set_containing_scope(&range.thread->variables);
        child.memories.set_containing_scope(&range.thread->memories);
        child.variables.push(op->name, range.at(i));
        // Halide may put a private allocation outside the thread loops.
        for (const std::string &name : private_allocations_) {
            child.memories.push(name, std::make_shared<Memory>(*range.thread->memories.get(name)));
        }
    }

    void run_blocks(const For *op, const Range &range) {
        const bool outermost = now_.workgroup == 0;
        if (outermost) {
            now_.first_workgroup = workgroups_started_ + 1;
        }
        for (int64_t i = 0; i < range.extent; i++) {
            const ScopedValue<int> workgroup(now_.workgroup, ++workgroups_started_);
            workgroup_failed_ = false;
            Thread block;
            start(block, op, range, i);
            run(op->body, {&block});
        }
        if (outermost) {
            throw_if_failed();
        }
    }

    void run_threads(const For *op, const std::vector<Range> &ranges) {
        std::deque<Thread> storage;
        Threads threads;
        for (const Range &range : ranges) {
            for (int64_t i = 0; i < range.extent; i++) {
                threads.push_back(&storage.emplace_back());
                start(storage.back(), op, range, i);
            }
        }
        for (int i = 0, count = static_cast<int>(threads.size()); i < count; i++) {
            threads[count - 1 - i]->subgroup = i / machine_.options.subgroup_size;
            threads[count - 1 - i]->place_in_subgroup = i % machine_.options.subgroup_size;
        }
        const ScopedValue<Threads> workgroup(workgroup_, threads);
        run(op->body, threads);
    }

    void run_allocate(const Allocate *op, const Threads &threads) {
        if (const std::optional<MatrixArray> array = MatrixArray::match(op)) {
            matrices_.allocate(*array);
            run(op->body, threads);
            return;
        }
        const Memory::Kind kind = now_.workgroup == 0 ? Memory::Kind::Device
                                  : op->memory_type == MemoryType::GPUShared
                                      ? Memory::Kind::Shared
                                      : Memory::Kind::Private;
        const Threads owners = each(threads, [&](Thread &thread, Evaluator &evaluator) {
            int64_t count = 1;
            for (const Expr &extent : op->extents) {
                count *= std::max<int64_t>(evaluator.evaluate(extent).as_int(), 0);
            }
            const size_t size = (count + op->padding) * op->type.bytes() * op->type.lanes();
            thread.memories.push(op->name,
                                 std::make_shared<Memory>(op->name, size, kind, machine_.options));
        });
        const ScopedValue<std::vector<std::string>> outer(private_allocations_,
                                                          private_allocations_);
        if (kind == Memory::Kind::Private) {
            private_allocations_.push_back(op->name);
        }
        run(op->body, owners);
        for (Thread *thread : owners) {
            thread->memories.pop(op->name);
        }
    }

    void run_evaluate(const Expr &e, const Threads &threads) {
        if (const Call *barrier = Call::as_intrinsic(e, {Call::gpu_thread_barrier})) {
            run_barrier(barrier, threads);
        } else if (as_intrinsic(e, Intrinsic::Return) || as_intrinsic(e, Intrinsic::Exit)) {
            each(threads, [](Thread &thread, Evaluator &) { thread.running = false; });
        } else if (e.as<Call>() && effect_of(e.as<Call>()) == Effect::MatrixAccess) {
            matrices_.run(e.as<Call>(), participants_in(e.as<Call>(), threads), now_);
        } else {
            each(threads, [&](Thread &, Evaluator &evaluator) { evaluator.evaluate(e); });
        }
    }

    void run_barrier(const Call *op, const Threads &threads) {
        int64_t mask = 0;
        const Threads arrived = each(threads, [&](Thread &, Evaluator &evaluator) {
            mask = evaluator.evaluate(op->args[0]).as_int();
        });
        require_whole_workgroup(arrived.size(), "a barrier");
        if (workgroup_failed_) {
            each(workgroup_, [](Thread &thread, Evaluator &) { thread.running = false; });
        }
        now_.time++;
        if (mask & CodeGen_GPU_Dev::MemoryFenceType::Device) {
            now_.device_fence = now_.time;
        }
        if (mask & CodeGen_GPU_Dev::MemoryFenceType::Shared) {
            now_.shared_fence = now_.time;
        }
    }

    void run_atomic(const Atomic *op, Thread &thread) {
        struct StoreFinder : IRVisitor {
            std::set<std::string> buffers;
            int lanes = 1;

            using IRVisitor::visit;
            void visit(const Store *store) override {
                buffers.insert(store->name);
                lanes = std::max(lanes, store->value.type().lanes());
            }
        } stores;
        op->body.accept(&stores);
        const ScopedValue<std::set<std::string>> buffers(thread.atomic_buffers, stores.buffers);
        const ScopedValue<int> lanes(atomic_lanes_, stores.lanes);
        for (atomic_lane_ = 0; atomic_lane_ < stores.lanes; atomic_lane_++) {
            run(op->body, {&thread});
        }
    }

    std::vector<bool> atomic_demand(Type type) const {
        std::vector<bool> demand(type.lanes());
        if (atomic_lane_ < type.lanes()) {
            demand[atomic_lane_] = true;
        }
        return demand;
    }

    void run_let_for_one_lane(const LetStmt *op, Thread &thread) {
        LazyLet let{op->name, op->value, thread.lazy_lets};
        if (op->value.type().lanes() == atomic_lanes_) {
            const std::vector<bool> demand = atomic_demand(op->value.type());
            each({&thread}, [&](Thread &, Evaluator &evaluator) { evaluator.force(let, &demand); });
        }
        const ScopedValue<LazyLet *> binding(thread.lazy_lets, &let);
        run(op->body, {&thread});
    }

    void run_store(const Store *op, Evaluator &evaluator) const {
        if (atomic_lanes_ > 1) {
            const std::vector<bool> demand = atomic_demand(op->value.type());
            evaluator.store(op, &demand);
        } else {
            evaluator.store(op, nullptr);
        }
    }

    Interpreter &machine_;
    MatrixUnit matrices_;
    Thread host_;
    Threads workgroup_;
    std::vector<std::string> private_allocations_;
    bool workgroup_failed_ = false;
    Accessor now_;
    int workgroups_started_ = 0;
    int threads_started_ = 0;
    int atomic_lanes_ = 1;
    int atomic_lane_ = 0;
};

}  // namespace

Interpreter &Interpreter::set(const std::string &name, Value value) {
    variables[name] = std::move(value);
    return *this;
}

Interpreter &Interpreter::set_buffer(const std::string &name, size_t size_in_bytes) {
    buffers[name].assign(size_in_bytes, 0);
    return *this;
}

Value Interpreter::evaluate(const Expr &e) {
    return Executor(*this).evaluate(e);
}

void Interpreter::run(const Stmt &s) {
    Executor(*this).run(s);
}

}  // namespace lanewise::test
