#pragma once

#include <nlohmann/json_fwd.hpp>

#include "core/tools/export/subject.h"

namespace flatlens {

/// The structure without weight data, with a line for each operator and tensor. docs/guide/export.md lists the fields.
std::string structureJson(ExportSubject& subject);

/// The names of its inputs and outputs come once each, with their tensors' references.
nlohmann::ordered_json signatureJson(const Signature& signature);

/// Options, custom options or a node's attributes, on one line: "padding=SAME stride_w=2".
std::string optionsText(const Operator& op);

}  // namespace flatlens
