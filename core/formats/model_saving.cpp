// Chooses the form in which a model is saved, and puts it back into what surrounded it.

#include <filesystem>

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/containers/c_source.h"
#include "core/formats/containers/json.h"
#include "core/formats/containers/model_source.h"
#include "core/formats/flatbuffer_reader.h"
#include "core/formats/weight_storage.h"

namespace flatlens {
namespace {

std::optional<Bytes> readIfPresent(const std::string& path) {
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) ? std::optional(readFile(path)) : std::nullopt;
}

bool isSameFile(const std::string& first, const std::string& second) {
  std::error_code error;
  return std::filesystem::equivalent(first, second, error);
}

std::string headerBeside(const std::string& path) { return std::filesystem::path(path).replace_extension(".h"); }

class Saving {
 public:
  Saving(const std::string& path, const Model& model, const ModelFile& origin, UnknownContent unknown,
         const Progress& progress)
      : target_(splitModelPath(path)),
        model_(model),
        origin_(origin),
        source_(sourceOf(origin)),
        unknown_(unknown),
        progress_(progress),
        inPlace_(isSameFile(target_.file, source_.file)) {}

  void run() {
    within("cannot save " + target_.file, [&] { prepare(); });
    std::vector<std::string> created;
    try {
      for (const auto& [path, content] : companions_) {
        if (std::error_code error; !std::filesystem::exists(path, error)) created.push_back(path);
        writeFile(path, std::span(&content, 1), progress_);
      }
      writeFile(target_.file, pieces_, progress_);
    } catch (...) {
      std::error_code error;
      for (const std::string& path : created) std::filesystem::remove(path, error);
      throw;
    }
    // Only now, since it states the new length.
    if (changedHeader_) writeFile(headerBeside(target_.file), *changedHeader_);
  }

 private:
  void prepare() {
    Packaging packaging = inPlace_ ? source_.container.packaging : packagingForName(target_.file);
    // Under any name, a bundle or a C source that is there keeps its other contents.
    if (const std::optional<Bytes> present = readIfPresent(target_.file)) {
      const bool holdsOthers = packaging != Packaging::Bare || !target_.member.empty() ||
                               (extensionOf(target_.file) != ".tflite" && extensionOf(target_.file) != ".circle");
      if (holdsOthers) existing_ = readContainer(*present);
      const bool copiesSource = !inPlace_ && target_.member.empty() && packaging != Packaging::Bare &&
                                packaging == source_.container.packaging;
      if (copiesSource) existing_ = {};
      if (existing_.hasMembers()) packaging = existing_.packaging;
    }
    const bool hasMembers =
        existing_.hasMembers() || (source_.container.hasMembers() && packaging == source_.container.packaging);
    require(target_.member.empty() || hasMembers, "it has no member '{}'", printable(target_.member));
    switch (packaging) {
      case Packaging::Bare: return prepareBare();
      case Packaging::CSource: return prepareCSource();
      case Packaging::Zip: return prepareZip();
      case Packaging::Json: return prepareJson();
      case Packaging::LiteRtLm: fail("flatlens does not write .litertlm bundles; save the model as a .tflite file");
    }
  }

  const Container& surroundings() const { return existing_.hasMembers() ? existing_ : source_.container; }

  std::string member() const {
    const bool known = target_.member.empty() && surroundings().find(source_.member);
    return surroundings().model(known ? source_.member : target_.member).name;
  }

  void prepareBare() {
    pieces_ = serializeModel(model_, origin_, unknown_);
    if (!model_.rest.is("tflite.Model") || !model_.rest.has("external_buffers")) return;
    const std::filesystem::path folder = std::filesystem::path(target_.file).parent_path();
    for (const auto& [name, content] : source_.weightFiles) {
      const std::string path = pathWithin(folder, name);
      require(!name.empty(), "the model's weights lie in its bundle; take them in with the edit store-weights");
      require(!isSameFile(path, target_.file) && name != std::filesystem::path(target_.file).filename().string(),
              "that is the name of the file with the model's weights");
      if (isSameFile(path, std::filesystem::path(source_.file).parent_path() / name)) continue;
      const std::optional<Bytes> present = readIfPresent(path);
      require(!present || *present == content, "the model needs its weights as {}, which is another file", path);
      std::error_code error;
      std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
      if (!present) companions_.emplace_back(path, content);
    }
  }

  void prepareZip() {
    require(surroundings().packaging == Packaging::Zip,
            "a model can only replace one in a bundle that exists; name it as BUNDLE#member");
    const std::string name = member();
    require(hasGraphName(name) == (model_.format == Format::GraphDef), "its member {} is in another format",
            printable(name));
    const bool weightsAreThere = source_.container.packaging == Packaging::Zip && (inPlace_ || !existing_.hasMembers());
    require(source_.weightFiles.empty() || weightsAreThere || !model_.rest.is("tflite.Model") ||
                !model_.rest.has("external_buffers"),
            "the model has weights in other files; take them in with the edit store-weights");
    pieces_ = serializeModel(model_, origin_, unknown_);
    const Bytes& archive = surroundings().bytes;
    const bool unchanged =
        pieces_.size() == 1 && name == source_.member && &model_ == origin_.model.get() && !existing_.hasMembers();
    pieces_ = unchanged ? std::vector{archive} : withMemberReplaced(archive, name, pieces_);
  }

