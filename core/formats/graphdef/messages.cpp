#include "core/formats/graphdef/messages.h"

#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/stubs/common.h>
#include <google/protobuf/text_format.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/limits.h"
#include "core/base/text.h"
#include "core/formats/model_text.h"

namespace flatlens::tf {
namespace {

namespace pb = google::protobuf;

enum class Root : uint8_t { None, Graph, SavedModel };

class FirstComplaint : public pb::io::ErrorCollector {
 public:
  std::string text;

#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view message) override {
    complain(line, column, std::string(message));
  }
  void RecordWarning(int line, int column, absl::string_view message) override {
    warn(line, column, std::string(message));
  }
#else
  void AddError(int line, int column, const std::string& message) override { complain(line, column, message); }
  void AddWarning(int line, int column, const std::string& message) override { warn(line, column, message); }
#endif

 private:
  void complain(int line, int column, const std::string& message) {
    if (text.empty()) text = fmt::format("line {}, column {}: {}", line + 1, column + 1, printable(message));
  }

  /// Unknown fields come as warnings. Outside the skipped messages, they may be a slip that changes the graph.
  void warn(int line, int column, const std::string& message) {
    if (message.find(Skipped::descriptor()->full_name()) == std::string::npos) complain(line, column, message);
  }
};

/// A GraphDef has no signature, so its first field tells.
Root rootOfText(const Bytes& bytes) {
  constexpr size_t longestPreamble = 64 << 10;
  const std::string start = decodeText(bytes.slice(0, std::min(bytes.size(), longestPreamble)));
  pb::io::ArrayInputStream stream(start.data(), static_cast<int>(start.size()));
  FirstComplaint complaint;
  pb::io::Tokenizer tokens(&stream, &complaint);
  tokens.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  if (!tokens.Next()) return Root::None;
  const std::string field = tokens.current().text;
  if (!tokens.Next() || !complaint.text.empty() || tokens.current().text.find_first_of("{<:") != 0) return Root::None;
  if (SavedModel::descriptor()->FindFieldByName(field)) return Root::SavedModel;
  return field != "version" && Graph::descriptor()->FindFieldByName(field) ? Root::Graph : Root::None;
}

void parseText(const Bytes& bytes, pb::Message& root) {
  FirstComplaint complaint;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&complaint);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(limits::protobufNesting);
  const bool parsed = parser.ParseFromString(decodeModelText(bytes), &root);
  require(parsed && complaint.text.empty(), "not a valid GraphDef in text form: {}", complaint.text);
}

/// A graph begins with a node and its name, a library and its first function, or versions and their producer. A
/// SavedModel begins with its version, 1, and a graph.
Root rootOfBinary(const Bytes& bytes) {
  if (bytes.text().starts_with("\x08\x01\x12")) return Root::SavedModel;
  pb::io::CodedInputStream stream(bytes.data(), static_cast<int>(std::min<size_t>(bytes.size(), 16)));
  const uint32_t outer = stream.ReadTag();
  uint32_t length = 0;
  const uint32_t inner = stream.ReadVarint32(&length) ? stream.ReadTag() : 0;
  return ((outer == 0x0a || outer == 0x12) && inner == 0x0a) || (outer == 0x22 && inner == 0x08) ? Root::Graph
                                                                                                 : Root::None;
}

void parseBinary(const Bytes& bytes, pb::Message& root) {
  pb::io::CodedInputStream stream(bytes.data(), static_cast<int>(bytes.size()));
  stream.SetRecursionLimit(limits::protobufNesting);
  require(root.ParseFromCodedStream(&stream) && stream.ConsumedEntireMessage(),
          "not a model, or a GraphDef that is cut short, damaged or nested past the limit of {} levels",
          limits::protobufNesting);
}

}  // namespace

std::shared_ptr<const SavedModel> parseMessages(const Bytes& bytes) {
  const Root textRoot = rootOfText(bytes);
  const Root root = textRoot != Root::None ? textRoot : rootOfBinary(bytes);
  if (root == Root::None) return nullptr;
  require(bytes.size() <= INT32_MAX, "a GraphDef cannot be larger than 2 GiB");
  auto saved = std::make_shared<SavedModel>();
  pb::Message* message = saved.get();
  if (root == Root::Graph) message = saved->add_meta_graphs()->mutable_graph_def();
  if (textRoot != Root::None)
    parseText(bytes, *message);
  else
    parseBinary(bytes, *message);
  require(saved->meta_graphs_size() > 0, "the SavedModel holds no graph");
  return saved;
}

const AttrValue& attribute(const Attrs& attributes, std::string_view name) {
  // As in any protobuf map, the last entry of a key counts.
  for (int i = attributes.size(); i-- > 0;)
    if (attributes[i].key() == name) return attributes[i].value();
  return AttrValue::default_instance();
}

}  // namespace flatlens::tf
