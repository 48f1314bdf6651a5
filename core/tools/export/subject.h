#pragma once

#include <optional>
#include <set>

#include "core/formats/model_file.h"
#include "core/tools/fit/fit_report.h"

namespace flatlens {

/// One subgraph, or some of its operators.
struct ExportPart {
  SubgraphId subgraph;
  std::set<OperatorId> operators;  ///< all, when there are none
};

/// A model, or a part of one, on its way out. What several formats need is worked out when the first one asks.
class ExportSubject {
 public:
  /// `whole` is the snapshot that `origin` holds, or an edit of it. `name` is for titles.
  ExportSubject(std::string name, ModelFile origin, ModelPtr whole, std::optional<ExportPart> part = {},
                Progress progress = {});

  const std::string& name() const { return name_; }
  const ModelFile& origin() const { return origin_; }
  const ModelPtr& whole() const { return whole_; }
  const std::optional<ExportPart>& part() const { return part_; }
  const Progress& progress() const { return progress_; }

  /// With the ids of the whole. Chosen operators keep their constants, and what crosses their border becomes the
  /// subgraph's inputs and outputs.
  const ModelPtr& model() const { return model_; }
  /// Those of `model` to export.
  std::vector<SubgraphId> subgraphs() const;

  /// Of the whole.
  const FitReport& fit();
  /// Those of the whole that lie in the part.
  const std::vector<Problem>& problems();

  /// For what the user should know about the files. A repeated notice counts once.
  void notify(std::string notice);
  const std::vector<std::string>& notices() const { return notices_; }

 private:
  std::string name_;
  ModelFile origin_;
  ModelPtr whole_;
  std::optional<ExportPart> part_;
  Progress progress_;
  ModelPtr model_;
  std::optional<FitReport> fit_;
  std::optional<std::vector<Problem>> problems_;
  std::vector<std::string> notices_;
};

}  // namespace flatlens
