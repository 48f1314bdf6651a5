#pragma once

#include "core/ops/declared_op.h"
#include "core/ops/kernel_call.h"
#include "core/ops/op_spec.h"

// How a source file enters its operators. Nothing else lists them:
//
//     const Family doubling([](Catalog& ops) {
//       ops.add("DOUBLE", Category::Math, {"input"}, "", "Doubles each element.")
//           .computes(likeInput, {floats, unprepared<doubleElements>})
//           .versions({"2.20", since("2.21", takes<ElementType::Float16>)});
//     });
namespace flatlens {

/// Fills in an OpSpec, which explains each part.
class Entry {
 public:
  explicit Entry(OpSpec& spec) : spec_(spec) {}

  /// By default, one that is called "output".
  Entry outputs(std::initializer_list<Role> roles);
  Entry computes(ShapeRule rule, const Kernel& kernel = {});
  Entry versions(std::initializer_list<OpVersion> versions);
  Entry has(Trait trait) { return set(spec_.traits, spec_.traits | 1U << static_cast<int>(trait)); }
  Entry hasEffects() { return set(spec_.hasEffects, true); }
  /// By default the one that is called "input", or else the first.
  Entry dataInput(int position) { return set(spec_.dataInput, position); }
  Entry calls(Call call) { return set(spec_.call, call); }
  Entry fast(decltype(Kernel::fast) prepare) { return set(spec_.kernel.fast, prepare); }
  Entry starts(ChainKernel chain) { return set(spec_.chain, std::move(chain)); }
  Entry alsoIn(std::string_view forms) { return set(spec_.kernel.forms, forms); }
  Entry costs(decltype(OpSpec::cost) cost) { return set(spec_.cost, cost); }
  Entry fixesOutput(decltype(OpSpec::fixedOutput) fixed) { return set(spec_.fixedOutput, fixed); }
  Entry resizes(decltype(OpSpec::resize) patch) { return set(spec_.resize, patch); }
  Entry standsAs(Standing standing) { return set(spec_.standing, standing); }
  Entry sameAs(std::string_view counterpart) { return set(spec_.counterpart, counterpart); }
  Entry sameAs(decltype(OpSpec::counterpartOf) choose) { return set(spec_.counterpartOf, choose); }
  template <typename Form>
  [[gnu::noinline]] Entry form(const Form& form) {
    spec_.form = form;
    return *this;
  }

 private:
  template <typename T>
  Entry set(T& member, T value) {
    member = value;
    return *this;
  }

  OpSpec& spec_;
};

struct Catalog {
  std::vector<OpSpec> specs;

  /// The entry serves until the next is added.
  Entry add(const char* type, Category category, std::initializer_list<Role> inputs, const char* options,
            const char* help);
  Entry add(std::string_view type, Category category, const Roles& inputs, const char* options, const char* help);
};

/// Operators that a model can be given, or those that only a file of another dialect brings.
enum class OpDialect : uint8_t { Native, Foreign };

/// One of these at namespace scope puts a file's operators in the catalog.
struct Family {
  explicit Family(void (*enter)(Catalog&), OpDialect dialect = OpDialect::Native);
};

/// The rule of an operator whose output has the type and shape of its first input.
OutputTypes likeInput(const OpContext& context);

/// For a kernel with nothing to prepare.
template <void (*evaluate)(KernelCall&)>
Evaluate unprepared(const KernelSetup& /*setup*/) {
  return evaluate;
}

// When a version is needed.

constexpr OpVersion since(const char* release, decltype(OpVersion::isNeeded) isNeeded) { return {release, isNeeded}; }

template <TypeSet types, int input = 0>
bool takes(const DeclaredOp& op) {
  return types.contains(op.input(input).type);
}

template <TypeSet types, int output = 0>
bool gives(const DeclaredOp& op) {
  return types.contains(op.output(output).type);
}

template <int rank, int input = 0>
bool hasRankAbove(const DeclaredOp& op) {
  return op.rank(input) > rank;
}

template <int input>
bool isPerChannel(const DeclaredOp& op) {
  return op.input(input).quantization.isPerChannel();
}

template <size_t length>
struct OptionName {
  char text[length]{};
  constexpr OptionName(const char (&name)[length]) { std::copy_n(name, length, text); }
};

template <OptionName name>
bool isSet(const DeclaredOp& op) {
  return op.option(name.text) != 0;
}

template <bool (*... conditions)(const DeclaredOp&)>
bool allOf(const DeclaredOp& op) {
  return (conditions(op) && ...);
}

template <bool (*... conditions)(const DeclaredOp&)>
bool anyOf(const DeclaredOp& op) {
  return (conditions(op) || ...);
}

template <bool (*condition)(const DeclaredOp&)>
bool isNot(const DeclaredOp& op) {
  return !condition(op);
}

/// Float activations, and INT8 in the input `weights`.
template <int weights = 1>
bool isHybrid(const DeclaredOp& op) {
  return op.input(0).type == ElementType::Float32 && op.input(weights).type == ElementType::Int8;
}

inline constexpr auto isAsymmetric = isSet<"asymmetric_quantize_inputs">;
bool takesPlainInt16(const DeclaredOp& op);
bool broadcastsPastRank4(const DeclaredOp& op);

}  // namespace flatlens
