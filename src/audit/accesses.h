#pragma once

#include "audit/constants.h"
#include "audit/slots.h"

namespace lanewise::auditing {

/// Lowers pointers, loads and stores. Function and private variables become slots, built-in inputs
/// become their values, and other memory is left as loads and stores of a Place.
class Accesses {
public:
    /// Private variables start in an entry point, and are a Reference in any other function.
    Accesses(ValueBuilder &builder, Slots &slots, const Constants &constants, bool is_entry_point)
        : builder_(builder), module_(builder.module), slots_(slots), constants_(constants),
          is_entry_point_(is_entry_point) {}

    /// Whether values of this type are pointers to slots.
    static bool points_to_slots(const Type &type);

    NodeId add_input();
    void declare_parameter(Id parameter, uint32_t position);

    /// Follows the current instruction, and returns a value that stands for the address.
    NodeId access_chain();
    void copy_pointer(Id result, Id source);

    Leaves load(Id id);

    /// Leaves that are `none` stay as they are.
    void store(Id id, const Leaves &value);

    /// For an instruction that writes in some way that is not followed.
    void clobber(Id id);

    /// For a write through a pointer that may be one of `pointers`, or to any shared memory or
    /// buffer.
    void clobber_any(const std::vector<Id> &pointers);

    Leaves read_image();
    void write_image();

    /// Completes the function's references, and returns the values of their written leaves.
    Leaves read_written_references();

private:
    /// One of the parts of a variable that a pointer may be to.
    struct Choice {
        uint32_t first_leaf = 0;
        NodeId condition = none;
    };

    struct Pointer {
        Place place;
        const Type *type = nullptr;
        bool is_in_block = false;  // of uniforms or push constants
        bool is_in_struct = false;
        bool is_in_collapsed = false;
        std::vector<Choice> choices;  // empty unless the variable is taken apart

        /// If it is to a component of a vector:
        NodeId component = none;
        uint32_t vector_size = 0;
        std::vector<Choice> vector_choices;
    };

    const Pointer &pointer_of(Id id);
    Pointer root_pointer(Id id);
    void step(Pointer &pointer, Id index);
    void note_decorations(Place &place, Id target, uint32_t member) const;

    uint32_t first_slot(Id variable, uint32_t parameter = none);
    NodeId built_in(Id variable, uint32_t component);
    Leaves read_choices(const Pointer &pointer, const std::vector<Choice> &choices, uint32_t count);
    void note_component(const Pointer &pointer);
    NodeId add_access(Kind kind, const Place &place, std::vector<NodeId> operands = {});
    Place place_of_image(Id image);

    ValueBuilder &builder_;
    const Module &module_;
    Slots &slots_;
    const Constants &constants_;
    bool is_entry_point_;

    uint32_t inputs_ = 0;
    std::unordered_map<Id, Pointer> pointers_;
    std::unordered_map<Id, uint32_t> first_slots_;
};

}  // namespace lanewise::auditing
