#pragma once

#include <span>

#include "core/model/model.h"

namespace flatlens {

/// All that reading and writing need to know to tell TFLite from Circle.
struct Dialect {
  Format format;
  const char* identifier;
  int schemaVersion;
  const TableType& model;
  const TableType& subgraph;
  const TableType& tensor;
  const TableType& quantization;
};

std::span<const Dialect> dialects();
const Dialect& dialectOf(Format format);

/// The operator number that an OperatorCode table means, from its old and its new field.
int32_t builtinCodeOf(const Record& code, Format format);

}  // namespace flatlens
