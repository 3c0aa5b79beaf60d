#include "interpreter/kernel_builder.h"
#include "ir/forms.h"
#include "ir/statements.h"
#include "optimize/remove_needless_barriers.h"

#include <gmock/gmock.h>

namespace lanewise::test {
namespace {

using testing::ElementsAre;

class NeedlessBarriers : public testing::Test {
protected:
    /// Checks that no race comes in, and tells which barriers stay. "#" stands for one.
    static std::string outline(const std::vector<Stmt> &body,
                               const std::set<std::string> &pure = {}) {
        const Stmt before = make_kernel(1, 4, 16, body),
                   after = remove_needless_barriers(before, pure);
        const auto run = [](const Stmt &kernel) {
            Interpreter machine({true, false});
            machine.set("n", 2).set_buffer("out", 64).run(kernel);
            return machine.buffer<int>("out");
        };
        EXPECT_EQ(run(after), run(before));
        std::string text;
        for_each_statement(after, [&](const Stmt &s) {
            text += is_barrier(s)                  ? "#"
                    : !s.as<Store>()               ? ""
                    : s.as<Store>()->name == "out" ? "r"
                                                   : "w";
        });
        return text;
    }

    Stmt write(int offset) const { return store("shared", t + offset, t + offset); }
    Stmt read(int offset) const {
        return store("out", t + 4 * (offset / 4), load("shared", 3 - t + offset));
    }

    Expr t = thread_id();
    Stmt sync = barrier(Barrier::Shared | Barrier::Device);
};

TEST_F(NeedlessBarriers, OnlyThoseBetweenOverlappingAccessesStay) {
    EXPECT_EQ(outline({write(0), sync, write(4), sync, read(4), sync, read(0), sync}), "ww#rr");
    EXPECT_EQ(outline({write(0), sync, read(0), sync, write(4), sync, write(0)}), "w#rw#w");
    EXPECT_EQ(outline({write(0), sync, sync, read(0)}), "w#r");
}

TEST_F(NeedlessBarriers, ALoopComesBackToItsStart) {
    EXPECT_EQ(outline({serial_loop("i", 2, Block::make({write(0), sync, read(0), sync}))}), "w#r#");
}

TEST_F(NeedlessBarriers, OneThatMayBeSkippedProtectsNothing) {
    EXPECT_EQ(outline({write(0), sync, IfThenElse::make(int_var("n") > 5, sync), read(0)}), "w#r");
    EXPECT_EQ(outline({write(0), IfThenElse::make(int_var("n") > 5, sync), sync, read(0)}), "w#r");
}

TEST_F(NeedlessBarriers, OneThatIsNeededStaysOutsideALoop) {
    const Stmt inner = Block::make({read(4), sync, store("out", t + 8, load("shared", 3 - t))});
    EXPECT_EQ(outline({write(4), sync, write(0), sync, serial_loop("i", 1, inner)}).substr(0, 4),
              "ww#r");
}

TEST_F(NeedlessBarriers, ThePiecesOfAPureFuncMayOverlap) {
    const std::vector<Stmt> body{
        ProducerConsumer::make_produce("g", Block::make({write(0), sync, write(2)})), sync,
        read(2)};
    EXPECT_EQ(outline(body), "w#w#r");
    EXPECT_EQ(outline(body, {"g"}), "ww#r");
}

TEST_F(NeedlessBarriers, ADeviceFenceStaysOnlyWhereABufferIsPassedOn) {
    const Stmt kernel = make_kernel(
        1, 4, 16, {write(0), sync, read(0), sync, store("out", t + 4, load("out", 3 - t))});
    std::vector<int> fences;
    for_each_statement(remove_needless_barriers(kernel, {}), [&](const Stmt &s) {
        if (const std::optional<Barrier> barrier = Barrier::match(s)) {
            fences.push_back(barrier->fences & Barrier::Device);
        }
    });
    EXPECT_THAT(fences, ElementsAre(0, Barrier::Device));
}

}  // namespace
}  // namespace lanewise::test
