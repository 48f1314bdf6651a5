#pragma once

#include "core/tools/diff/report.h"
#include "core/tools/evaluate/output_kinds.h"
#include "core/tools/evaluate/sequence.h"
#include "core/tools/export/export_formats.h"

namespace flatlens::cli {

/// What commands need a screen or fonts for. The desktop program overrides it; by itself, it refuses.
class Graphics {
 public:
  virtual ~Graphics() = default;

  /// These two return once the window closes. `numbers` may be null.
  virtual void openWindow(std::span<char* const> paths);
  virtual void showComparison(const ComparisonPtr& comparison, const std::shared_ptr<const NumericComparison>& numbers,
                              ChangeKinds ignored);
  virtual std::string comparisonPage(const Report& report);
  /// As PNG.
  virtual Bytes drawing(const std::variant<OutputDrawing, ScorePlot>& subject);
  /// Null where nothing can draw.
  virtual std::unique_ptr<ExportPainter> exportPainter(bool /*dark*/) { return nullptr; }
};

/// Runs the subcommand that the arguments name, or else opens the window, and returns the exit status.
int runCommandLine(int argc, char** argv, Graphics& graphics);

}  // namespace flatlens::cli
