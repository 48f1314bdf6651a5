#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <stop_token>
#include <vector>

#include "core/base/limits.h"
#include "core/runtime/program.h"

namespace flatlens {

struct RunOptions {
  KernelSet kernels = KernelSet::Fast;
  const Target* target = &referenceTarget;  ///< for a machine with a program of its own
  int threads = 1;
  /// Keeps every computed value readable. Otherwise each is freed after its last use, unless it is in `kept`.
  bool keepAllValues = false;
  std::set<TensorRef> kept;
  uint64_t loopRoundLimit = limits::loopRounds;
};

/// One call of a subgraph.
struct Frame {
  SubgraphId subgraph;
  size_t position = 0;                ///< of the next operator in `Subgraph::order`; in a caller, of the calling one
  std::vector<ArrayPtr> values;       ///< by tensor id; null for constants and for what is not computed or was freed
  std::optional<uint64_t> iteration;  ///< for a loop's condition or body, from 0
  std::vector<ArrayPtr> carried;      ///< in a loop's condition: the values that go on to the body or out of the loop
  bool isLoopCondition = false;
};

/// All that a run changes. Assigning a copy back to its machine returns to that moment.
struct MachineState {
  std::vector<Frame> frames;  ///< outermost first; empty when no invocation is under way
  std::map<SubgraphId, std::shared_ptr<const std::vector<ArrayPtr>>> lastCalls;  ///< values of finished frames
  std::vector<ArrayPtr> outputs;                                                 ///< of the finished invocation
  Resources resources;
  std::set<SubgraphId> initialized;  ///< called by CALL_ONCE
  std::map<TensorRef, ArrayPtr> replacedConstants;
  uint64_t steps = 0;  ///< taken in this invocation
  uint64_t loopRounds = 0;
  uint64_t callsInARow = 0;  ///< since the last loop round
};

/// An operator could not be computed. The machine is still before it, with all earlier values readable.
class RunError : public Error {
 public:
  RunError(OperatorRef op, const std::string& message) : Error(message), op(op) {}
  OperatorRef op;
};

/// One run of a program: a stack of frames that `step` advances. For one thread at a time.
class Machine {
 public:
  /// Told of each operator that a kernel computed, with its inputs and outputs, before any of them is freed.
  using Observer = std::function<void(const KernelSetup& op, std::span<const ArrayPtr> outputs)>;

  explicit Machine(ProgramPtr program, RunOptions options = {});
  /// With a program of its own.
  explicit Machine(ModelPtr model, const RunOptions& options = {});

  const ProgramPtr& program() const { return program_; }
  const Model& model() const { return *model_; }
  const MachineState& state() const { return state_; }
  void restore(MachineState state) { state_ = std::move(state); }
  void setObserver(Observer observer) { observer_ = std::move(observer); }

  /// Begins an invocation, paused before its first operator. Variables and tables keep their values.
  /// `inputs` follow `Subgraph::inputs`; their types must match, and their shapes are taken as they are.
  void start(SubgraphId entry, const std::vector<ArrayPtr>& inputs);
  bool finished() const { return state_.frames.empty(); }
  /// The operator that a frame is at. The innermost frame's is the next to run; its id is "none" only after a
  /// failure to return from that frame.
  OperatorRef operatorAt(const Frame& frame) const;

  /// Computes the next operator, or enters the subgraph it calls. Frames that end are left at once, so the machine
  /// rests before an operator or is finished. Throws RunError.
  void step();
  /// Goes on to the end, or until a stop is requested. It may take a chain of operators at once.
  void run(const std::stop_token& stop = {});
  /// `start`, `run`, and the outputs.
  const std::vector<ArrayPtr>& invoke(SubgraphId entry, const std::vector<ArrayPtr>& inputs);

  /// Goes past the next operator as if it had computed these.
  void supplyOutputs(const std::vector<ArrayPtr>& outputs);

