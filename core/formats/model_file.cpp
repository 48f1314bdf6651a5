#include "core/formats/model_file.h"

#include <algorithm>
#include <filesystem>

#include "core/base/files.h"
#include "core/base/mapped_files.h"
#include "core/base/text.h"
#include "core/formats/c_array/c_source.h"
#include "core/formats/flatbuffer/model_schema.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/formats/json/json.h"
#include "core/formats/model_text.h"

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

Model readBareModel(const Bytes& bytes) {
  require(!bytes.empty(), "the file is empty");
  require(bytes.size() >= 8, "not a model: the file has only {}", counted(bytes.size(), "byte"));
  if (const Format* format = formatByIdentifier(bytes.text())) return format->read(bytes).value();
  std::vector<std::string_view> titles, identifiers;
  std::string others;
  for (const Format* format : allFormats()) {
    if (format->identifier) {
      titles.push_back(format->title);
      identifiers.emplace_back(format->identifier);
    } else if (std::optional<Model> model = format->read(bytes)) {
      return std::move(*model);
    } else {
      others += fmt::format(" or a {}", format->noun);
    }
  }
  fail(R"(not a {} model{}: bytes 4 to 7 are {:02x}, not "{}")", fmt::join(titles, " or "), others,
       fmt::join(bytes.span().subspan(4, 4), " "), fmt::join(identifiers, R"(" or ")"));
}

/// Weights of a model in a bundle are looked for in that bundle only.
Bytes readWeightFile(const ModelSource& source, const std::string& name) {
  const Packaging packaging = source.container.packaging;
  if (packaging == Packaging::Zip || packaging == Packaging::LiteRtLm) {
    std::filesystem::path path(source.member);
    const Member* member = source.container.find(
        (packaging == Packaging::Zip ? path.replace_filename(name) : path.replace_extension(".weights")).string());
    require(member != nullptr, "the bundle has no such member");
    return member->read();
  }
  require(!source.file.empty(), "the model has no folder");
  const std::string path = pathWithin(std::filesystem::path(source.file).parent_path().generic_string(), name);
  std::error_code error;
  require(std::filesystem::is_regular_file(path, error), "it is not a file");
  return readFile(path);
}

/// As its deleter, this goes with the one snapshot that is the file's content.
struct OpenedFrom : std::default_delete<const Model> {
  explicit OpenedFrom(Bytes file) : file(std::move(file)) {}
  Bytes file;
};

void loadDataFile(Model& model, const Bytes& bytes, ModelSource& source) {
  const DataFile& kind = *model.format->dataFile;
  if (source.file.empty() || source.container.hasMembers() || !lacksWeights(model)) return;
  std::filesystem::path path = source.file;
  if (std::error_code error; !std::filesystem::exists(path.replace_extension(kind.extension), error))
    path.replace_filename(kind.usualName);
  if (const std::optional<Bytes> data = readIfPresent(path.generic_string()))
    model = kind.read(bytes, source.weightFiles[path.filename().string()] = *data);
}

ModelFile withWeights(Model model, const Bytes& bytes, ModelSource source) {
  if (model.format->dataFile) loadDataFile(model, bytes, source);
  loadExternalWeights(model, [&](const std::string& name) {
    const Bytes content = readWeightFile(source, name);
    return source.weightFiles[name] = content;
  });
  return {ModelPtr(new Model(std::move(model)), OpenedFrom{bytes}), bytes,
          std::make_shared<const ModelSource>(std::move(source))};
}

