#pragma once

#include "core/model/model.h"

// TFLite and Circle, which share one reader and one writer.
namespace flatlens {

/// The tables in which the two differ.
struct ModelSchema {
  ModelSchema(const Format& format, int schemaVersion);

  int version;
  const TableType& model;
  const TableType& subgraph;
  const TableType& tensor;
  const TableType& quantization;
};

/// Fails for any other format.
const ModelSchema& schemaOf(const Format* format);

/// The operator number that an OperatorCode table means, from its old and its new field.
int32_t builtinCodeOf(const Record& code, const Format* format);

std::optional<Model> readModel(const Bytes& file);

/// The file as consecutive pieces: the flatbuffer, then what follows it. Entities are numbered in the order of
/// their ids, operators in the order of execution.
std::vector<Bytes> writeModel(const Model& model);

}  // namespace flatlens
