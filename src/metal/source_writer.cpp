#include "metal/source_writer.h"

#include "metal/literals.h"

#include <fmt/format.h>

namespace lanewise::metal {

void SourceWriter::line(const std::string &statement) {
    text_ += fmt::format("{:{}}{}\n", "", 2 * depth_, statement);
}

void SourceWriter::block(const std::string &header, const std::function<void()> &body) {
    line(header + " {");
    const size_t outer_values = in_scope_.size();
    depth_++;
    body();
    depth_--;
    for (; in_scope_.size() > outer_values; in_scope_.pop_back()) {
        values_.erase(in_scope_.back());
    }
    line("}");
}

std::string SourceWriter::effect(Type type, const std::string &expression) {
    std::string name = fresh_name();
    line(fmt::format("{} {} = {};", type_name(type), name, expression));
    return name;
}

std::string SourceWriter::value(Type type, const std::string &expression) {
    std::string &name = values_[expression];
    if (name.empty()) {
        name = effect(type, expression);
        in_scope_.push_back(expression);
    }
    return name;
}

}  // namespace lanewise::metal
