#include "control/random_kernel.h"

#include "interpreter/kernel_builder.h"

#include <lanewise/passes.h>

#include <random>

namespace lanewise::test {
namespace {

constexpr int blocks = 2;
constexpr int table_size = 8;

class KernelMaker {
public:
    KernelMaker(uint64_t seed, DeviceAPI api)
        : random_(seed), api_(api), width_(1 + below(4)), height_(1 + below(2)),
          threads_(width_ * height_), rarity_(4 << below(5)) {}

    RandomKernel make() {
        variables_ = {int_var("p"), int_var("q"), block_id(), int_var("hoisted")};
        const Stmt start =
            Block::make({store("shared", thread(), 0), store("shared", thread() + threads_, 0),
                         store("private", 0, 0)});
        Stmt s = Block::make(start, block(3));
        s = Allocate::make("private", Int(32), MemoryType::Register, {1}, const_true(), s);
        s = gpu_loop(gpu_thread_name(0), width_, ForType::GPUThread, s);
        s = gpu_loop(gpu_thread_name(1), height_, ForType::GPUThread, s);
        s = Allocate::make("shared", Int(32), MemoryType::GPUShared, {int_var("size")},
                           const_true(), Block::make(s, Free::make("shared")));
        s = LetStmt::make("size", 2 * threads_, s);
        s = LetStmt::make("hoisted", block_id() + int_var("p"), s);
        if (one_in(4)) {
            const Expr condition = (block_id() + int_var("q")) % rarity_ != 0;
            s = one_in(2) ? IfThenElse::make(condition, s)
                          : Block::make(AssertStmt::make(condition, error({block_id()})), s);
        }

        RandomKernel result;
        result.kernel = gpu_loop(block_id().as<Variable>()->name, blocks, ForType::GPUBlock, s);
        std::vector<int> table(table_size);
        for (int &entry : table) {
            entry = below(100);
        }
        const size_t bytes = sizeof(int) * blocks * threads_;
        result.inputs.set("p", below(100)).set("q", below(100)).set_buffer("table", table);
        result.inputs.set_buffer("out", bytes).set_buffer("steps", bytes).set_buffer("total", 4);
        return result;
    }

private:
    /// The accesses to "shared" that may have happened since the last barrier.
    enum Access { Read = 1, Write = 2 };

    int below(int n) { return static_cast<int>(random_() % n); }
    bool one_in(int n) { return below(n) == 0; }

    Stmt gpu_loop(const std::string &name, int extent, ForType type, const Stmt &body) const {
        return For::make(name, 0, extent, type, Partition::Never, api_, body);
    }

    Expr thread() const { return thread_id() + int_var(gpu_thread_name(1)) * width_; }
    Expr global_thread() const { return block_id() * threads_ + thread(); }
    Expr neighbour() { return (thread() + below(threads_)) % threads_; }

    // Operands are drawn in statements of their own, since C++ doesn't order arguments.
    Expr value(int depth = 2) {
        const int choice = below(depth > 0 ? 14 : 6);
        if (choice < 6) {
            return choice == 0   ? thread()
                   : choice == 1 ? Expr(below(9))
                                 : variables_[below(static_cast<int>(variables_.size()))];
        }
        const Expr a = value(depth - 1);
        const Expr b = value(depth - 1);
        switch (choice) {
        case 6:
            return load("table", a % table_size);
        case 7:
            return one_in(2) ? load("private", 0) : load("out", global_thread());
        case 8:
            return one_in(2) ? checked(a) : checked_vector(a, b);
        case 9:
            return lazy(a % 2 == 0, b, value(depth - 1));
        case 10:
            return Let::make("inner", a, int_var("inner") * 3 + b);
        default:
            return a + b;
        }
    }

    static Expr lazy(const Expr &condition, const Expr &a, const Expr &b) {
        return Call::make(a.type(), Call::if_then_else, {condition, a, b}, Call::PureIntrinsic);
    }

    Expr usually_true(const Expr &e) { return (e + below(100)) % rarity_ != 0; }

    Expr error(std::vector<Expr> values) {
        const int lanes = values[0].type().lanes();
        values.emplace_back(++checks_);
        return Call::make(Int(32, lanes), "halide_error_test", values, Call::Extern);
    }

    Expr require(const Expr &condition, const Expr &e) {
        const Expr message = error({cast(Int(32, e.type().lanes()), condition), global_thread()});
        return Call::make(e.type(), Call::require, {condition, e, message}, Call::PureIntrinsic);
    }

    /// The condition is bound, so that the message doesn't repeat the checks inside it.
    Expr checked(const Expr &e) {
        const Expr bound = Variable::make(e.type(), "checked");
        return Let::make("checked", e, require(usually_true(bound), bound));
    }

    Expr checked_vector(const Expr &a, const Expr &b) {
        const Expr lanes = Ramp::make(int_var("base"), 1, 3);
        Expr e = require(usually_true(lanes), lanes);
        if (one_in(2)) {
            e = lazy(lanes % 2 == 0, Shuffle::make({e}, {2, 0, 0}), lanes);
        }
        return Let::make("base", a + b, VectorReduce::make(VectorReduce::Add, e, 1));
    }

