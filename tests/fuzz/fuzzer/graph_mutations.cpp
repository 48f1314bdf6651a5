// Changes one field of a GraphDef, led by protobuf's reflection.

#include <google/protobuf/text_format.h>

#include "core/formats/graphdef/messages.h"
#include "tests/fuzz/fuzzer/mutations.h"

namespace flatlens::fuzz {
namespace {

namespace pb = google::protobuf;

class GraphMutator {
 public:
  GraphMutator(pb::Message& root, Dice& dice) : dice_(dice) { collect(root); }

  void mutate() {
    pb::Message& message = *dice_.pick(messages_);
    const pb::Reflection& access = *message.GetReflection();
    const pb::Descriptor& type = *message.GetDescriptor();
    std::vector<const pb::FieldDescriptor*> fields;
    access.ListFields(message, &fields);
    if (type.field_count() > 0 && (fields.empty() || dice_.oneIn(6)))
      fields = {type.field(static_cast<int>(dice_.below(type.field_count())))};
    const pb::FieldDescriptor* field = dice_.pick(fields);
    if (!field->is_repeated()) return dice_.oneIn(12) ? access.ClearField(&message, field) : set(message, field);
    const int count = access.FieldSize(message, field);
    const auto index = static_cast<int>(dice_.below(count));
    if (count > 0 && dice_.oneIn(3)) {
      access.SwapElements(&message, field, index, count - 1);
      return access.RemoveLast(&message, field);
    }
    set(message, field);
    if (count == 0 || dice_.oneIn(3)) return;
    access.SwapElements(&message, field, index, count);
    if (!field->message_type()) access.RemoveLast(&message, field);
  }

 private:
  void collect(pb::Message& message) {
    messages_.push_back(&message);
    if (const auto* node = pb::DynamicCastToGenerated<tf::Node>(&message)) {
      messages_.insert(messages_.end(), 2, &message);
      nodeNames_.push_back(node->name());
    }
    const pb::Reflection& access = *message.GetReflection();
    std::vector<const pb::FieldDescriptor*> fields;
    access.ListFields(message, &fields);
    for (const pb::FieldDescriptor* field : fields) {
      const bool isText = field->cpp_type() == pb::FieldDescriptor::CPPTYPE_STRING;
      if (isText && !field->is_repeated() && seenTexts()[field].size() < 400)
        seenTexts()[field].insert(access.GetString(message, field).substr(0, 64));
      if (!field->message_type()) continue;
      if (!field->is_repeated()) collect(*access.MutableMessage(&message, field));
      for (int i = 0; field->is_repeated() && i < access.FieldSize(message, field); ++i)
        collect(*access.MutableRepeatedMessage(&message, field, i));
    }
  }

  /// From all graphs so far: the types of node, the names of attributes, and their words.
  static std::map<const pb::FieldDescriptor*, std::set<std::string>>& seenTexts() {
    static std::map<const pb::FieldDescriptor*, std::set<std::string>> texts;
    return texts;
  }

  std::string textFor(const pb::Message& message, const pb::FieldDescriptor* field) {
    if (field->name() == "input")
      return dice_.pick({"", "", "", "^"}) + dice_.pick(nodeNames_) +
             (dice_.oneIn(4) ? fmt::format(":{}", dice_.integer()) : "");
    if (field->is_repeated()) return dice_.scrambled("");
    std::string text = message.GetReflection()->GetString(message, field);
    if (field->name() == "tensor_content" && text.size() >= 4)
      return text.replace(dice_.below(text.size() / 4) * 4, 4, dice_.element(ElementType::Int32));
    return dice_.oneIn(6) || seenTexts()[field].empty() ? dice_.scrambled(text) : dice_.pick(seenTexts()[field]);
  }

