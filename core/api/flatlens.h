#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

// The one installed header; library.md describes it. Programs are built against it, so a declaration may be added,
// and none may change. Whatever a file or an argument can cause is a std::runtime_error that names the cause.
namespace flatlens::api {

/// What is set here replaces the model's metadata.
struct InputFormat {
  /// Pixels from 0 to 255 become (pixel - mean) / deviation. Each has one value, or one for each channel.
  std::vector<float> mean;
  std::vector<float> deviation;
  int sampleRate = 0;
};

struct TensorInfo {
  std::string reference;  ///< "t:0:5"
  std::string name;
  std::string type;                     ///< as the schema spells it: "FLOAT32"
  std::vector<int32_t> shape;           ///< a dynamic axis has size 1 here
  std::vector<int32_t> shapeSignature;  ///< empty, or `shape` with -1 for each dynamic axis
  /// real = scale * (stored - zeroPoint), with no pair, one, or one for each index along `quantizedAxis`.
  std::vector<float> scales;
  std::vector<int64_t> zeroPoints;
  int32_t quantizedAxis = 0;
  bool isConstant = false;
};

struct OperatorInfo {
  std::string reference;            ///< "op:0:3"
  std::string type;                 ///< "CONV_2D" or "CUSTOM:name"
  std::vector<std::string> inputs;  ///< references; empty for an optional input that is left out
  std::vector<std::string> outputs;
  std::map<std::string, std::string> options;  ///< as the edit set-option takes them
};

struct SubgraphInfo {
  std::string name;
  std::vector<std::string> inputs;  ///< references
  std::vector<std::string> outputs;
  std::vector<TensorInfo> tensors;
  std::vector<OperatorInfo> operators;  ///< in the order of execution
};

struct SignatureInfo {
  std::string key;
  int32_t subgraph = 0;
  std::map<std::string, std::string> inputs;  ///< from names to references
  std::map<std::string, std::string> outputs;
};

struct Table {
  std::string title;
  std::vector<std::vector<std::string>> rows;  ///< the first holds the headings
};

/// What a command would print.
struct Report {
  std::vector<std::string> sentences;
  std::vector<Table> tables;
  std::string json;  ///< as with --json; empty where the command has none
};

struct Problem {
  bool isError = false;  ///< otherwise a warning
  std::string code;      ///< "buffer-too-short"
  std::string where;     ///< "op:0:3", "t:0:5", "sg:2" or "model"
  std::string message;
};

/// A tensor's elements in row-major order. It never changes, and copies share them.
class Value {
 public:
  /// Real numbers. As an input, they are quantized or rounded to its type.
  static Value ofReals(const std::vector<int32_t>& shape, std::span<const double> numbers);
  /// Elements as they lie in memory, where one of 2 or 4 bits takes a byte.
  static Value ofBytes(std::string_view type, const std::vector<int32_t>& shape, std::span<const std::byte> bytes);
  static Value ofStrings(const std::vector<int32_t>& shape, std::span<const std::string> strings);

  std::string type() const;
  std::vector<int32_t> shape() const;
  /// Valid as long as any copy of this value is.
  std::span<const std::byte> bytes() const;
  /// The numbers that the elements stand for, by the quantization of the tensor that they came from.
  std::vector<double> reals() const;
  std::vector<std::string> strings() const;

 private:
  friend class Model;
  friend class Interpreter;
  struct Data;
  explicit Value(Data data);
  std::shared_ptr<const Data> data_;
};

/// A snapshot of a model. It never changes, so copies are cheap and threads may share it.
class Model {
 public:
  /// Any file that flatlens opens. The path is UTF-8; FILE#member names one of several models.
  static Model open(const std::string& path);
  /// From a copy of a file's content.
  static Model ofBytes(std::span<const std::byte> content);

  /// As `flatlens info` names it, such as "tflite".
  std::string format() const;
  std::vector<SubgraphInfo> subgraphs() const;
  std::vector<std::string> signatureKeys() const;
  std::vector<SignatureInfo> signatures() const;
  /// These take a tensor's reference or name.
  TensorInfo tensor(std::string_view tensor) const;
  Value constant(std::string_view tensor) const;
  /// Shares the file's bytes where it can. Those of a mapped file change when another program rewrites it.
  Value constantInPlace(std::string_view tensor) const;
  /// The subgraph's tensors with the shapes that follow from those of its inputs, as far as they do without a run.
  std::vector<TensorInfo> tensorsFor(int32_t subgraph, const std::vector<std::vector<int32_t>>& inputShapes) const;
  std::vector<Problem> check() const;
  /// The same, with what that target refuses or computes wrongly.
  std::vector<Problem> check(std::string_view target) const;
  /// The smallest arena in which that build of TFLite Micro runs the model. Fails if a custom operator hides it.
  int64_t arenaBytes(std::string_view target = "micro") const;

