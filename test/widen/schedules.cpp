#include "widen/schedules.h"

namespace lanewise::test {
namespace {

using namespace Halide::ConciseCasts;
namespace Edge = BoundaryConditions;

struct ScheduleList {
    Var x{"x"}, y{"y"}, c{"c"}, xi{"xi"}, yi{"yi"}, lane{"lane"};
    std::vector<PlainSchedule> all;

    using Algorithm = std::function<Expr(const ImageParam &)>;

    /// `f(x, y) = algorithm`, in tiles of 16 x 4. With `lanes`, a thread has that many.
    void add(const std::string &name, Type type, int width, const Algorithm &algorithm,
             TailStrategy tail = TailStrategy::Auto, int lanes = 1, ForType kind = {}) {
        all.push_back({name, type, width, [=, x = x, y = y](const ImageParam &in, bool on_gpu) {
                           Func f("f");
                           Var xi, yi, lane;
                           f(x, y) = algorithm(in);
                           if (on_gpu && lanes > 1) {
                               f.split(x, x, lane, lanes, tail);
                               kind == ForType::Unrolled ? f.unroll(lane) : f.vectorize(lane);
                           }
                           return on_gpu ? f.gpu_tile(x, y, xi, yi, 16, 4, tail) : f;
                       }});
    }