ModelFile readFrom(const Container& container, const ModelPath& path) {
  std::error_code error;
  ModelSource source{path.file.empty() ? "" : std::filesystem::absolute(path.file, error).string(), container};
  Bytes bytes = container.bytes;
  if (container.hasMembers()) {
    const Member& member = container.model(path.member);
    source.member = member.name;
    bytes = member.read();
  } else {
    require(path.member.empty(), "it is no bundle, so it has no member '{}'", printable(path.member));
  }
  const bool isJson = container.packaging == Packaging::Json;
  if (isJson) bytes = flatbufferFromJson(decodeModelText(bytes), path.file);
  Model model = readBareModel(bytes);
  require(!isJson || std::ranges::none_of(model.buffers.ids(), [&](BufferId id) { return model.buffers[id].outside; }),
          "its buffers give offsets into the original file, so the weights are not in the JSON");
  if (isJson && !path.file.empty() && std::filesystem::exists(packedFilesBeside(path.file), error)) {
    model.appendix.archive = readFile(packedFilesBeside(path.file));
    bytes = joinedBytes(writeModel(model));
    model = readBareModel(bytes);
  }
  return withWeights(std::move(model), bytes, std::move(source));
}

}  // namespace

const ModelSource& sourceOf(const ModelFile& file) {
  static const ModelSource none;
  return file.source ? *file.source : none;
}

std::vector<std::string> filesOf(const ModelFile& file) {
  const ModelSource& source = sourceOf(file);
  const Packaging packaging = source.container.packaging;
  const std::filesystem::path path = source.file;
  std::vector<std::string> files{source.file};
  if (packaging == Packaging::Json) files.push_back(packedFilesBeside(source.file));
  if (packaging == Packaging::CSource)
    files.push_back(headerOfArray(source.file, source.container.bytes, source.member));
  if (packaging != Packaging::Zip && packaging != Packaging::LiteRtLm)
    for (const auto& [name, content] : source.weightFiles)
      files.push_back((path.parent_path() / name).generic_string());
  return files;
}

void requireUnchanged(const ModelFile& file) {
  requireUnchanged(file.bytes.text());
  for (const auto& [name, content] : sourceOf(file).weightFiles) requireUnchanged(content.text());
}

std::string packedFilesBeside(const std::string& jsonPath) { return jsonPath + ".files.zip"; }

ModelFile parseModelFile(const Bytes& bytes) { return readFrom(readContainer(bytes), {}); }

Container openContainer(const std::string& path) {
  const std::string file = splitModelPath(path).file;
  const Bytes bytes = readFile(file);
  return within(file, [&] { return readContainer(bytes, file); });
}

ModelFile openModelIn(const Container& container, const std::string& path) {
  try {
    ModelFile file = within(path, [&] { return readFrom(container, splitModelPath(path)); });
    requireUnchanged(container.bytes.text());
    return file;
  } catch (const Error&) {
    requireUnchanged(container.bytes.text());  // the cause of whatever else seems wrong
    throw;
  }
}

ModelFile parseModelFrom(const Bytes& bytes, const ModelSource& source) {
  return withWeights(readBareModel(bytes), bytes, source);
}

Bytes joinedBytes(const std::vector<Bytes>& pieces) {
  if (pieces.size() == 1) return pieces.front();
  size_t size = 0;
  for (const Bytes& piece : pieces) size += piece.size();
  Bytes joined = Bytes::allocate(size);
  uint8_t* end = joined.writable();
  for (const Bytes& piece : pieces) end = std::ranges::copy(piece.span(), end).out;
  return joined;
}

Bytes selfContainedBytes(Model model) {
  // The writer stores the data of each tensor for which the model names no file.
  for (const std::string_view field : {"external_buffers", "external_buffer_groups"}) model.rest.take(field);
  return joinedBytes(serializeModel(model));
}

ModelFile openModelFile(const std::string& path) { return openModelIn(openContainer(path), path); }

std::vector<Bytes> serializeModel(const Model& model, const ModelFile& origin, UnknownContent unknown) {
  if (&model == origin.model.get()) return {origin.bytes};
  if (model.format->patch) return model.format->patch(model);
  if (unknown == UnknownContent::Refuse) refuseToLoseContent(model);
  require(model.format->write != nullptr, "a {} cannot be saved as it is; convert it first", model.format->name);
  const std::optional<Model> roomy = withRoomForWeights(model);
  return model.format->write(roomy ? *roomy : model);
}

Bytes openedBytes(const ModelPtr& model) {
  const auto* opened = std::get_deleter<OpenedFrom>(model);
  return opened ? opened->file : Bytes();
}

}  // namespace flatlens