  /// Adds to a repeated field.
  void set(pb::Message& message, const pb::FieldDescriptor* field) {
    using R = pb::Reflection;
    const R& access = *message.GetReflection();
    const auto put = [&](auto set, auto add, auto value) {
      (access.*(field->is_repeated() ? add : set))(&message, field, value);
    };
    switch (field->cpp_type()) {
      using enum pb::FieldDescriptor::CppType;
      case CPPTYPE_INT32: return put(&R::SetInt32, &R::AddInt32, static_cast<int32_t>(dice_.integer()));
      case CPPTYPE_UINT32: return put(&R::SetUInt32, &R::AddUInt32, static_cast<uint32_t>(dice_.integer()));
      case CPPTYPE_INT64: return put(&R::SetInt64, &R::AddInt64, dice_.integer());
      case CPPTYPE_UINT64: return put(&R::SetUInt64, &R::AddUInt64, static_cast<uint64_t>(dice_.integer()));
      case CPPTYPE_FLOAT: return put(&R::SetFloat, &R::AddFloat, dice_.real());
      case CPPTYPE_DOUBLE: return put(&R::SetDouble, &R::AddDouble, dice_.real());
      case CPPTYPE_BOOL: return put(&R::SetBool, &R::AddBool, dice_.oneIn(2));
      case CPPTYPE_ENUM: return put(&R::SetEnumValue, &R::AddEnumValue, static_cast<int>(dice_.below(32)));
      case CPPTYPE_STRING: return put(&R::SetString, &R::AddString, textFor(message, field));
      case CPPTYPE_MESSAGE: setToCopyOfAnother(message, field);
    }
  }

  void setToCopyOfAnother(pb::Message& message, const pb::FieldDescriptor* field) {
    std::vector<pb::Message*> alike;
    std::ranges::copy_if(messages_, std::back_inserter(alike),
                         [&](const pb::Message* other) { return other->GetDescriptor() == field->message_type(); });
    const std::string content = alike.empty() ? "" : dice_.pick(alike)->SerializeAsString();
    const pb::Reflection& access = *message.GetReflection();
    (field->is_repeated() ? access.AddMessage(&message, field) : access.MutableMessage(&message, field))
        ->ParseFromString(content);
  }

  Dice& dice_;
  std::vector<pb::Message*> messages_;
  std::vector<std::string> nodeNames_;
};

}  // namespace

std::vector<Bytes> partsOfGraphDef(const Bytes& bytes) {
  const tf::Graph graph = tf::parseMessages(bytes)->meta_graphs(0).graph_def();
  std::map<std::string, std::vector<std::string>> sources;
  std::set<std::string> read;
  for (const tf::Node& node : graph.node())
    for (const std::string& input : node.input())
      read.insert(sources[node.name()].emplace_back(input.substr(0, input.find(':')).substr(input.starts_with('^'))));
  std::vector<Bytes> parts;
  for (const tf::Node& sink : graph.node()) {
    if (read.contains(sink.name())) continue;
    std::set<std::string> needed;
    const std::function<void(const std::string&)> need = [&](const std::string& name) {
      if (needed.insert(name).second) std::ranges::for_each(sources[name], need);
    };
    need(sink.name());
    tf::Graph part = graph;
    part.clear_node();
    for (const tf::Node& node : graph.node())
      if (needed.contains(node.name())) *part.add_node() = node;
    parts.push_back(Bytes::copyOf(part.SerializeAsString()));
  }
  return parts;
}

Bytes mutateGraphDef(const Bytes& bytes, Dice& dice) {
  const std::shared_ptr<const tf::SavedModel> parsed = tf::parseMessages(bytes);
  require(parsed != nullptr, "it is no graph");
  auto& saved = const_cast<tf::SavedModel&>(*parsed);
  saved.set_saved_model_schema_version(1);
  pb::Message* root = &saved;
  if (!bytes.text().starts_with('\x08') && !dice.oneIn(100)) root = saved.mutable_meta_graphs(0)->mutable_graph_def();
  GraphMutator(*root, dice).mutate();
  return Bytes::copyOf(dice.oneIn(30) ? root->ShortDebugString() : root->SerializeAsString());
}

}  // namespace flatlens::fuzz
