#include "views/export/html_page.h"

#include <QCryptographicHash>
#include <QResource>

#include "core/base/text.h"
#include "views/document/plain_text.h"
#include "views/graph/graph_theme.h"

namespace flatlens {
namespace {

using Kind = ExportTable::Kind;

std::string resourceText(const char* path) { return QResource(path).uncompressedData().toStdString(); }

std::string themeVariables(bool dark) {
  const GraphTheme& theme = GraphTheme::of(dark);
  std::string css = fmt::format("[data-theme={0}] {{ color-scheme: {0};", dark ? "dark" : "light");
  for (const auto& [name, colour] : {std::pair("canvas", theme.canvas),
                                     {"card", theme.card},
                                     {"page", dark ? blend(theme.canvas, theme.card, 0.4) : theme.card},
                                     {"line", blend(theme.cardBorder, theme.canvas, 0.45)},
                                     {"text", theme.text},
                                     {"faint", theme.faintText},
                                     {"accent", theme.accent},
                                     {"hit", theme.hit},
                                     {"error", theme.error}})
    css += fmt::format(" --{}: {};", name, colour.name().toStdString());
  return css + " }\n";
}

std::string_view cellClass(Kind kind) {
  switch (kind) {
    case Kind::Text: return "";
    case Kind::LongText: return " class=\"long\"";
    case Kind::Reference: return " class=\"refs\"";
    default: return " class=\"number\"";
  }
}

std::string cellHtml(Kind kind, const std::string& cell, const std::string& markup) {
  if (!markup.empty() || cell.empty() || (kind != Kind::Number && kind != Kind::ByteSize))
    return fmt::format("<td{}>{}</td>", cellClass(kind), markup.empty() ? escapedHtml(cell) : markup);
  const int64_t number = parseInteger(cell);
  return fmt::format("<td{} title=\"{}\">{}</td>", cellClass(kind), number,
                     kind == Kind::Number ? groupedDigits(number) : byteSizeText(number));
}

}  // namespace

std::string escapedHtml(std::string_view text) { return displayText(text).toHtmlEscaped().toStdString(); }

std::string htmlPage(std::string_view title, std::string_view body, const HtmlPageOptions& options) {
  std::string policy = "default-src 'none'; style-src 'unsafe-inline'; img-src data:", script;
  // A large page carries its body deflated, and the browser unpacks it.
  constexpr size_t largestPlainBody = 2 << 20;
  std::string packed;
  if (options.scripted) {
    for (const char* part : {":/report/page.js", ":/report/graph.js"}) script += resourceText(part);
    if (body.size() > largestPlainBody) {
      const QByteArray deflated = qCompress(reinterpret_cast<const uchar*>(body.data()), std::ssize(body), 6).mid(4);
      packed = fmt::format("<noscript>This report needs JavaScript.</noscript><template id=\"packed\">{}</template>\n",
                           deflated.toBase64().toStdString());
      body = packed;
      script = fmt::format("{}unpackBody().then(() => {{\n{}}});\n", resourceText(":/report/unpack.js"), script);
    }
    const QByteArray hash = QCryptographicHash::hash(QByteArray::fromStdString(script), QCryptographicHash::Sha256);
    policy += fmt::format("; script-src 'sha256-{}'", hash.toBase64().toStdString());
    script = "<script>" + script + "</script>\n";
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en" data-theme="{}"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{}">
<title>{}</title>
<style>
{}{}{}</style></head>
<body>
{}{}</body></html>
)",
                     options.dark ? "dark" : "light", policy, escapedHtml(title), themeVariables(false),
                     themeVariables(true), resourceText(":/report/page.css"), body, script);
}

std::string htmlHeader(std::string_view title, const std::vector<std::pair<std::string, std::string>>& sections) {
  std::string html = fmt::format("<header><h1>{}</h1><nav>", escapedHtml(title));
  for (const auto& [id, name] : sections) html += fmt::format("<a href=\"#{}\">{}</a>", id, name);
  return html + "<button id=\"theme\">Light / dark</button></nav></header>\n";
}

std::string htmlTable(const ExportTable& table, const HtmlTableOptions& options) {
  // The script shows the others on request; a browser takes seconds to lay out many thousands.
  constexpr size_t rowsAtFirst = 200;
  const bool isLive = !options.id.empty();
  std::string html = fmt::format("<div class=\"table\"><table{}>\n<thead><tr>",
                                 isLive ? fmt::format(" id=\"{}\" data-page=\"{}\"", options.id, rowsAtFirst) : "");
  for (const ExportTable::Column& column : table.columns)
    if (!column.title.empty()) html += fmt::format("<th{}>{}</th>", cellClass(column.kind), escapedHtml(column.title));
  html += "</tr></thead><tbody>\n";
  for (size_t row = 0; row < table.rows.size(); ++row) {
    html += fmt::format("<tr{}{}>", options.rowAttributes ? options.rowAttributes(row) : "",
                        isLive && row >= rowsAtFirst ? " hidden" : "");
    for (size_t column = 0; column < table.rows[row].size(); ++column)
      if (!table.columns[column].title.empty())
        html += cellHtml(table.columns[column].kind, table.rows[row][column],
                         options.cellMarkup ? options.cellMarkup(row, column) : "");
    html += "</tr>\n";
  }
  return html + "</tbody></table></div>\n";
}

std::string htmlFigures(const std::vector<std::pair<std::string, std::string>>& figures) {
  std::string html = "<div class=\"figures\">";
  for (const auto& [value, caption] : figures)
    html += fmt::format("<div><b>{}</b>{}</div>", escapedHtml(value), escapedHtml(caption));
  return html + "</div>\n";
}

}  // namespace flatlens