  /// A constant, a variable, or what the innermost or else the last call of its subgraph computed. Null if none.
  ArrayPtr value(TensorRef tensor) const;
  /// Replaces the value that operators will read, in a subgraph that is being run. The type must stay the same.
  void setValue(TensorRef tensor, ArrayPtr value);

 private:
  enum class Origin : uint8_t { Computed, Constant, Variable };

  struct ChainPlan {
    std::vector<size_t> links;       ///< positions, also of what only reshapes
    std::vector<size_t> bystanders;  ///< those between them, which can be computed first
    std::vector<ArrayType> seen;     ///< of the inputs that it was last prepared for
    EvaluateChain evaluate;
  };

  struct OperatorPlan {
    const Operator* op = nullptr;
    const OpSpec* spec = nullptr;
    std::vector<TensorId> lastReads;   ///< tensors that no later operator needs
    PreparedPtr prepared;              ///< for the inputs it last saw
    std::unique_ptr<ChainPlan> chain;  ///< if its entry's followers are there, and nothing else needs their inputs
  };

  /// What this machine has from its program, where it can reach it without a lock.
  struct SubgraphPlan {
    const Subgraph* subgraph = nullptr;
    std::vector<OperatorPlan> operators;  ///< by position
    std::vector<ArrayPtr> constants;      ///< by tensor id, with what operators folded from constants
    std::vector<Origin> origins;          ///< by tensor id
  };

  // machine_compute.cpp
  SubgraphPlan& planOf(SubgraphId id) const;
  void compute(Frame& frame);
  /// The outputs of an operator, with their types checked. One that is ahead of the frame overwrites no input.
  std::vector<ArrayPtr> evaluate(const Frame& frame, size_t position);
  static Operand operandOf(const SubgraphPlan& plan, TensorId tensor, const ArrayPtr& value);

  // machine_chains.cpp
  static std::unique_ptr<ChainPlan> findChain(const SubgraphPlan& plan, size_t first);
  EvaluateChain prepareChain(const Frame& frame) const;
  /// With null for what the link before it computes.
  void appendLinkInputs(const Frame& frame, size_t position, std::vector<ArrayPtr>& inputs) const;
  /// False when the next operator must be computed by itself.
  bool computeChain(Frame& frame);
  /// Likewise. It takes operators that an earlier run has prepared.
  bool computeLinePipeline(Frame& frame);
  /// Passes the operators before position `last`, and ends that one with `output`.
  void finishChain(Frame& frame, size_t last, const ArrayPtr& output);

  // machine_calls.cpp
  void enterCall(Frame& frame);
  Frame makeConditionFrame(const Operator& loop, std::vector<ArrayPtr> values, uint64_t iteration) const;
  void leaveFrame();

  /// Runs `action`, then leaves the frames that have ended, reporting a failure at the operator it belongs to.
  template <typename Action>
  void advance(Action action);
  void takeNext(bool mayChain);
  Frame makeFrame(SubgraphId subgraph, const std::vector<ArrayPtr>& arguments) const;
  void requireOutputs(OperatorRef op, std::span<const ArrayPtr> outputs) const;
  void finishOperator(Frame& frame, std::span<const ArrayPtr> outputs);
  /// The same, for outputs whose types are known to be right.
  void keepOutputs(Frame& frame, std::span<const ArrayPtr> outputs);
  std::vector<ArrayPtr> read(const Frame& frame, std::span<const TensorId> tensors) const;
  ArrayPtr read(const Frame& frame, TensorId tensor) const;
  ArrayPtr lookUp(SubgraphId subgraph, const std::vector<ArrayPtr>* values, TensorId tensor) const;

  ProgramPtr program_;
  const Model* model_;
  RunOptions options_;
  MachineState state_;
  Observer observer_;
  std::vector<Operand> operands_;                             ///< keeps its room from one operator to the next
  mutable std::vector<std::unique_ptr<SubgraphPlan>> plans_;  ///< by subgraph id
  ThreadPool threads_;
};

}  // namespace flatlens
