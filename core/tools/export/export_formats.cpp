#include "core/tools/export/export_formats.h"

#include "core/base/text.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/export/model_copies.h"
#include "core/tools/export/model_json.h"
#include "core/tools/export/model_tables.h"

namespace flatlens {
namespace {

ExportedFiles jsonFile(const ExportJob& job) { return {exportedText(".json", structureJson(job.subject))}; }

ExportedFiles csvFiles(const ExportJob& job) {
  return {exportedText(".csv", tableCsv(operatorTable(job.subject))),
          exportedText(".tensors.csv", tableCsv(tensorTable(job.subject)))};
}

ExportedFiles npzFile(const ExportJob& job) { return {{".npz", {weightsNpz(job.subject, job.weights)}}}; }

ExportedFiles testFile(const ExportJob& job) {
  return {exportedText(".test.c", boardTestSource(runnableModel(job.subject.model()), job.stem, job.test))};
}

constexpr ExportFormat formatTable[] = {
    {"svg", ".svg", "SVG Drawing", "a drawing of each subgraph", DrawnFormat::Svg},
    {"png", ".png", "PNG Picture", "a picture of each subgraph, and tiles of a big one", DrawnFormat::Png},
    {"pdf", ".pdf", "PDF Document", "a page for each subgraph, or tiles of a big one", DrawnFormat::Pdf},
    {"html", ".html", "HTML Report", "a report that works offline: graph, tables, problems, memory", DrawnFormat::Html},
    {"dot", ".dot", "Graphviz DOT", "the graph, for Graphviz", DrawnFormat::Dot},
    {"layout", ".layout.json", "Layout as JSON", "the drawing's geometry, as JSON", DrawnFormat::Layout},
    {"json", ".json", "Structure as JSON", "the whole structure, without weight data", jsonFile},
    {"csv", ".csv", "Tables as CSV", "a table of operators, and one of tensors", csvFiles},
    {"npz", ".npz", "Weights as NumPy Arrays", "all weights, for NumPy", npzFile},
    {"tflite", ".tflite", "TFLite Model", "the model, as TFLite",
     [](const ExportJob& job) { return flatbufferCopy(job.subject, Format::TfLite); }},
    {"circle", ".circle", "Circle Model", "the model, as Circle",
     [](const ExportJob& job) { return flatbufferCopy(job.subject, Format::Circle); }},
    {"cc", ".cc", "C Array", "the model, as a C array with a header",
     [](const ExportJob& job) { return cSourceCopy(job.subject, job.stem); }},
    {"test", ".test.c", "C Test for a Board", "a C test, with inputs and the outputs to expect", testFile},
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

void requirePainter(ChosenFormats formats, const ExportPainter* painter) {
  for (const ExportFormat* format : formats)
    require(painter != nullptr || !std::holds_alternative<DrawnFormat>(format->maker),
            "the format {} needs the desktop program, since this flatlens cannot draw", format->name);
}

ExportedFiles makeExport(const ExportJob& job, ChosenFormats formats, const ExportPainter* painter) {
  requirePainter(formats, painter);
  const auto draw = painter ? painter->drawerOf(job) : nullptr;
  ExportedFiles files;
  for (const ExportFormat* format : formats) {
    const auto* drawn = std::get_if<DrawnFormat>(&format->maker);
    std::ranges::move(drawn ? draw(*drawn) : std::get<1>(format->maker)(job), std::back_inserter(files));
  }
  return files;
}

}  // namespace flatlens
