#include "app/cli/export_formats.h"

#include "views/graph/graph_export.h"

namespace flatlens::cli {
namespace {

std::vector<ExportedFile> pictures(ExportSubject& subject, std::string_view extension,
                                   Bytes (*draw)(const Scene&, const GraphTheme&)) {
  require(!subject.scenes().empty(), "the model has no subgraph to draw");
  std::vector<ExportedFile> files;
  for (const ScenePtr& scene : subject.scenes()) {
    const std::string which = files.empty() ? "" : fmt::format(".subgraph{}", scene->flow.id().value);
    files.push_back({fmt::format("{}.{}", which, extension), draw(*scene, GraphTheme::of(subject.isDark()))});
  }
  return files;
}

std::vector<ExportedFile> layoutFile(ExportSubject& subject) {
  std::string json = R"({"version":1,"subgraphs":[)";
  for (const ScenePtr& scene : subject.scenes()) {
    if (json.back() != '[') json += ",\n";
    appendLayoutJson(json, *scene);
  }
  json += "]}\n";
  return {{".layout.json", Bytes::copyOf(json)}};
}

constexpr ExportFormat formatTable[] = {
    {"svg", "a drawing of each subgraph", [](ExportSubject& subject) { return pictures(subject, "svg", sceneSvg); }},
    {"png", "a picture of each subgraph", [](ExportSubject& subject) { return pictures(subject, "png", scenePng); }},
    {"layout", "the drawing's geometry, as JSON", layoutFile},
};

}  // namespace

const std::vector<ScenePtr>& ExportSubject::scenes() {
  if (scenes_.empty())
    for (const SubgraphId id : file_.model->subgraphs.ids())
      scenes_.push_back(buildScene(file_.model, id, {}, settings_));
  return scenes_;
}

int ExportSubject::failedPieces() const {
  int count = 0;
  for (const ScenePtr& scene : scenes_) count += scene->layout.failedPieces;
  return count;
}

std::span<const ExportFormat> exportFormats() { return formatTable; }

}  // namespace flatlens::cli
