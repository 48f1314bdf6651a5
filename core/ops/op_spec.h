#pragma once

#include <any>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/ops/op_context.h"
#include "core/tensor/type_set.h"

// An operator's entry: all that flatlens knows of it. Tools ask the entry and compare no names.
namespace flatlens {

class KernelCall;
class KernelSetup;
class Resizing;
class ThreadPool;
struct DeclaredOp;
struct Explanation;
namespace simd {
struct Routines;
}

/// Decides a card's colour and an operator's place in lists.
enum class Category : uint8_t {
  Layer,  ///< convolutions and matrix products
  Recurrent,
  Activation,
  Normalization,
  Pool,
  Math,
  Reduce,
  Shape,   ///< rearranges elements
  Lookup,  ///< picks elements by index or key
  Quantization,
  Control,
  State,
  Custom,
};

std::string_view categoryName(Category category);

/// What an operand is for.
struct Role {
  enum class Count : uint8_t { One, Optional, Any };
  std::string_view name;
  Count count = Count::One;

  constexpr Role(const char* name, Count count = Count::One) : name(name), count(count) {}
};

/// An operand that may be omitted or left off.
constexpr Role maybe(const char* name) { return {name, Role::Count::Optional}; }
/// Any number of operands, at the end.
constexpr Role many(const char* name) { return {name, Role::Count::Any}; }

/// By position.
struct Roles : std::vector<Role> {
  using vector::vector;

  bool isOpen() const { return !empty() && back().count == Role::Count::Any; }
  size_t required() const { return std::ranges::count(*this, Role::Count::One, &Role::count); }
  /// The position of the role, or -1.
  int find(std::string_view name) const;
};

using OutputTypes = std::vector<ArrayType>;

/// Checks an operator's inputs and options, and gives each output's type and shape. It has no effects. What it
/// accepts, the kernel can compute without reading out of bounds, given that it checks the values of indices.
using ShapeRule = OutputTypes (*)(const OpContext&);

/// Computes one operator. It changes nothing but through its KernelCall, so that threads can share it.
using Evaluate = std::function<void(KernelCall&)>;

struct Kernel {
  TypeSet types;  ///< of the data input
  /// Refuses all that can be refused without the inputs' values, which is how `check` knows what runs. Then does
  /// once what stays the same between evaluations, such as multipliers and tables. It is called again when an
  /// input's type, shape or constant value changes, and each time if it or the shape rule read a value that is not
  /// constant. The result must not keep a reference to the setup.
  Evaluate (*prepare)(const KernelSetup&) = nullptr;
  /// Computes one element of the first output again, by its flat index, which is in range, and tells how.
  Explanation (*explain)(const KernelSetup&, int64_t element) = nullptr;
  /// Gives the same results sooner, or an empty function for a case that it leaves to `prepare`.
  Evaluate (*fast)(const KernelSetup&, const simd::Routines&) = nullptr;
  std::string_view forms;  ///< what the manual lists besides the types: "hybrid, int4 weights"
};

/// Takes the inputs of all operators of a chain, in order, with null for those that are omitted or that it computes.
using EvaluateChain = std::function<ArrayPtr(std::span<const ArrayPtr> inputs, ThreadPool&)>;

/// Computes an operator together with those after it, of which each takes the output before it as its first input.
/// That may have been reshaped on the way. It gives the same bits as their kernels, and serves when nobody looks at the
/// values in between.
struct ChainKernel {
  std::vector<std::string_view> followers;
  /// Gives an empty function for a case that it does not cover.
  EvaluateChain (*prepare)(std::span<const KernelSetup>, const simd::Routines&) = nullptr;
};

/// One version of a builtin operator.
struct OpVersion {
  std::string_view release;  ///< of TensorFlow Lite, the first that has it; empty when there is none
  /// Whether the converter of TensorFlow 2.19 asks for it. Null for version 1 and for later additions.
  bool (*isNeeded)(const DeclaredOp&) = nullptr;

