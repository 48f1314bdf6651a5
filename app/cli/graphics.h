#pragma once

#include "core/base/system.h"
#include "core/tools/diff/report.h"
#include "core/tools/evaluate/output_kinds.h"
#include "core/tools/evaluate/sequence.h"
#include "core/tools/export/export_formats.h"

namespace flatlens::cli {

/// What commands need a screen or fonts for. The plugin flatlens-graphics overrides it; by itself, it refuses.
class Graphics {
 public:
  virtual ~Graphics() = default;

  /// These two return once the window closes. `numbers` may be null.
  virtual void openWindow(std::span<char* const> /*paths*/) {
    fail("the window needs the desktop program. The commands that `flatlens --help` lists work without it.");
  }
  virtual void showComparison(const ComparisonPtr& /*comparison*/,
                              const std::shared_ptr<const NumericComparison>& /*numbers*/, ChangeKinds /*ignored*/) {
    fail("--gui needs the desktop program, since this flatlens has no window");
  }
  virtual std::string comparisonPage(const Report& /*report*/) {
    fail("--html needs the desktop program, since this flatlens cannot draw");
  }
  /// As PNG.
  virtual Bytes drawing(const std::variant<OutputDrawing, ScorePlot>& /*subject*/) {
    fail("--draw needs the desktop program, since this flatlens cannot draw");
  }
  /// Null where nothing can draw.
  virtual std::unique_ptr<ExportPainter> exportPainter(bool /*dark*/) { return nullptr; }
};

/// The plugin's entry. The caller owns the result.
extern "C" Graphics* newFlatlensGraphics();

/// Loads the plugin at its first use, since Qt takes longer to start than most commands take to finish.
class LazyGraphics {
 public:
  Graphics* operator->() {
    if (!graphics_) {
      void* entry = os::loadPlugin("flatlens-graphics", "newFlatlensGraphics");
      graphics_.reset(entry ? reinterpret_cast<decltype(&newFlatlensGraphics)>(entry)() : new Graphics);
    }
    return graphics_.get();
  }

 private:
  std::unique_ptr<Graphics> graphics_;
};

}  // namespace flatlens::cli