    Stmt work(const Expr &e) const {
        const Expr me = global_thread();
        return Block::make(store("out", me, load("out", me) * 31 + e),
                           store("steps", me, load("steps", me) + 1));
    }

    Stmt sync() {
        accesses_ = 0;
        return barrier();
    }

    /// What has to come before an access to "shared".
    Stmt prepare(Access access) {
        Stmt s = accesses_ & ~access ? sync() : Evaluate::make(0);
        accesses_ |= access;
        accesses_within_ |= access;
        return s;
    }

    Stmt block(int depth) {
        std::vector<Stmt> statements;
        for (int n = 1 + below(3); n > 0; n--) {
            statements.push_back(depth > 0 && !one_in(3) ? compound(depth - 1) : simple());
        }
        return Block::make(statements);
    }

    Stmt scope(const std::string &name, int depth) {
        variables_.push_back(int_var(name));
        Stmt body = block(depth);
        variables_.pop_back();
        return body;
    }

    Stmt simple() {
        const Expr e = value();
        switch (below(11)) {
        case 0:
        case 1:
            return sync();
        case 2:
            return Block::make(prepare(Write), store("shared", thread(), e));
        case 3: {
            const Stmt before = prepare(Read);
            return Block::make(before, work(load("shared", neighbour())));
        }
        case 4: {
            const Expr condition = usually_true(e);
            return AssertStmt::make(condition, error({global_thread()}));
        }
        case 5:
            return IfThenElse::make(e % 3 == 0, exit_thread());
        case 6:
            return hand_over_index(e);
        case 7:
            return store("private", 0, e);
        case 8:
            return Atomic::make("total", "", store("total", 0, load("total", 0) + e));
        default:
            return work(e);
        }
    }

    /// A thread that fails leaves its neighbour an index that is far out of bounds.
    Stmt hand_over_index(const Expr &e) {
        const Expr slot = thread() + threads_;
        return Block::make({prepare(Write), store("shared", slot, 1000),
                            store("shared", slot, checked(e) % table_size), prepare(Read),
                            work(load("table", load("shared", neighbour() + threads_)))});
    }

    /// Its barriers may protect nothing after it, since all who enter may stop before them.
    Stmt compound(int depth) {
        const int outer = std::exchange(accesses_within_, 0);
        Stmt s = choose_compound(depth);
        accesses_ |= accesses_within_;
        accesses_within_ |= outer;
        return s;
    }

    Stmt choose_compound(int depth) {
        const std::string name = "v" + std::to_string(++names_);
        const Expr e = value();
        const int before = accesses_;
        switch (below(7)) {
        case 0:
        case 1: {
            const Stmt then_case = block(depth);
            const int after_then = accesses_ |= before;
            const Stmt else_case = one_in(2) ? block(depth) : Stmt();
            accesses_ |= after_then;
            return IfThenElse::make(e % 3 != 0, then_case, else_case);
        }
        case 2:
        case 3: {
            const Expr min = one_in(4) ? value(1) % 5 : 0;
            const Expr extent = one_in(3) ? 2 : e % 5 - 1;
            accesses_ = Read | Write;
            const Stmt body = scope(name, depth);
            accesses_ |= before;
            return For::make(name, min, extent, ForType::Serial, Partition::Never, DeviceAPI::None,
                             body);
        }
        case 4:
            return LetStmt::make(name, e, scope(name, depth));
        case 5:
            return shared_let(name, depth);
        default:
            return guarded_load(name, e, depth);
        }
    }

    Stmt shared_let(const std::string &name, int depth) {
        const Stmt before = prepare(Read);
        const Expr index = one_in(2) ? neighbour() : 0;
        const Stmt after = one_in(2) ? sync() : Evaluate::make(0);
        return Block::make(before, LetStmt::make(name, load("shared", index),
                                                 Block::make(after, scope(name, depth))));
    }

    /// The load is out of bounds without its guard, and its value may go on to steer barriers.
    Stmt guarded_load(const std::string &name, const Expr &e, int depth) {
        const Expr index = int_var(name + ".index");
        const Expr in_range = one_in(2) ? index < table_size : index < table_size || thread() < 0;
        const int before = accesses_;
        Stmt s = LetStmt::make(name, load("table", index), scope(name, depth));
        accesses_ |= before;
        switch (below(3)) {
        case 0:
            s = IfThenElse::make(in_range, s);
            break;
        case 1:
            s = Block::make(IfThenElse::make(!in_range, exit_thread()), s);
            break;
        default:
            s = Block::make(AssertStmt::make(in_range, error({index})), s);
        }
        return LetStmt::make(name + ".index", e % (table_size + 1), s);
    }

    std::mt19937_64 random_;
    DeviceAPI api_;
    int width_, height_, threads_;
    int rarity_;
    std::vector<Expr> variables_;
    int accesses_ = Write;
    int accesses_within_ = 0;
    int checks_ = 0;
    int names_ = 0;
};

}  // namespace

RandomKernel make_random_kernel(uint64_t seed, DeviceAPI api) {
    return KernelMaker(seed, api).make();
}

}  // namespace lanewise::test
