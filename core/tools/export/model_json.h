#pragma once

#include "core/tools/export/subject.h"

namespace flatlens {

/// The structure without weight data, with a line for each operator and tensor. docs/guide/export.md lists the fields.
std::string structureJson(ExportSubject& subject);

/// The names of a signature's inputs or outputs, each once, with their tensors' references.
std::vector<std::pair<std::string, std::string>> namedReferences(SubgraphId subgraph,
                                                                 const std::vector<SignatureEntry>& entries);

/// Options, custom options or a node's attributes, on one line: "padding=SAME stride_w=2".
std::string optionsText(const Operator& op);

}  // namespace flatlens
