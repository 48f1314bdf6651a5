#include "core/targets/litert/kernels.h"

namespace flatlens {
namespace {

/// For the operators that flatlens computes in more types.
std::unordered_map<const OpSpec*, TypeSet> listLiteRtTypes() {
  using enum ElementType;
  std::unordered_map<const OpSpec*, TypeSet> table;
  const auto takes = [&](TypeSet types, std::initializer_list<const char*> operators) {
    for (const char* type : operators) table[&knownOpSpec(type)] = types;
  };
  takes(Float32, {"CEIL", "SQUARE"});
  takes(Float32 | Int8, {"ELU"});
  takes(Float32 | Int32, {"ADD_N", "POW", "SEGMENT_SUM", "UNSORTED_SEGMENT_MAX", "UNSORTED_SEGMENT_MIN",
                          "UNSORTED_SEGMENT_PROD", "UNSORTED_SEGMENT_SUM"});
  takes(~TypeSet(String), {"BATCH_TO_SPACE_ND", "BROADCAST_TO", "DILATE", "DYNAMIC_UPDATE_SLICE", "EMBEDDING_LOOKUP",
                           "MIRROR_PAD", "SELECT", "SELECT_V2", "SPACE_TO_BATCH_ND", "TRANSPOSE"});
  takes(Float32 | byteTypes, {"HARD_SWISH", "RELU_0_TO_1", "RELU_N1_TO_1"});
  takes(Float32 | indexTypes, {"CUMSUM", "ZEROS_LIKE"});
  takes(Float32 | Int8 | Int16, {"BATCH_MATMUL", "EXP", "LOG", "RSQRT", "SQRT"});
  takes(Float32 | Int8 | Int32, {"SQUARED_DIFFERENCE"});
  takes(Float16 | quantizedTypes, {"DEQUANTIZE"});
  takes(Float32 | quantizedTypes, {"LEAKY_RELU", "PRELU", "RELU", "RELU6"});
  takes(Float32 | Float64 | Int32, {"SIGN"});
  takes(Float32 | Int8 | Int16 | Int32, {"ABS", "FLOOR_DIV"});
  takes(Float32 | byteTypes | indexTypes, {"DEPTH_TO_SPACE", "SPACE_TO_DEPTH", "SPARSE_TO_DENSE"});
  takes(Float32 | quantizedTypes | Int32, {"DIV"});
  takes(Float32 | byteTypes | Int32 | Bool, {"ARG_MAX", "ARG_MIN"});
  takes(Float32 | Int8 | Int16 | indexTypes, {"FLOOR_MOD"});
  takes(Float32 | UInt8 | Int16 | indexTypes, {"REVERSE_SEQUENCE"});
  takes(Float32 | quantizedTypes | indexTypes, {"MATRIX_DIAG", "MATRIX_SET_DIAG", "MEAN", "REDUCE_MAX", "REDUCE_MIN",
                                                "REDUCE_PROD", "SPLIT", "SPLIT_V", "SUB", "SUM", "TOPK_V2", "UNIQUE"});
  takes(Float32 | byteTypes | indexTypes | Bool, {"ONE_HOT", "SCATTER_ND"});
  takes(Float32 | Float16 | Int8 | Int16 | indexTypes, {"NEG"});
  takes(Float32 | quantizedTypes | indexTypes | UInt32, {"PACK"});
  takes(Float32 | Float16 | quantizedTypes | indexTypes,
        {"ADD", "GREATER", "GREATER_EQUAL", "LESS", "LESS_EQUAL", "MAXIMUM", "MINIMUM"});
  takes(Float32 | byteTypes | indexTypes | UInt32 | Bool, {"WHERE"});
  takes(Float32 | Float16 | quantizedTypes | Int32 | Bool, {"UNPACK"});
  takes(Float32 | Float16 | quantizedTypes | indexTypes | Bool, {"PAD", "PADV2", "REVERSE_V2"});
  takes(Float32 | Float64 | quantizedTypes | indexTypes | Bool, {"REDUCE_WINDOW"});
  takes(Float32 | Float16 | quantizedTypes | indexTypes | UInt32 | Bool, {"CONCATENATION"});
  takes(Float32 | Float16 | quantizedTypes | indexTypes | Bool | String, {"EQUAL", "GATHER", "GATHER_ND", "NOT_EQUAL"});
  takes(Float32 | Float16 | quantizedTypes | UInt16 | Int32 | UInt32 | Bool, {"RESIZE_NEAREST_NEIGHBOR"});
  takes(Float32 | Float16 | Complex64 | quantizedTypes | indexTypes | UInt32, {"MUL"});
  takes(Float32 | Float16 | Float64 | Complex64 | quantizedTypes | UInt16 | indexTypes | UInt32 | Bool, {"CAST"});
  return table;
}

}  // namespace

bool liteRtTakesType(const DeclaredOp& op, const OpSpec& spec) {
  static const auto table = listLiteRtTypes();
  // Its Python package cannot be asked about the others.
  constexpr TypeSet observed = TypeSet::withBits((realTypes | ElementType::Complex64 | ElementType::String).bits &
                                                 ~TypeSet(ElementType::BFloat16).bits);
  const ElementType type = op.input(spec.dataInput).type;
  if (type == ElementType::Resource)
    return spec.category == Category::State || spec.category == Category::Control || spec.category == Category::Custom;
  const auto found = table.find(&spec);
  if (found == table.end()) return true;
  return type == ElementType::BFloat16 ? found->second.contains(ElementType::Float16)
                                       : !observed.contains(type) || found->second.contains(type);
}

}  // namespace flatlens
