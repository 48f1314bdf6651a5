#pragma once

#include <functional>

#include "core/tools/export/table.h"

// The parts of flatlens's HTML pages, which load nothing from elsewhere.
namespace flatlens {

/// For an element's content or a quoted attribute. Control characters become escapes.
std::string escapedHtml(std::string_view text);

struct HtmlPageOptions {
  bool dark = false;
  bool scripted = false;  ///< the page's policy lets flatlens's own script run, and no other
};

/// `title` is text and `body` is markup.
std::string htmlPage(std::string_view title, std::string_view body, const HtmlPageOptions& options = {});

/// For a scripted page: the title, links to the sections, which are pairs of an id and a name, and the theme's switch.
std::string htmlHeader(std::string_view title, const std::vector<std::pair<std::string, std::string>>& sections);

struct HtmlTableOptions {
  /// With one, the script sorts and filters the table, and shows it a page at a time.
  std::string id;
  std::function<std::string(size_t row)> rowAttributes;
  /// Markup in place of a cell's text, where it gives any.
  std::function<std::string(size_t row, size_t column)> cellMarkup;
};

std::string htmlTable(const ExportTable& table, const HtmlTableOptions& options = {});

/// Large figures, each a value and its caption, as text.
std::string htmlFigures(const std::vector<std::pair<std::string, std::string>>& figures);

}  // namespace flatlens
