#include "core/formats/model_file.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/formats/graphdef/graph_reader.h"
#include "core/formats/model_reader.h"
#include "core/formats/model_writer.h"

namespace flatlens {
namespace {

void refuseToLoseContent(const Model& model) {
  constexpr size_t mostListed = 5;
  const std::span<const std::string> places = model.unknownContent;
  if (places.empty()) return;
  const std::string more = places.size() > mostListed ? fmt::format("; and {} more", places.size() - mostListed) : "";
  fail("the file has content that is newer than flatlens, and saving would lose it: {}{}",
       fmt::join(places.first(std::min(places.size(), mostListed)), "; "), more);
}

}  // namespace

ModelFile parseModelFile(const Bytes& bytes) {
  require(!bytes.empty(), "the file is empty");
  require(bytes.size() >= 8, "not a model: the file has only {}", counted(bytes.size(), "byte"));
  for (const Dialect& dialect : dialects())
    if (bytes.text().substr(4, 4) == dialect.identifier)
      return {std::make_shared<const Model>(readModel(bytes, dialect)), bytes};
  if (std::optional<Model> graph = readGraphDef(bytes))
    return {std::make_shared<const Model>(std::move(*graph)), bytes};
  fail("not a TFLite or Circle model or a TensorFlow graph: bytes 4 to 7 are {:02x}, not \"TFL3\" or \"CIR0\"",
       fmt::join(bytes.span().subspan(4, 4), " "));
}

ModelFile openModelFile(const std::string& path) {
  const Bytes bytes = readFile(path);
  return within(path, [&] { return parseModelFile(bytes); });
}

std::vector<Bytes> serializeModel(const Model& model, const ModelFile& origin, UnknownContent unknown) {
  if (&model == origin.model.get()) return {origin.bytes};
  if (unknown == UnknownContent::Refuse) refuseToLoseContent(model);
  return writeModel(model);
}

void saveModel(const std::string& path, const Model& model, const ModelFile& origin, UnknownContent unknown,
               const Progress& progress) {
  writeFile(path, serializeModel(model, origin, unknown), progress);
}

}  // namespace flatlens
