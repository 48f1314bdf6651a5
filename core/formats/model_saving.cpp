// Chooses the form in which a model is saved, and puts it back into what surrounded it.

#include <filesystem>
#include <list>

#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/bundle/bundle.h"
#include "core/formats/bundle/language_bundle.h"
#include "core/formats/c_array/c_source.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/flatbuffer/weight_storage.h"
#include "core/formats/json/json.h"
#include "core/formats/model_file.h"

namespace flatlens {
namespace {

bool isSameFile(const std::string& first, const std::string& second) {
  std::error_code error;
  return std::filesystem::equivalent(first, second, error);
}

/// A bundle with the same members.
OutputKind copyOfBundle(const Container& source) {
  return {"bundle", [&source](const Bytes& present) {
            return packagingOf(present) == source.packaging &&
                   std::ranges::equal(readContainer(present).members, source.members, {}, &Member::name, &Member::name);
          }};
}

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
    const InputFiles inputs(filesOf(origin_));
    requireUnchanged(origin_);
    within("cannot save " + target_.file, [&] { prepare(); });
    files_.push_back({target_.file, pieces_, kind_, inPlace_});
    requireUnchanged(origin_);
    writeFiles(files_, progress_);
    if (!obsolete_.empty()) std::filesystem::remove(obsolete_);
  }

 private:
  void addCompanion(const std::string& path, Bytes content, OutputKind kind, bool isUpdate) {
    files_.push_back({path, {&companions_.emplace_back(std::move(content)), 1}, std::move(kind), isUpdate});
  }

  void prepare() {
    Packaging packaging = inPlace_ ? source_.container.packaging : packagingForName(target_.file);
    // Under any name, a bundle or a C source that is there keeps its other contents.
    if (const std::optional<Bytes> present = readIfPresent(target_.file)) {
      const bool copiesSource = !inPlace_ && target_.member.empty() &&
                                (packaging == Packaging::Zip || packaging == Packaging::LiteRtLm) &&
                                source_.container.packaging == packaging;
      if (copiesSource)
        kind_ = copyOfBundle(source_.container);
      else if (packaging != Packaging::Bare || !target_.member.empty() || !hasModelName(target_.file))
        existing_ = readContainer(*present);
      if (existing_.hasMembers()) packaging = existing_.packaging;
    }
    const bool hasMembers =
        existing_.hasMembers() || (source_.container.hasMembers() && packaging == source_.container.packaging);
    require(target_.member.empty() || hasMembers, "it has no member '{}'", printable(target_.member));
    switch (packaging) {
      case Packaging::Bare: return prepareBare();
      case Packaging::CSource: return prepareCSource();
      case Packaging::Zip:
      case Packaging::LiteRtLm: return prepareBundle(packaging);
      case Packaging::Json: return prepareJson();
    }
  }

  const Container& surroundings() const { return existing_.hasMembers() ? existing_ : source_.container; }

  std::string member() const {
    const bool known = target_.member.empty() && surroundings().find(source_.member);
    return surroundings().model(known ? source_.member : target_.member).name;
  }

  bool keepsFormat() const { return origin_.model && origin_.model->format == model_.format; }

  void prepareBare() {
    // A file that is misnamed already can still be saved onto itself.
    if (const Format* named = formatByName(target_.file); named && !(inPlace_ && keepsFormat()))
      require(named == model_.format, "that is the name of a {}, and this is a {}; {}", named->noun,
              model_.format->noun, named->write ? "`convert` changes the format" : "flatlens does not convert to it");
    pieces_ = serializeModel(model_, origin_, unknown_);
    const DataFile* dataFile = model_.format->dataFile;
    if (!hasExternalWeights(model_) && !dataFile) return;
    const std::filesystem::path folder = std::filesystem::path(target_.file).parent_path();
    for (const auto& [formerName, content] : source_.weightFiles) {
      const std::string name =
          dataFile && !inPlace_ ? std::filesystem::path(target_.file).stem().string() + std::string(dataFile->extension)
                                : formerName;
      const std::string path = pathWithin(folder.generic_string(), name);
      require(!name.empty(), "the model's weights lie in its bundle; take them in with the edit store-weights");
      require(!isSameFile(path, target_.file) && name != std::filesystem::path(target_.file).filename().string(),
              "that is the name of the file with the model's weights");
      if (isSameFile(path, (std::filesystem::path(source_.file).parent_path() / formerName).generic_string())) continue;
      std::error_code error;
      std::filesystem::create_directories(std::filesystem::path(path).parent_path(), error);
      if (readIfPresent(path) != content) addCompanion(path, content, {}, false);
    }
  }

