#pragma once

#include "core/api/flatlens.h"
#include "core/formats/model_file.h"
#include "core/runtime/program.h"
#include "core/samples/value_file.h"
#include "core/tools/diff/comparison.h"

// What the installed header's classes hold.
namespace flatlens::api {

struct Value::Data {
  Array array;
  ModelPtr model;  ///< null for a value that the caller made
  TensorRef tensor;
};

struct Model::Data {
  ModelPtr model;
  ModelFile origin;
  std::string path;
  Report editReport;
  /// What the model's interpreters share, for as long as there is one.
  mutable std::map<const Target*, std::weak_ptr<const Program>> programs;
};

/// For the library's free functions.
struct Access {
  /// Converted if need be, with the models that it calls.
  static ModelPtr runnable(const Model& model);
  /// Named by its file.
  static ComparedModel compared(const Model& model);
  static const ModelFile& origin(const Model& model) { return model.data_->origin; }
};

ValueFileOptions valueOptions(const InputFormat& format);

TensorInfo describeTensor(const flatlens::Model& model, TensorRef ref);

}  // namespace flatlens::api