    Expr stencil(const Func &image) const {
        return image(x - 1, y) * 3 + image(x + 2, y - 1) - image(x, y + 1);
    }
};

// The algorithms run later, and use its Vars.
ScheduleList &schedule_list() {
    static ScheduleList list;
    return list;
}

void add_single_stages(ScheduleList &s) {
    const Var &x = s.x, &y = s.y;
    const auto clamped = [&](const ImageParam &in) { return s.stencil(Edge::repeat_edge(in)); };
    s.add("ShiftInwards", UInt(8), 16, clamped, TailStrategy::ShiftInwards);
    s.add("GuardWithIf", UInt(16), 8, clamped, TailStrategy::GuardWithIf);
    s.add("Predicate", Float(32), 4, clamped, TailStrategy::Predicate);
    s.add("PredicateStores", UInt(8), 16, clamped, TailStrategy::PredicateStores);
    s.add("TwoLanes", UInt(8), 8, clamped, TailStrategy::GuardWithIf, 2);
    s.add("FourLanes", UInt(8), 4, clamped, TailStrategy::ShiftInwards, 4);
    s.add("Unrolled", UInt(16), 8, clamped, TailStrategy::ShiftInwards, 2, ForType::Unrolled);

    const Region narrow{{3, 150}, {1, 7}};
    s.add("ConstantExterior", UInt(8), 16, [&, narrow](const ImageParam &in) {
        return s.stencil(Edge::constant_exterior(Func(in), u8(7), narrow));
    });
    s.add("MirrorImage", UInt(8), 16,
          [&](const ImageParam &in) { return s.stencil(Edge::mirror_image(in)); });
    s.add("RepeatImage", UInt(16), 8,
          [&](const ImageParam &in) { return s.stencil(Edge::repeat_image(in)); });
    s.add("Downsample", UInt(8), 16, [&](const ImageParam &in) {
        return u8((u16(in(2 * x, 2 * y)) + in(2 * x + 1, 2 * y + 1)) / 2);
    });
    s.add("Upsample", UInt(8), 16, [&](const ImageParam &in) {
        const Func e = Edge::repeat_edge(in);
        return u8((u16(e(x / 2, y / 2)) * 3 + e(x / 2 - 1 + 2 * (x % 2), y / 2)) / 4);
    });
    s.add("UpsampleByThree", UInt(8), 16, [&](const ImageParam &in) { return in(x / 3, y); });
    s.add("Flip", UInt(8), 16, [&](const ImageParam &in) { return in(in.width() - 1 - x, y); });
    s.add("InterleavedInput", UInt(8), 16, [&](const ImageParam &in) {
        return u8((u16(in(3 * x, y)) * 77 + u16(in(3 * x + 1, y)) * 150 + in(3 * x + 2, y)) >> 8);
    });
    s.add("LookUp", UInt(8), 16, [&](const ImageParam &in) { return in(in(x, y) % 16, 0); });
    s.add("Bayer", UInt(16), 8, [&](const ImageParam &in) {
        return select((x + y) % 2 == 0, in(x, y), in(x + 1, y) / 2);
    });
    s.add("Window", Float(32), 4, [&](const ImageParam &in) {
        const RDom r(-2, 5, -1, 3);
        return sum(Edge::repeat_edge(in)(x + r.x, y + r.y));
    });
    s.add("ColumnSum", UInt(8), 16, [&](const ImageParam &in) {
        const RDom r(0, in.height());
        return maximum(in(x, r) + u8(y));
    });
    s.add("PredicatedWindow", Int(32), 4, [&](const ImageParam &in) {
        RDom r(0, 3);
        r.where(in(x, y + r) > 0);
        return sum(in(x, y + r) / 8);
    });
}

void add_pipelines(ScheduleList &s) {
    const Var &x = s.x, &y = s.y, &c = s.c, &xi = s.xi, &yi = s.yi;
    const auto tile = [&](Func f, bool on_gpu) {
        return on_gpu ? f.gpu_tile(x, y, xi, yi, 16, 4) : f;
    };
    s.all.push_back({"Tuple", UInt(8), 4, [&, tile](const ImageParam &in, bool on_gpu) {
                         Func f("f");
                         f(x, y) = {in(x, y) / 3, f32(in(x + 1, y))};
                         return tile(f, on_gpu);
                     }});
    s.all.push_back({"Update", Int(32), 4, [&, tile](const ImageParam &in, bool on_gpu) {
                         Func f("f");
                         const RDom r(0, in.height() / 3);
                         f(x, y) = in(x, y) / 64;
                         f(x, y) += in(x, y + r) / 64;
                         if (on_gpu) {
                             f.update().gpu_tile(x, y, xi, yi, 16, 4, TailStrategy::GuardWithIf);
                         }
                         return tile(f, on_gpu);
                     }});
    s.all.push_back({"RoundUp", UInt(16), 8, [&, tile](const ImageParam &in, bool on_gpu) {
                         Func g("g"), f("f");
                         g(x, y) = s.stencil(Edge::repeat_edge(in));
                         g(x, y) *= u16(3);
                         f(x, y) = g(x, y) + g(x + 1, y);
                         if (on_gpu) {
                             g.compute_root().gpu_tile(x, y, xi, yi, 12, 3, TailStrategy::RoundUp);
                             g.update().gpu_tile(x, y, xi, yi, 12, 3, TailStrategy::RoundUp);
                         }
                         return tile(f, on_gpu);
                     }});
    for (const bool interleaves : {false, true}) {
        s.all.push_back({interleaves ? "InterleavedChannels" : "PlanarChannels", UInt(8), 16,
                         [&, tile, interleaves](const ImageParam &in, bool on_gpu) {
                             Func g("g"), f("f");
                             g(x, y, c) = in(x, y + c) + u8(c);
                             f(x, y) = g(x, y, 0) - g(x, y, 1) + g(x, y, 2) / 2;
                             if (on_gpu) {
                                 g.compute_root().bound(c, 0, 3).reorder(c, x, y).unroll(c);
                                 interleaves ? g.reorder_storage(c, x, y) : g;
                             }
                             tile(g, on_gpu);
                             return tile(f, on_gpu);
                         }});
    }
    for (const int halo : {0, 2}) {
        s.all.push_back({halo == 0 ? "SharedRows" : "SharedColumns", UInt(8), 8,
                         [&, tile, halo](const ImageParam &in, bool on_gpu) {
                             Func g("g"), f("f");
                             g(x, y) = u16(s.stencil(Edge::repeat_edge(in)));
                             f(x, y) = u8((g(x, y) + g(x + halo, y + 2 - halo)) / 2);
                             if (on_gpu) {
                                 g.compute_at(f, x).gpu_threads(x, y);
                             }
                             return tile(f, on_gpu);
                         }});
    }
    // The first has room for its copies, and the second doesn't.
    for (const int rows : {3, 120}) {
        s.all.push_back({rows == 3 ? "SharedOfRunTimeSize" : "SharedOfLargeRunTimeSize", Int(32), 4,
                         [&, tile, rows](const ImageParam &in, bool on_gpu) {
                             Param<int> reach("reach");
                             reach.set(rows);
                             const Func clamped = Edge::repeat_edge(in);
                             Func g("g"), f("f");
                             g(x, y) = clamped(x, y) / 4;
                             f(x, y) = g(x, y) + g(x, y + clamp(reach, 0, 200));
                             if (on_gpu) {
                                 g.compute_at(f, x).split(y, y, yi, 4).gpu_threads(x, yi);
                             }
                             return tile(f, on_gpu);
                         }});
    }
    s.all.push_back({"PrivateStage", UInt(16), 8, [&, tile](const ImageParam &in, bool on_gpu) {
                         Func g("g"), f("f");
                         g(x, y) = in(x, y) * in(x + 1, y);
                         f(x, y) = g(x, y) ^ g(x, y + 1);
                         if (on_gpu) {
                             g.compute_at(f, xi);
                         }
                         return tile(f, on_gpu);
                     }});
}

}  // namespace

std::vector<PlainSchedule> plain_schedules() {
    ScheduleList &list = schedule_list();
    if (list.all.empty()) {
        add_single_stages(list);
        add_pipelines(list);
    }
    return list.all;
}

}  // namespace lanewise::test
