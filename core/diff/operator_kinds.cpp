#include "core/diff/operator_kinds.h"

#include <cctype>
#include <unordered_map>

#include "core/base/text.h"

namespace flatlens {

std::string operatorKind(std::string_view type) {
  static const std::unordered_map<std::string_view, std::string_view> synonyms{
      {"addv2", "add"},
      {"avgpool", "averagepool2d"},
      {"batchmatmulv2", "batchmatmul"},
      {"batchmatmulv3", "batchmatmul"},
      {"concat", "concatenation"},
      {"concatv2", "concatenation"},
      {"conv2dbackpropinput", "transposeconv"},
      {"depthwiseconv2dnative", "depthwiseconv2d"},
      {"gatherv2", "gather"},
      {"lrn", "localresponsenormalization"},
      {"matmul", "fullyconnected"},
      {"max", "reducemax"},
      {"maxpool", "maxpool2d"},
      {"min", "reducemin"},
      {"prod", "reduceprod"},
      {"realdiv", "div"},
      {"sigmoid", "logistic"},
      {"statelessif", "if"},
      {"statelesswhile", "while"},
  };
  std::string kind = lowerCase(type);
  std::erase(kind, '_');
  const auto synonym = synonyms.find(kind);
  return synonym == synonyms.end() ? kind : std::string(synonym->second);
}

OperatorRole operatorRole(std::string_view kind) {
  if (kind == "const" || kind == "placeholder") return OperatorRole::Source;
  if (kind == "quantize" || kind == "dequantize" || kind == "densify" || kind == "identity" ||
      kind.starts_with("fakequant"))
    return OperatorRole::Conversion;
  if (kind == "relu" || kind == "relu6" || kind == "relun1to1") return OperatorRole::Activation;
  return kind == "biasadd" || kind.starts_with("fusedbatchnorm") ? OperatorRole::Bias : OperatorRole::Layer;
}

std::string fusedActivationKind(const Operator& op) {
  constexpr std::string_view field = "fused_activation_function";
  if (!op.options || !op.options.type()->find(field) || op.options.integer(field) == 0) return {};
  return operatorKind(op.options.enumName(field));
}

}  // namespace flatlens