  constexpr OpVersion(const char* release, decltype(isNeeded) isNeeded = nullptr)
      : release(release), isNeeded(isNeeded) {}
};

/// How an operator runs subgraphs on its own operands. Those that apply one to single elements have `None`.
enum class Call : uint8_t {
  None,
  Plain,
  Once,
  Branch,  ///< the first input is true for the first subgraph
  Case,    ///< the first input is the number of the subgraph
  Loop,
  OtherFile,
};

/// What an operator is to converters, which add and drop all but layers as they see fit.
enum class Standing : uint8_t {
  Layer,
  Source,      ///< a node for a constant or an input
  Conversion,  ///< hands on the same real values
  Activation,  ///< can be fused into the operator before it
  Bias,        ///< can be folded into the weights of the operator before it
};

enum class Trait : uint8_t {
  KeepsScale,      ///< it copies or compares stored values, so its data must be quantized as its outputs are
  ReadsOnlyShape,  ///< its input's values do not matter
  FlipsSigns,
  Quantizes,
  Dequantizes,
  Densifies,
  Forwards,  ///< its output is its first input
  Reshapes,  ///< its output has its input's bytes
  Transposes,
  Pads,
  Joins,  ///< its inputs, along the option `axis`
  Sums,   ///< of two inputs, with either sign
  Multiplies,
  ScalesByChannel,  ///< a positive factor on a channel of its input, the last axis, comes out as that factor
  NamesState,       ///< it gives the handle of a variable or a table
  ReadsState,
  WritesState,
  OnVariable,  ///< that state is a variable
};

struct OpSpec {
  std::string_view type;
  Category category = Category::Custom;
  Roles inputs;
  Roles outputs;
  int dataInput = 0;         ///< the input that holds the values it works on
  std::string_view options;  ///< the name of its options table, if it has one
  std::string_view help;     ///< one sentence
  ShapeRule rule = nullptr;  ///< null when the outputs cannot be derived
  Kernel kernel;
  ChainKernel chain;
  Call call = Call::None;
  /// It reads or writes state or draws random numbers, so it is never folded, pruned or reordered by data flow.
  bool hasEffects = false;
  /// Its products of an activation and a weight, for an output of that shape; see cost.h.
  double (*cost)(const OpContext&, const Shape& output) = nullptr;
  std::vector<OpVersion> versions;  ///< from 1 on
  /// The scale and zero point that its arithmetic gives an output of that type, if it fixes them.
  std::optional<Quantization> (*fixedOutput)(ElementType) = nullptr;
  /// Rewrites the sizes that are baked into it, once its inputs have new shapes.
  void (*resize)(Resizing&) = nullptr;
  Standing standing = Standing::Layer;
  std::string_view counterpart;  ///< for a node of another dialect, the operator that does the same under another name
  /// In place of that, where it depends on the options.
  std::string_view (*counterpartOf)(const Operator&) = nullptr;
  uint32_t traits = 0;
  std::any form;  ///< tells it from the operators that it shares code with, such as a LayerForm

  bool has(Trait trait) const { return (traits >> static_cast<int>(trait) & 1) != 0; }
  bool runs() const { return kernel.prepare || call != Call::None; }
  template <typename Form>
  const Form* formAs() const {
    return std::any_cast<Form>(&form);
  }

  /// Whether it calls subgraphs of its own model, and how many inputs come before those that it hands them.
  bool callsSubgraphs() const { return call != Call::None && call != Call::OtherFile; }
  size_t firstArgument() const { return call == Call::Branch || call == Call::Case ? 1 : 0; }

  /// "filter", "values 2", or "input 3" past the known roles.
  std::string inputRole(int index) const;
  std::string outputRole(int index) const;
};

/// Null for a type that a model cannot be given, since flatlens knows nothing about it or it is of another dialect.
const OpSpec* findOpSpec(std::string_view type);
/// For an unknown type, a spec with any number of operands and no rule.
const OpSpec& opSpec(std::string_view type);
/// For a type that is written in the source, where an unknown one is a programming error.
const OpSpec& knownOpSpec(std::string_view type);
inline const OpSpec& opSpec(const Operator& op) { return opSpec(op.type()); }
/// Those that `findOpSpec` gives, sorted by type.
const std::vector<OpSpec>& allOpSpecs();

/// Those that only a file of another dialect brings.
const std::vector<OpSpec>& foreignOpSpecs();

/// Why an operator whose entry does not run is not run, as in "it is a custom operator".
std::string_view whyNotRun(const OperatorCode& code);

/// Fails when the operator has too few or too many operands, or omits one that is required.
void checkArity(const OpSpec& spec, const Operator& op);

/// Checks the arity, then applies the rule, which must exist. Throws Error or ValueNotKnown.
OutputTypes inferOutputs(const OpContext& context);

/// Float16 and sparse weights reach their operator through others that decode them. This is the tensor before those.
TensorId beforeDecoding(const Subgraph& subgraph, TensorId tensor);

}  // namespace flatlens
