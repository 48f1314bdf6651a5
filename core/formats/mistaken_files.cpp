#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/container.h"

namespace flatlens {
namespace {

constexpr auto kerasAdvice = "convert it to TFLite with tf.lite.TFLiteConverter.from_keras_model";
constexpr auto eonAdvice =
    "it is from Edge Impulse, whose EON Compiler turns a model into code and keeps no model file; download the "
    ".tflite file from the project's dashboard, or deploy again with TensorFlow Lite in place of EON";

/// Its IR version is field 1, and another of ModelProto's fields follows. A SavedModel has version 1 there.
bool startsLikeOnnx(std::string_view head) {
  return head.size() > 8 && head[0] == '\x08' && head[1] >= 3 && head[1] < 32 &&
         std::string_view("\x12\x1a\x22\x28\x32\x3a").find(head[2]) != std::string_view::npos;
}

void refuseMistakenBytes(const Bytes& bytes) {
  constexpr size_t longestPreamble = 16 << 10;
  const std::string_view head = bytes.text().substr(0, longestPreamble);
  require(!head.starts_with("\x1f\x8b"), "it is compressed with gzip; unpack it first, with gunzip or `tar xf`");
  require(!head.starts_with("\x89HDF"), "it is an HDF5 file, as Keras saves them; {}", kerasAdvice);
  require(!startsLikeOnnx(head), "it is an ONNX model; convert it to TFLite first, with onnx2tf for example");
  const std::string text = lowerCase(trimmed(decodeText(bytes.slice(0, head.size()))));
  const auto has = [&](std::string_view part) { return text.find(part) != std::string::npos; };
  require(
      !text.starts_with("version https://git-lfs"),
      "it is a Git LFS pointer, not the file itself; run `git lfs pull` in its repository, or download the raw file");
  require(!text.starts_with('<') || !(has("<!doctype html") || has("<html")),
          "it is a saved web page; download the model again by the page's \"raw\" or \"download\" link");
  require(!(text.starts_with('/') || text.starts_with('#')) || !has("edge-impulse-sdk/"), "{}", eonAdvice);
}

}  // namespace

void refuseMistakenFile(const Container& container) {
  if (!container.hasMembers()) refuseMistakenBytes(container.bytes);
  for (const Member& member : container.members) {
    require(!member.name.ends_with("model.weights.h5"), "it is a .keras archive; {}", kerasAdvice);
    require(!member.name.ends_with("_compiled.cpp"), "{}", eonAdvice);
    if (hasModelName(member.name)) within(printable(member.name), [&] { refuseMistakenBytes(member.read()); });
  }
}

}  // namespace flatlens
