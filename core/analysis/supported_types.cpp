#include "core/analysis/supported_types.h"

#include <map>
#include <unordered_set>

#include "core/base/text.h"

namespace flatlens {
namespace {

/// As observed with LiteRT 2.4: the types, out of these seven, that its kernels do not take.
constexpr std::pair<std::string_view, std::string_view> lackingTypes[] = {
    {"LOGICAL_NOT LOGICAL_AND LOGICAL_OR", "FLOAT32 INT8 UINT8 INT16 INT32 INT64"},
    {"CEIL COS FLOOR LOCAL_RESPONSE_NORMALIZATION ROUND SIN SQUARE L2_POOL_2D ATAN2",
     "INT8 UINT8 INT16 INT32 INT64 BOOL"},
    {"ELU", "UINT8 INT16 INT32 INT64 BOOL"},
    {"EXP LOG RSQRT SQRT BATCH_MATMUL", "UINT8 INT32 INT64 BOOL"},
    {"HARD_SWISH L2_NORMALIZATION LOG_SOFTMAX RELU_0_TO_1 RELU_N1_TO_1", "INT16 INT32 INT64 BOOL"},
    {"GELU LEAKY_RELU LOGISTIC RELU RELU6 SOFTMAX TANH AVERAGE_POOL_2D MAX_POOL_2D PRELU", "INT32 INT64 BOOL"},
    {"ABS FLOOR_DIV", "UINT8 INT64 BOOL"},
    {"NEG FLOOR_MOD", "UINT8 BOOL"},
    {"SIGN POW ADD_N", "INT8 UINT8 INT16 INT64 BOOL"},
    {"ZEROS_LIKE", "INT8 UINT8 INT16 BOOL"},
    {"ADD SUB MUL MAXIMUM MINIMUM", "BOOL"},
    {"DIV", "INT64 BOOL"},
    {"SQUARED_DIFFERENCE", "UINT8 INT16 INT64 BOOL"},
    {"BITWISE_XOR RIGHT_SHIFT", "FLOAT32 INT64 BOOL"},
};

}  // namespace

bool liteRtLacksKernel(std::string_view operatorType, ElementType input) {
  static const auto lacking = [] {
    std::map<ElementType, std::unordered_set<std::string_view>> byType;
    for (const auto& [operators, types] : lackingTypes)
      for (const std::string_view type : split(types, ' '))
        for (const std::string_view name : split(operators, ' ')) byType[parseElementType(type)].insert(name);
    return byType;
  }();
  const auto found = lacking.find(input);
  return found != lacking.end() && found->second.contains(operatorType);
}

}  // namespace flatlens
