#include "views/export/export_formats.h"

#include "core/base/text.h"
#include "core/tools/export/model_copies.h"
#include "core/tools/export/model_json.h"
#include "core/tools/export/model_tables.h"
#include "views/export/model_report.h"
#include "views/export/pictures.h"

namespace flatlens {
namespace {

ExportedFiles jsonFile(ExportJob& job) { return {exportedText(".json", structureJson(job.subject))}; }

ExportedFiles csvFiles(ExportJob& job) {
  return {exportedText(".csv", tableCsv(operatorTable(job.subject))),
          exportedText(".tensors.csv", tableCsv(tensorTable(job.subject)))};
}

ExportedFiles npzFile(ExportJob& job) { return {{".npz", {weightsNpz(job.subject, job.settings.weights)}}}; }

ExportedFiles htmlFile(ExportJob& job) { return {exportedText(".html", modelReport(job))}; }

constexpr ExportFormat formatTable[] = {
    {"svg", ".svg", "SVG Drawing", "a drawing of each subgraph", svgFiles},
    {"png", ".png", "PNG Picture", "a picture of each subgraph, and tiles of a big one", pngFiles},
    {"pdf", ".pdf", "PDF Document", "a page for each subgraph, or tiles of a big one", pdfFile},
    {"html", ".html", "HTML Report", "a report that works offline: graph, tables, problems, memory", htmlFile},
    {"dot", ".dot", "Graphviz DOT", "the graph, for Graphviz", dotFile},
    {"layout", ".layout.json", "Layout as JSON", "the drawing's geometry, as JSON", layoutFile},
    {"json", ".json", "Structure as JSON", "the whole structure, without weight data", jsonFile},
    {"csv", ".csv", "Tables as CSV", "a table of operators, and one of tensors", csvFiles},
    {"npz", ".npz", "Weights as NumPy Arrays", "all weights, for NumPy", npzFile},
    {"tflite", ".tflite", "TFLite Model", "the model, as TFLite",
     [](ExportJob& job) { return flatbufferCopy(job.subject, Format::TfLite); }},
    {"circle", ".circle", "Circle Model", "the model, as Circle",
     [](ExportJob& job) { return flatbufferCopy(job.subject, Format::Circle); }},
    {"cc", ".cc", "C Array", "the model, as a C array with a header",
     [](ExportJob& job) { return cSourceCopy(job.subject, job.stem); }},
};

}  // namespace

std::span<const ExportFormat> exportFormats() { return formatTable; }

const ExportFormat& exportFormat(std::string_view name) {
  std::vector<std::string_view> names;
  for (const ExportFormat& format : formatTable) {
    if (format.name == name) return format;
    names.push_back(format.name);
  }
  fail("'{}' is not a format; there are {}", printable(name), fmt::join(names, ", "));
}

}  // namespace flatlens
