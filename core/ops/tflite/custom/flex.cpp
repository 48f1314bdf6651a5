// TensorFlow operators that a model calls through Flex.

#include <farmhash.h>

#include "core/kernels/combiner.h"
#include "core/kernels/moving.h"
#include "core/kernels/shape_math.h"
#include "core/ops/catalog.h"
#include "core/ops/expectations.h"
#include "core/ops/tflite/shape/selections.h"
#include "core/schema/flexbuffer.h"
#include "core/schema/wire_message.h"

namespace flatlens {
namespace {

OutputTypes flexAddRule(const OpContext& c) {
  expectTypeOf(c, 1, 0);
  return {{c.type(0), broadcastShapes(c.shape(0), c.shape(1))}};
}

OutputTypes hashBucketRule(const OpContext& c) {
  expectType(c, 0, {ElementType::String});
  return {{ElementType::Int64, c.shape(0)}};
}

/// The custom options are a FlexBuffer vector of the operator's name and its NodeDef.
int64_t flexIntegerAttribute(const Operator& op, const std::string& name) {
  constexpr int nodeAttribute = 5;
  constexpr int entryKey = 1;
  constexpr int entryValue = 2;
  constexpr int valueInteger = 3;
  const std::optional<flexbuffers::Reference> root = verifiedFlexRoot(op.customOptions);
  require(root && root->AsVector()[1].IsString(), "its custom options hold no NodeDef");
  for (const std::string& entry : WireMessage(root->AsVector()[1].AsString().str()).texts(nodeAttribute))
    if (const WireMessage pair(entry);
        pair.text(entryKey) == name && !pair.message(entryValue).numbers(valueInteger).empty())
      return static_cast<int64_t>(pair.message(entryValue).number(valueInteger));
  fail("its attribute {} is missing", name);
}

Evaluate prepareHashBuckets(const KernelSetup& setup) {
  const int64_t buckets = flexIntegerAttribute(setup.op(), "num_buckets");
  require(buckets > 0, "its num_buckets must be positive but is {}", buckets);
  return [buckets](KernelCall& call) {
    std::ranges::transform(call.value(0).strings(), call.output<int64_t>().begin(), [&](std::string_view text) {
      return static_cast<int64_t>(util::Fingerprint64(text.data(), text.size()) % buckets);
    });
  };
}

/// Unlike ADD, this lets infinities through.
void flexAdd(KernelCall& call) {
  const Shape& shape = call.outputShape();
  const auto stretched = [&](int input) {
    return takeView(call.value(input), broadcastView(call.shape(input), shape), shape);
  };
  call.setOutput(0, combinedArrays(stretched(0), stretched(1), Combination::Add));
}

const Family flexOperators([](Catalog& ops) {
  using enum ElementType;
  ops.add("CUSTOM:FlexAddV2", Category::Custom, {"a", "b"}, "", "TensorFlow's addition, with broadcasting.")
      .computes(flexAddRule, {realTypes, unprepared<flexAdd>})
      .sameAs("ADD");
  ops.add("CUSTOM:FlexStringToHashBucketFast", Category::Custom, {"input"}, "",
          "Gives each string's fingerprint modulo the number of buckets.")
      .outputs({"buckets"})
      .computes(hashBucketRule, {String, prepareHashBuckets});
});

}  // namespace

}  // namespace flatlens
