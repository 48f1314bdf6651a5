#pragma once

#include "views/export/export_painter.h"
#include "views/export/scene_page.h"

namespace flatlens {

/// What the drawn formats of one model share.
class DrawingJob : public ExportJob {
 public:
  DrawingJob(const ExportJob& job, DrawingStyle style) : ExportJob(job), style(std::move(style)) {}

  /// It is laid out when a format first asks.
  ScenePtr scene(SubgraphId id);
  ScenePtr layOut(SubgraphId id, const SceneOptions& options);
  /// One for each of the subject's subgraphs. Fails when there is none.
  std::vector<ScenePage> pages();

  const DrawingStyle style;

 private:
  layout::Settings layout_;
  std::map<SubgraphId, ScenePtr> scenes_;
};

// docs/guide/export.md describes each.
ExportedFiles svgFiles(DrawingJob& job);
ExportedFiles pngFiles(DrawingJob& job);
ExportedFiles pdfFile(DrawingJob& job);
ExportedFiles dotFile(DrawingJob& job);
ExportedFiles layoutFile(DrawingJob& job);
/// One HTML page: summary, graph, problems, whether the model fits a device, and tables.
ExportedFiles reportFile(DrawingJob& job);
/// Its parts on the whole model's size, memory and runtimes.
std::string fitSection(const Model& model, const FitReport& fit);
/// The problems as a table, whose references lead to the graph.
std::string problemsHtml(const std::vector<Problem>& problems, const std::string& id);

std::string batchIndexPage(const ExportTable& summary, ChosenFormats formats, bool dark);

}  // namespace flatlens
