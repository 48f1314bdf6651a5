#include <QUrl>

#include "core/base/text.h"
#include "views/export/drawing_job.h"
#include "views/export/html_page.h"

namespace flatlens {
namespace {

std::string linkTo(const std::string& stem, const ExportFormat& format, std::string_view text) {
  return fmt::format("<a href=\"{}{}\">{}</a>",
                     QUrl::toPercentEncoding(QString::fromStdString(stem), "/").toStdString(), format.suffix,
                     escapedHtml(text));
}

}  // namespace

std::string batchIndexPage(const ExportTable& summary, ChosenFormats formats, bool dark) {
  using enum ExportTable::Kind;
  ExportTable models{summary.columns}, failures{{{"", "Model", LongText}, {"", "Cause", LongText}}};
  models.columns.back().title = "Files";
  for (const std::vector<std::string>& row : summary.rows) {
    if (row.back().empty())
      models.rows.push_back(row);
    else
      failures.rows.push_back({row.front(), row.back()});
  }
  const auto report = std::ranges::find(formats, "html", &ExportFormat::name);
  const auto links = [&](size_t row, size_t column) {
    const std::string &name = models.rows[row][0], &stem = models.rows[row][1];
    if (column == 0 && report != formats.end()) return linkTo(stem, **report, name);
    std::string markup;
    if (column + 1 == models.columns.size())
      for (const ExportFormat* format : formats) markup += linkTo(stem, *format, format->name) + ' ';
    return markup;
  };

  std::string body = htmlHeader("Exported models", {});
  body += htmlFigures(
      {{groupedDigits(std::ssize(models.rows)), "exported"}, {groupedDigits(std::ssize(failures.rows)), "failed"}});
  if (!failures.rows.empty()) body += "<h2>Not exported</h2>\n" + htmlTable(failures, {.id = "failure-table"});
  body += "<h2>Models</h2>\n" + htmlTable(models, {.id = "model-table", .cellMarkup = links});
  body +=
      "<p class=\"faint\">Least arena is what TFLite Micro needs on a 32-bit microcontroller, without what custom "
      "operators take. Runtime is the oldest that loads the model, and Micro tells whether TFLite Micro can run "
      "it.</p>\n";
  return htmlPage("Exported models", body, {.dark = dark, .scripted = true});
}

}  // namespace flatlens
