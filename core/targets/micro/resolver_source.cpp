#include <map>
#include <unordered_set>

#include "core/targets/micro/kernels.h"
#include "core/targets/micro/support.h"

namespace flatlens {
namespace {

/// Octal escapes end after three digits, whatever follows. '?' could begin a trigraph.
std::string cStringLiteral(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char byte : text) {
    const bool isPlain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\' && byte != '?';
    literal += isPlain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:03o}", byte);
  }
  return literal + '"';
}

}  // namespace

std::string microResolverSource(const Model& model) {
  std::unordered_set<const OperatorCode*> codes;
  for (const SubgraphId id : model.subgraphs.ids()) {
    const Subgraph& subgraph = model.subgraphs[id];
    for (const OperatorId op : subgraph.order) codes.insert(subgraph.operators[op].code.get());
  }
  std::map<std::string_view, const OperatorCode*> byType;
  for (const OperatorCode* code : codes) byType[code->type] = code;

  std::string errors, declarations, calls;
  int registered = 0, ownKernels = 0;
  for (const auto& [type, code] : byType) {
    std::string call;
    if (const std::string_view method = microResolverMethod(type); !method.empty()) {
      call = fmt::format("Add{}()", method);
    } else if (type.starts_with("CUSTOM:")) {
      declarations += fmt::format("TFLMRegistration* RegisterCustomOp{}();  // yours to write\n", ++ownKernels);
      call = fmt::format("AddCustom({}, RegisterCustomOp{}())", cStringLiteral(code->custom), ownKernels);
    } else {
      errors += fmt::format("#error \"TFLite Micro has no kernel for {}\"\n", type);
      continue;
    }
    calls += fmt::format("  TF_LITE_ENSURE_STATUS(resolver.{});\n", call);
    ++registered;
  }
  const auto paragraph = [](const std::string& lines) { return lines.empty() ? lines : lines + "\n"; };
  return fmt::format(
      "#include \"tensorflow/lite/micro/micro_mutable_op_resolver.h\"\n\n"
      "{}{}using ModelOpResolver = tflite::MicroMutableOpResolver<{}>;\n\n"
      "inline TfLiteStatus RegisterModelOps(ModelOpResolver& resolver) {{\n{}  return kTfLiteOk;\n}}\n",
      paragraph(errors), paragraph(declarations), std::max(registered, 1), calls);
}

}  // namespace flatlens
