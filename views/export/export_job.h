#pragma once

#include "core/tools/export/exported_files.h"
#include "core/tools/export/subject.h"
#include "core/tools/export/weights.h"
#include "views/export/scene_page.h"

namespace flatlens {

struct ExportSettings {
  bool dark = false;
  WeightValues weights = WeightValues::Stored;
  SceneOptions scene;
  Colouring colouring;
};

/// What the formats of one model share.
class ExportJob {
 public:
  /// `stem` is the path of the files, without their suffixes.
  ExportJob(ExportSubject& subject, ExportSettings settings, std::string stem)
      : subject(subject), settings(std::move(settings)), stem(std::move(stem)) {}

  /// It is laid out when a format first asks.
  ScenePtr scene(SubgraphId id);
  ScenePtr layOut(SubgraphId id, const SceneOptions& options);
  /// One for each of the subject's subgraphs. Fails when there is none.
  std::vector<ScenePage> pages();

  ExportSubject& subject;
  const ExportSettings settings;
  const std::string stem;

 private:
  layout::Settings layout_;
  std::map<SubgraphId, ScenePtr> scenes_;
};

}  // namespace flatlens
