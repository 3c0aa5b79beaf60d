// Local sizes and specialization constants, as users write them.
#pragma once

#include "cli/commands.h"
#include "lanewise/audit.h"

namespace lanewise::cli {

/// What --local-size and --spec give.
AuditOptions parse_options(const HostArguments &arguments);

/// `key` is an id or a name. Returns false if it is neither, or if it already has another value.
bool add_constant(AuditOptions &options, const std::string &key, const SpecValue &value);

/// `options`, with what `over` gives in place of its own.
AuditOptions overlay(AuditOptions options, const AuditOptions &over);

/// Throws if --spec gave a name that is in none of the modules, each of which has these `remarks`.
void require_names_used(const AuditOptions &flags,
                        const std::vector<std::vector<std::string>> &remarks);

}  // namespace lanewise::cli
