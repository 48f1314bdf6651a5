#pragma once

#include "core/samples/picture.h"

namespace flatlens {

struct FrontEnd;
struct Language;

struct ValueFileOptions {
  PictureOptions picture;                    ///< its normalisation, when given, replaces the model's
  std::optional<int> sampleRate;             ///< likewise
  bool textIsStored = false;                 ///< numbers in text are a quantized tensor's stored values, not real ones
  bool canAsk = false;                       ///< what is not stated throws a `Question` and not an Error
  std::shared_ptr<const FrontEnd> frontEnd;  ///< for sounds
  std::shared_ptr<const Language> language;  ///< with it, a text file holds sentences and not numbers
};

bool hasRawExtension(const std::string& path);

/// A file as the value of one tensor. Arrays (.npy, or .npz with one), pictures and WAV are told by their content;
/// a name ending in .bin or .raw means the tensor's bytes; all else is text.
ConvertedValue valueFromFile(const std::string& path, const Bytes& content, const Model& model, TensorRef tensor,
                             const ValueFileOptions& options = {});

/// Reads the file too, and puts its path in any message.
ConvertedValue loadValueFile(const std::string& path, const Model& model, TensorRef tensor,
                             const ValueFileOptions& options = {});

/// The paths of the files in a folder and those below it, sorted, without hidden ones.
std::vector<std::string> filesIn(const std::string& folder);

}  // namespace flatlens
