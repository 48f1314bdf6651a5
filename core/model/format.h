#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/bytes.h"
#include "core/model/id.h"

// What a model's format and dialect can do. Tools and views ask these, and never which one it is.
namespace flatlens {

struct Model;
struct Tensor;

/// What a graph is like, whichever file it came from. The defaults are those of TFLite.
struct Dialect {
  bool canBeEdited = true;
  bool canBeChecked = true;
  bool runs = true;               ///< otherwise what it is converted to does
  bool hasTargets = true;         ///< core/targets can tell what its runtimes need
  bool declaresShapes = true;     ///< of every tensor; otherwise an empty shape is unknown, unless `hasRank`
  bool declaresEnds = true;       ///< otherwise the reader suggests the inputs and outputs
  bool isOrdered = true;          ///< operators run in the file's order, and not by their data flow alone
  bool hasSourceNodes = false;    ///< inputs and constants are operators too, with names of their own
  bool hasLibrary = false;        ///< further subgraphs are functions, of which any may be unused
  bool hasTrainedLayout = false;  ///< weights have their axes as in training, and a converter transposes them
  bool hasOwnRuntime = false;     ///< which no target stands for, and which has kernels that flatlens lacks
  bool hasChannelsFirst = false;  ///< pictures may be NCHW where TFLite has NHWC
  std::string_view customOptionsTitle = "Custom options";
};

/// A file beside the model, with the model's stem or the usual name, that holds weights by key.
struct DataFile {
  std::string_view extension, usualName;
  Model (*read)(const Bytes& model, const Bytes& data);
  std::string (*keyOf)(const Tensor&);  ///< empty for a tensor that has none
};

/// Where a file puts the tensors of its main subgraph, and of those that it calls.
struct StatedPlan {
  int64_t bytes = 0;
  std::vector<std::pair<TensorRef, int64_t>> offsets;
};

/// One entry of the registry in core/formats.
struct Format {
  std::string_view name;   ///< in reports and JSON: "tflite"
  std::string_view title;  ///< "TFLite"
  std::string_view noun;   ///< "TFLite model"
  /// With their dots. A new file gets the first, and a search of folders passes over the rare ones.
  std::vector<std::string_view> extensions, rareExtensions;
  /// Bytes 4 to 7 of its files. Without one, `read` is tried on what no other format claims.
  const char* identifier = nullptr;
  /// Gives nothing for bytes that do not begin like its files, and fails for one that is damaged or past a limit.
  std::optional<Model> (*read)(const Bytes&) = nullptr;
  /// The file as consecutive pieces. Null where only the bytes that were read can be saved.
  std::vector<Bytes> (*write)(const Model&) = nullptr;
  const Dialect& dialect;
  bool isForLiteRt = false;
  int32_t lowestBuiltin = 0;  ///< of the operator codes that it has
  /// In place of `write`, where only the values of constants can change. Fails for any other change.
  std::vector<Bytes> (*patch)(const Model&) = nullptr;
  const DataFile* dataFile = nullptr;
  StatedPlan (*statedPlan)(const Model&) = nullptr;

  bool takesNewValues() const { return dialect.canBeEdited || patch; }

  /// What a model can be converted to. Their folder defines them.
  static const Format* const TfLite;
  static const Format* const Circle;
};

}  // namespace flatlens