  void prepareBundle(Packaging packaging) {
    require(surroundings().packaging == packaging,
            "a model can only replace one in a bundle that exists; name it as BUNDLE#member");
    const std::string name = member();
    const Format* named = formatByName(name);
    require((named ? named == model_.format : model_.format->identifier != nullptr) ||
                (name == source_.member && keepsFormat()),
            "its member {} is in another format", printable(name));
    const auto folderOf = [](const std::filesystem::path& member) { return member.parent_path(); };
    const bool weightsAreThere = source_.container.packaging == packaging && (inPlace_ || !existing_.hasMembers()) &&
                                 folderOf(name) == folderOf(source_.member);
    require(source_.weightFiles.empty() || weightsAreThere || !hasExternalWeights(model_),
            "the model has weights in other files; take them in with the edit store-weights");
    pieces_ = serializeModel(model_, origin_, unknown_);
    const Bytes& archive = surroundings().bytes;
    const bool unchanged =
        pieces_.size() == 1 && name == source_.member && &model_ == origin_.model.get() && !existing_.hasMembers();
    pieces_ = unchanged                     ? std::vector{archive}
              : packaging == Packaging::Zip ? withMemberReplaced(archive, name, pieces_)
                                            : withSectionReplaced(archive, name, pieces_);
  }

  /// Neither TFLite Micro nor flatc looks past the flatbuffer.
  Bytes inlineBytes() const {
    schemaOf(model_.format);
    std::optional<Model> inlined;
    if (!isAllInline(model_)) storeWeightsInline(inlined.emplace(model_));
    uint64_t size = 0;
    for (const BufferId id : model_.buffers.ids()) size += model_.buffers[id].data.size();
    require(size <= limits::modelBytesAsText, "{} of weights are more than the limit of {} for a model as text",
            byteSizeText(size), byteSizeText(limits::modelBytesAsText));
    return joinedBytes(serializeModel(inlined ? *inlined : model_, origin_, unknown_));
  }

  void prepareCSource() {
    const bool isHeader = isHeaderName(target_.file);
    const auto headerOf = [&](const std::string& path) { return isHeader ? std::nullopt : readIfPresent(path); };
    const bool replacesArray = existing_.packaging == Packaging::CSource;
    const std::string headerPath =
        replacesArray ? headerOfArray(target_.file, existing_.bytes, member()) : headerOfArray(target_.file, {}, {});
    if (!replacesArray) kind_.emplace();  // a source without a model is someone's code
    const std::optional<Bytes> present = headerOf(headerPath);
    CSourceFiles files;
    if (replacesArray) {
      files = withArrayReplaced(target_.file, existing_.bytes, present, member(), inlineBytes());
    } else if (source_.container.packaging == Packaging::CSource && isHeader == isHeaderName(source_.file)) {
      // The copy gets a header of its own, since the former one may state the former length.
      const std::string former = headerOfArray(source_.file, source_.container.bytes, member());
      files = withArrayReplaced(target_.file, source_.container.bytes, headerOf(former), member(), inlineBytes());
      if (files.header) renameInclude(files.source, former, headerPath);
    } else {
      files = newCSource(target_.file, inlineBytes());
    }
    pieces_ = {Bytes::copyOf(files.source)};
    if (files.header && !(present && files.header == present->text()))
      addCompanion(headerPath, Bytes::copyOf(*files.header), {}, replacesArray);
  }

  void prepareJson() {
    const ParsedFlatbuffer parsed = parseFlatbuffer(inlineBytes(), schemaOf(model_.format).model);
    require(parsed.unknownContent.empty() || unknown_ == UnknownContent::Drop,
            "the model has content that is newer than flatlens, and JSON would lose it");
    bool hasBytecode = !model_.appendix.bytecode.empty();
    for (const SubgraphId id : model_.subgraphs.ids())
      for (const OperatorId op : model_.subgraphs[id].order)
        hasBytecode |= !model_[OperatorRef{id, op}].bytecode.empty();
    require(!hasBytecode && model_.appendix.unclaimed.empty(),
            "JSON has no place for the NPU bytecode or other data that follows the flatbuffer");
    require(formatOfJson(target_.file, parsed.root.integer("version")) == model_.format,
            "it would be read back as the other format; end its name in .{}.json", model_.format->name);
    pieces_ = {Bytes::copyOf(recordJson(parsed.root))};
    const std::string packed = packedFilesBeside(target_.file);
    const auto goesWithTarget = [this](const Bytes&) { return existing_.packaging == Packaging::Json; };
    if (!model_.appendix.archive.empty())
      addCompanion(packed, model_.appendix.archive, {"packed", goesWithTarget}, inPlace_);
    else if (inPlace_ && !origin_.model->appendix.archive.empty())
      obsolete_ = packed;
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
  std::optional<OutputKind> kind_;
  std::list<Bytes> companions_;
  std::vector<FileContent> files_;
  std::string obsolete_;
};

}  // namespace

void saveModel(const std::string& path, const Model& model, const ModelFile& origin, UnknownContent unknown,
               const Progress& progress) {
  Saving(path, model, origin, unknown, progress).run();
}

std::string pathOfSaved(const std::string& path, const ModelFile& origin) {
  const bool needsMember = splitModelPath(path).member.empty() && packagingForName(path) != Packaging::Bare &&
                           openContainer(path).modelNames().size() > 1;
  return needsMember ? path + '#' + sourceOf(origin).member : path;
}

}  // namespace flatlens
