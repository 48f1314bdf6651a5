#pragma once

#include <functional>
#include <variant>

#include "core/tools/export/board_test.h"
#include "core/tools/export/exported_files.h"
#include "core/tools/export/table.h"
#include "core/tools/export/weights.h"

namespace flatlens {

struct ExportJob {
  ExportSubject& subject;
  std::string stem;  ///< the path of the files, without their suffixes
  WeightValues weights = WeightValues::Stored;
  BoardTestOptions test;
};

/// The formats that need fonts or painting, and so an `ExportPainter`.
enum class DrawnFormat : uint8_t { Svg, Png, Pdf, Html, Dot, Layout };

struct ExportFormat {
  std::string_view name;
  std::string_view suffix;  ///< of its main file
  std::string_view title;   ///< for menus
  std::string_view help;
  std::variant<DrawnFormat, ExportedFiles (*)(const ExportJob&)> maker;
};

using ChosenFormats = std::span<const ExportFormat* const>;

/// Supplied from outside `core`. Several threads may use one at once.
class ExportPainter {
 public:
  virtual ~ExportPainter() = default;

  /// What it draws shares one layout. The job's subject must outlive it.
  virtual std::function<ExportedFiles(DrawnFormat)> drawerOf(const ExportJob& job) const = 0;
  /// The summary of a batch as a page, with links to each model's files.
  virtual std::string indexPage(const ExportTable& summary, ChosenFormats formats) const = 0;
};

std::span<const ExportFormat> exportFormats();
/// Fails, listing the known ones, for any other name.
const ExportFormat& exportFormat(std::string_view name);

/// Fails for a drawn format when `painter` is null.
void requirePainter(ChosenFormats formats, const ExportPainter* painter);
ExportedFiles makeExport(const ExportJob& job, ChosenFormats formats, const ExportPainter* painter);

}  // namespace flatlens