  /// The model after a script of edits, one a line. Fails if one is refused, or if they cause an error.
  [[nodiscard]] Model edited(std::string_view script) const;
  /// The same, which gives up with an exception once a stop is requested.
  [[nodiscard]] Model edited(std::string_view script, const std::stop_token& stop) const;
  /// What the edits that made this model did beyond their words, and what `quantize` measured.
  Report editReport() const;
  /// The file that `save` would write for a bare model.
  std::vector<std::byte> bytes() const;
  /// Writes atomically. A model without edits is saved as the bytes that were read.
  void save(const std::string& path) const;

 private:
  friend class Interpreter;
  friend struct Access;
  struct Data;
  explicit Model(Data data);
  std::shared_ptr<const Data> data_;
};

/// Runs a model, and keeps its variables from one invocation to the next. For one thread at a time.
class Interpreter {
 public:
  /// Without a signature's key, it runs the first subgraph. It follows the reference kernels.
  explicit Interpreter(const Model& model, std::string_view signature = {}, int threads = 1);
  /// Computes what that target does, such as "micro" or "litert", and refuses what it refuses.
  Interpreter(const Model& model, std::string_view signature, int threads, std::string_view target);
  Interpreter(Interpreter&&) noexcept;
  Interpreter& operator=(Interpreter&&) noexcept;
  ~Interpreter();

  std::vector<TensorInfo> inputs() const;
  std::vector<TensorInfo> outputs() const;
  /// An array, text, picture or sound file as the value of the input at that position.
  Value readInput(size_t position, const std::string& path) const;
  /// The same, for a model that does not state its pixel range or sample rate.
  Value readInput(size_t position, const std::string& path, const InputFormat& format) const;
  /// Takes one value for each of `inputs()`, and gives one for each of `outputs()`.
  std::vector<Value> invoke(const std::vector<Value>& inputs);

  // The same, an operator at a time. All of a model's signatures share the variables.

  /// Pauses before the first operator of that signature, or without one of the first subgraph.
  void start(std::string_view signature, const std::vector<Value>& inputs);
  /// The reference of the operator that `step` computes next; empty when the invocation is over.
  std::string nextOperator() const;
  void step();
  /// Steps until the invocation is over, which gives true, or that time has passed.
  bool runFor(double seconds);
  /// Any tensor's value at this point. What was freed on the way is computed again. Fails when it has none yet.
  Value value(std::string_view tensor);
  /// Gives variables and tables their first values.
  void resetState();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// A model's figures on some samples. Shares run from 0 to 1, and what does not apply is NaN.
struct Score {
  int64_t samples = 0;
  std::vector<std::string> failures;  ///< the first samples that could not be read or run, with the cause
  double top1 = 0;
  double top5 = 0;
  double agreement = 0;  ///< with the first model
  double meanError = 0;  ///< for regression
};

/// As `flatlens eval` does. `samples` is a folder, a stacked array or a table, and `truth` a file of answers.
std::vector<Score> evaluate(const std::vector<Model>& models, const std::string& samples, const std::string& truth = {},
                            std::string_view target = "reference", const InputFormat& format = {});

/// What models are run on, and how.
struct Trial {
  std::string samples;        ///< a file or a folder; if empty, random inputs
  int64_t randomSamples = 1;  ///< how many of those
  InputFormat format;
  std::string target = "reference";
  std::string signature;
};

/// As `flatlens eval` does. It gives up with an exception once a stop is requested.
Report evaluationReport(const std::vector<Model>& models, const Trial& trial, const std::string& truth = {},
                        const std::stop_token& stop = {});
/// As `flatlens diff` does, by structure alone without a trial.
Report compare(const Model& a, const Model& b, const std::optional<Trial>& trial = {},
               const std::stop_token& stop = {});

struct Answer {
  std::vector<int32_t> promptTokens;
  std::vector<int32_t> tokens;
  std::string text;
};

/// As `flatlens generate` does. Without a `tokenizer`, the model's bundle must have one.
Answer generate(const Model& model, std::string_view prompt, int64_t mostTokens = 128,
                const std::string& tokenizer = {}, bool isRaw = false);

}  // namespace flatlens::api
