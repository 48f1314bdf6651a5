#pragma once

#include "core/api/flatlens.h"
#include "core/formats/model_file.h"
#include "core/model/array.h"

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
};

TensorInfo describeTensor(const flatlens::Model& model, TensorRef ref);

}  // namespace flatlens::api
