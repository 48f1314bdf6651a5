#include <stb/stb_image_write.h>

#include "core/base/base64.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/tools/evaluate/evaluation_report.h"

namespace flatlens {
namespace {

constexpr std::string_view evaluationStyle = R"(:root{color-scheme:light dark;font:15px system-ui,sans-serif}
body{max-width:72rem;margin:2rem auto;padding:0 1rem}h2{font-size:1.1rem;margin-top:2rem}h2::first-letter{text-transform:uppercase}
table{border-collapse:collapse}td,th{padding:.25rem .7rem;text-align:left;border-bottom:1px solid #8884}
div{display:flex;flex-wrap:wrap;gap:1rem}figure{margin:0;width:160px;font-size:.8rem;overflow-wrap:anywhere}
img{display:block;border-radius:4px;margin-bottom:.3rem}.wrong{color:#d33}svg{border:1px solid #888})";

std::string asHtml(std::string_view text) {
  std::string html;
  for (const char letter : printable(text))
    html += std::string_view("&<>\"'").find(letter) == std::string_view::npos ? std::string(1, letter)
                                                                              : fmt::format("&#{};", int{letter});
  return html;
}

std::string tableHtml(const ReportTable& table) {
  std::string html = fmt::format("<h2>{}</h2><table>", asHtml(table.title));
  for (const std::vector<std::string>& row : table.rows) {
    html += "\n<tr>";
    for (const std::string& cell : row) html += (&row == table.rows.data() ? "<th>" : "<td>") + asHtml(cell);
  }
  return html + "</table>" + (table.rowsLeftOut > 0 ? fmt::format("<p>And {} more.</p>\n", table.rowsLeftOut) : "\n");
}

std::string curveHtml(const ModelScore& model) {
  std::string points = "0,300";
  for (const ThresholdCurve::Point& point : model.curve.points())
    points +=
        fmt::format(" {:.1f},{:.1f}", 300 * point.falsePositives.value(), 300 - 300 * point.truePositives.value());
  return fmt::format(
      R"(<h2>{}: true positives, upward, against false ones</h2><svg width="300" height="300">)"
      R"(<path d="M0 300L300 0" stroke="#8886"/><polyline points="{}" fill="none" stroke="#37d" stroke-width="2"/></svg>)",
      asHtml(model.name), points);
}

std::string thumbnailHtml(const SampleSet& samples, int64_t sample) {
  const Bytes file = samples.folder() ? readFile(samples.folder()->pathOf(sample)) : Bytes();
  if (!isPicture(file)) return {};
  const Array pixels = uprightPixels(decodePicture(file), 160);
  std::string jpeg;
  stbi_write_jpg_to_func(
      [](void* to, void* data, int size) { static_cast<std::string*>(to)->append(static_cast<char*>(data), size); },
      &jpeg, pixels.shape()[1], pixels.shape()[0], 4, pixels.bytes().data(), 80);
  return fmt::format(R"(<img alt="" src="data:image/jpeg;base64,{}">)", base64(Bytes::copyOf(jpeg)));
}

}  // namespace

bool isForPage(const SampleOutcome& outcome, size_t count) {
  constexpr size_t mostPictures = 200;
  return count < mostPictures && (outcome.isWrong(0) || outcome.isDisputed());
}

std::string evaluationPage(const Evaluation& evaluation, std::span<const SampleOutcome> shown) {
  std::string html = fmt::format(
      "<!DOCTYPE html>\n<meta "
      "charset=\"utf-8\"><title>Evaluation</title><style>{}</style>\n<h1>Evaluation</h1><p>{}</p>\n",
      evaluationStyle, asHtml(evaluationHeadline(evaluation)));
  for (const ReportTable& table : evaluationTables(evaluation, 25)) html += tableHtml(table);
  for (const ModelScore& model : evaluation.models)
    if (model.curve.area()) html += curveHtml(model);
  if (evaluation.failures.count > 0) html += "<h2>Samples that failed</h2>";
  for (const SampleFailures::Failure& failure : evaluation.failures.first)
    html += fmt::format("<p>{}</p>\n", asHtml(failure.message));
  if (!shown.empty())
    html += fmt::format("<h2>The first {} that a model gets wrong, or on which they disagree</h2>",
                        counted(shown.size(), "sample"));
  html += "<div>";
  for (const SampleOutcome& outcome : shown) {
    html += fmt::format("\n<figure>{}<figcaption>{}", thumbnailHtml(*evaluation.samples, outcome.sample),
                        asHtml(outcome.name));
    if (outcome.answer)
      html += fmt::format("<br>is <b>{}</b>", asHtml(evaluation.className(static_cast<int64_t>(*outcome.answer))));
    for (size_t i = 0; i < outcome.predictions.size(); ++i)
      html += fmt::format(R"(<br><span class="{}">{} says {}</span>)", outcome.isWrong(i) ? "wrong" : "right",
                          outcome.predictions.size() > 1 ? fmt::format("model {}", i + 1) : "the model",
                          asHtml(evaluation.className(outcome.predictions[i].choice)));
    html += "</figcaption></figure>";
  }
  return html + "</div>\n";
}

}  // namespace flatlens
