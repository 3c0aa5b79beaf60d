#include "printers/report_failures.h"

#include "control/control_statements.h"
#include "ir/kernel_memory.h"
#include "ir/nodes.h"

namespace lanewise {

Stmt report_failures(const Stmt &launch, DeviceAPI api, const CheckTable &checks) {
    const int words = checks.status_words();
    if (words == 0) {
        return launch;
    }
    // Halide's offloader finds a kernel's buffer by this name.
    const std::string name = std::string(status_buffer) + ".buffer";
    const Expr buffer = Variable::make(type_of<halide_buffer_t *>(), name);

    BufferBuilder builder;
    builder.host = Variable::make(Handle(), status_buffer);
    builder.type = UInt(32);
    builder.dimensions = 1;
    builder.extents = {words};
    builder.strides = {1};
    builder.host_dirty = const_true();

    const std::string word = std::string(status_buffer) + ".word";
    const Stmt clear = make_loop(
        word, words, make_store(status_buffer, make_zero(UInt(32)), Variable::make(Int(32), word)));
    const Stmt round_trip = Block::make({
        Evaluate::make(Call::make(Handle(), Call::register_destructor,
                                  {Expr("halide_device_free_as_destructor"), buffer},
                                  Call::Intrinsic)),
        call_extern_and_assert("halide_copy_to_device", {buffer, make_device_interface_call(api)}),
        launch,
        Evaluate::make(Call::make(Int(32), Call::buffer_set_device_dirty, {buffer, const_true()},
                                  Call::Extern)),
        call_extern_and_assert("halide_copy_to_host", {buffer}),
        call_extern_and_assert("halide_device_free", {buffer}),
    });
    const Stmt body = Block::make({clear, LetStmt::make(name, builder.build(), round_trip),
                                   checks.report(), Free::make(status_buffer)});
    return with_status_words(words, body);
}

}  // namespace lanewise
