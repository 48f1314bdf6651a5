#include "views/export/drawing_job.h"

namespace flatlens {
namespace {

/// To a tenth, which is much quicker to print than a double.
void appendNumber(std::string& json, double value) {
  const int64_t tenths = std::llround(value * 10);
  if (tenths < 0) json += '-';
  const fmt::format_int whole(std::abs(tenths) / 10);
  json.append(whole.data(), whole.size());
  if (tenths % 10 != 0) json.append({'.', static_cast<char>('0' + std::abs(tenths) % 10)});
}

void appendLayoutJson(std::string& json, const Scene& scene) {
  const layout::Layout& layout = scene.layout;
  const auto append = [&](std::string_view before, double value) {
    json += before;
    appendNumber(json, value);
  };
  json += R"({"nodes":[)";
  for (int node = 0; node < scene.nodeCount(); ++node) {
    json += node > 0 ? ",\n" : "\n";
    json += R"({"operators":[)";
    for (const int op : scene.operatorsOfNode[node]) append(json.back() == '[' ? "" : ",", op);
    append(R"(],"x":)", layout.boxes[node].x - layout.bounds.x);
    append(R"(,"y":)", layout.boxes[node].y);
    append(R"(,"width":)", layout.boxes[node].width);
    append(R"(,"height":)", layout.boxes[node].height);
    if (scene.nodes[node].isPill()) append(R"(,"tensor":)", scene.nodes[node].id);
    json += '}';
  }
  json += R"(],"edges":[)";
  for (int index = 0; index < scene.edgeCount; ++index) {
    const layout::Edge& edge = scene.edges[index];
    json += index > 0 ? ",\n" : "\n";
    append(R"({"from":)", edge.from);
    append(R"(,"to":)", edge.to);
    append(R"(,"tensor":)", edge.port);
    json += layout.isStub(index) ? R"(,"stub":true,"points":[)" : R"(,"stub":false,"points":[)";
    const layout::Box &from = layout.boxes[edge.from], &to = layout.boxes[edge.to];
    for (const layout::Point& point :
         layout.isStub(index) ? std::vector<layout::Point>{{from.centreX(), from.bottom()}, {to.centreX(), to.y}}
                              : layout::flatten(layout.path(index))) {
      append(json.back() == '[' ? "[" : ",[", point.x - layout.bounds.x);
      append(",", point.y);
      json += ']';
    }
    json += "]}";
  }
  json += "]}";
}

}  // namespace

ExportedFiles layoutFile(DrawingJob& job) {
  std::string json = R"({"version":1,"subgraphs":[)";
  for (const SubgraphId id : job.subject.subgraphs()) {
    if (json.back() != '[') json += ",\n";
    appendLayoutJson(json, *job.scene(id));
  }
  return {exportedText(".layout.json", json + "]}\n")};
}

}  // namespace flatlens