  /// Neither TFLite Micro nor flatc looks past the flatbuffer.
  Bytes inlineBytes() const {
    dialectOf(model_.format);
    std::optional<Model> inlined;
    if (!isAllInline(model_)) storeWeightsInline(inlined.emplace(model_));
    uint64_t size = 0;
    for (const BufferId id : model_.buffers.ids()) size += model_.buffers[id].data.size();
    require(size <= limits::modelBytesAsText, "{} of weights are more than the limit of {} for a model as text",
            byteSizeText(size), byteSizeText(limits::modelBytesAsText));
    return joinedBytes(serializeModel(inlined ? *inlined : model_, origin_, unknown_));
  }

  void prepareCSource() {
    const std::string headerPath = headerBeside(target_.file);
    const std::optional<Bytes> present = headerPath == target_.file ? std::nullopt : readIfPresent(headerPath);
    const bool isHeader = extensionOf(target_.file).starts_with(".h");
    CSourceFiles files;
    if (existing_.packaging == Packaging::CSource) {
      files = withArrayReplaced(target_.file, existing_.bytes, present, member(), inlineBytes());
      if (files.header && files.header != present->text()) changedHeader_ = Bytes::copyOf(*files.header);
      files.header.reset();
    } else if (source_.container.packaging == Packaging::CSource &&
               isHeader == extensionOf(source_.file).starts_with(".h")) {
      files = copyOfCSource(isHeader);
    } else {
      files = newCSource(target_.file, inlineBytes());
    }
    pieces_ = {Bytes::copyOf(files.source)};
    if (!files.header || (present && files.header == present->text())) return;
    if (!present) return void(companions_.emplace_back(headerPath, Bytes::copyOf(*files.header)));
    require(withoutDigits(present->text()) == withoutDigits(*files.header),
            "its header would replace {}, which has other content", headerPath);
    changedHeader_ = Bytes::copyOf(*files.header);
  }

  static std::string withoutDigits(std::string_view text) {
    std::string rest(text);
    std::erase_if(rest, [](char letter) { return letter >= '0' && letter <= '9'; });
    return rest;
  }

  /// The copy gets a header of its own, since the former one may state the former length.
  CSourceFiles copyOfCSource(bool isHeader) const {
    const std::filesystem::path former = headerBeside(source_.file);
    CSourceFiles files = withArrayReplaced(target_.file, source_.container.bytes,
                                           isHeader ? std::nullopt : readIfPresent(former), member(), inlineBytes());
    const std::string mention = former.filename().string() + '"';
    for (const char before : {'"', '/'}) {
      const size_t at = files.header ? files.source.find(before + mention) : std::string::npos;
      if (at == std::string::npos) continue;
      const size_t begin = files.source.rfind('"', at) + 1;
      files.source.replace(begin, at + mention.size() - begin,
                           std::filesystem::path(headerBeside(target_.file)).filename());
      break;
    }
    return files;
  }

  void prepareJson() {
    const Dialect& dialect = dialectOf(model_.format);
    const ParsedFlatbuffer parsed = parseFlatbuffer(inlineBytes(), dialect.model);
    require(parsed.unknownContent.empty() || unknown_ == UnknownContent::Drop,
            "the model has content that is newer than flatlens, and JSON would lose it");
    bool hasBytecode = !model_.appendix.bytecode.empty();
    for (const SubgraphId id : model_.subgraphs.ids())
      for (const OperatorId op : model_.subgraphs[id].order)
        hasBytecode |= !model_[OperatorRef{id, op}].bytecode.empty();
    require(!hasBytecode && model_.appendix.unclaimed.empty(),
            "JSON has no place for the NPU bytecode or other data that follows the flatbuffer");
    require(dialectOfJson(target_.file, parsed.root.integer("version")) == model_.format,
            "it would be read back as the other dialect; end its name in .{}.json", formatName(model_.format));
    pieces_ = {Bytes::copyOf(recordJson(parsed.root))};
    const std::string packed = packedFilesBeside(target_.file);
    if (!model_.appendix.archive.empty())
      companions_.emplace_back(packed, model_.appendix.archive);
    else
      require(!readIfPresent(packed), "{} would be taken for this model's packed files; remove it first", packed);
  }

  ModelPath target_;
  const Model& model_;
  const ModelFile& origin_;
  const ModelSource& source_;
  UnknownContent unknown_;
  const Progress& progress_;
  bool inPlace_;
  Container existing_;
  std::vector<Bytes> pieces_;
  std::vector<std::pair<std::string, Bytes>> companions_;
  std::optional<Bytes> changedHeader_;
};

}  // namespace

void saveModel(const std::string& path, const Model& model, const ModelFile& origin, UnknownContent unknown,
               const Progress& progress) {
  Saving(path, model, origin, unknown, progress).run();
}

std::string pathOfSaved(const std::string& path, const ModelFile& origin) {
  const ModelSource& source = sourceOf(origin);
  const bool needsMember = source.container.modelNames().size() > 1 && splitModelPath(path).member.empty() &&
                           packagingForName(path) == source.container.packaging;
  return needsMember ? path + '#' + source.member : path;
}

}  // namespace flatlens
