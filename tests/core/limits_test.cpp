#include "core/base/limits.h"

#include <QTemporaryDir>

#include <flatbuffers/flatbuffers.h>
#include <flatbuffers/flexbuffers.h>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/flatbuffer/model_schema.h"
#include "core/formats/flatbuffer/records.h"
#include "tests/support/graph_text.h"
#include "tests/support/loop_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

/// The command must fail with that text, and neither run out of memory nor be killed.
#define VERIFY_REFUSES(text, ...)                                \
  do {                                                           \
    const ProgramResult result = capped({__VA_ARGS__});          \
    QVERIFY2(result.err.contains(text), qPrintable(result.err)); \
    QCOMPARE(result.status, 2);                                  \
  } while (false)

namespace flatlens::test {

/// A small file past each limit of core/base/limits.h, given to a program that has little memory and time.
class LimitsTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  const ArrayType real_{ElementType::Float32, {1}};

  static ProgramResult capped(const QStringList& arguments) {
#ifdef FLATLENS_SANITIZED  // which reserves terabytes
    return runFlatlens(arguments);
#else
    return runFlatlens(arguments, {}, {.heapBytes = 256 << 20, .processorSeconds = 5});
#endif
  }

  QString written(const QString& name, std::string_view content) {
    QFile file(folder_.filePath(name));
    if (file.open(QIODevice::WriteOnly)) file.write(content.data(), content.size());
    return file.fileName();
  }
  QString written(const Model& model) { return written("model.tflite", fileBytes(model).text()); }
  QString graph(const std::string& text) { return written("graph.pbtxt", text + "versions { producer: 27 }"); }
  QString output(const QString& extension = "tflite") { return folder_.filePath("out." + extension); }

  static ModelBuilder oneOperator(std::string_view type, const ArrayType& operand, Record options = {},
                                  const Format* format = Format::TfLite) {
    ModelBuilder b(format);
    const TensorId x = b.input("x", operand);
    b.outputs({b.tensor("y", operand)});
    b.op(type, {x}, b.subgraph().outputs, std::move(options));
    return b;
  }

  /// The weights are a hole in the file, which takes no room on disk.
  QString modelWithWeightsOf(int64_t size) {
    ModelBuilder b;
    b.outputs({b.constant("w", Array::of<uint8_t>({1}, {0}))});
    b.subgraph().tensors.edit(TensorId(0)).shape = {toDimension(size)};
    Record root = parseFlatbuffer(fileBytes(b.model()), schemaOf(Format::TfLite).model).root;
    root.setTables("buffers", {Record("Buffer"), Record("Buffer").setInteger("offset", 4096).setInteger("size", size)});
    QString path = written("large.tflite", buildFlatbuffer(root, "TFL3").text());
    QFile::resize(path, 4096 + size);
    return path;
  }

  /// Its members say that they are deflated from that many bytes each.
  static std::string zipClaiming(const std::vector<ZipMember>& members, uint32_t size) {
    std::string zip(writeZip(members).text());
    for (size_t at = 0; (at = zip.find("PK\1\2", at)) != std::string::npos; ++at) {
      zip[at + 10] = 8;
      std::memcpy(&zip[at + 24], &size, sizeof size);
    }
    return zip;
  }

  /// Function K calls function K + 1 `calls` times.
  static std::string callingGraph(int functions, int calls) {
    std::string text = placeholder("x", {1}) + node("y", "f0", "x") + "library {";
    for (int i = 0; i < functions; ++i) {
      text += fmt::format(
          "function {{ signature {{ name: 'f{}' input_arg {{ name: 'a' type: DT_FLOAT }} "
          "output_arg {{ name: 'r' type: DT_FLOAT }} }} ret {{ key: 'r' value: 'n0:r:0' }}",
          i);
      for (int call = 0; call < calls; ++call)
        text += fmt::format("node_def {{ name: 'n{}' op: '{}' input: 'a' }}", call,
                            i + 1 < functions ? fmt::format("f{}", i + 1) : "Neg");
      text += '}';
    }
    return text + '}';
  }

 private slots:
  void largestFileReadWhole() {
    const ProgramResult result = capped({"info", modelWithWeightsOf(limits::largestFileReadWhole * 2)});
    QVERIFY2(result.status == 0, qPrintable(result.err));
  }

  void modelBytesAsText() {
    const QString model = modelWithWeightsOf(limits::modelBytesAsText + 1);
    VERIFY_REFUSES("limit of 512", "convert", model, output("cc"));
    VERIFY_REFUSES("limit of 512", "convert", model, output("json"));
  }

  void flatbufferExpansion() {
    flatbuffers::FlatBufferBuilder builder;
    using Table = flatbuffers::Offset<void>;
    const auto repeating = [&](Table item, std::string_view type, std::string_view field) {
      const auto list = builder.CreateVector(std::vector(30'000, item));
      const auto start = builder.StartTable();
      builder.AddOffset(flatbuffers::FieldIndexToOffset(tableType(type).field(field).slot), list);
      return Table(builder.EndTable(start));
    };
    const Table tensor(builder.EndTable(builder.StartTable()));
    const ModelSchema& schema = schemaOf(Format::TfLite);
    builder.Finish(repeating(repeating(tensor, schema.subgraph.name, "tensors"), schema.model.name, "subgraphs"),
                   Format::TfLite->identifier);
    VERIFY_REFUSES("more than 64 times its size", "info",
                   written("bomb.tflite", Bytes::copyOf(builder.GetBufferPointer(), builder.GetSize()).text()));
  }

  /// No table of the schemas holds itself, so only custom options can nest.
  void tableNesting() {
    flexbuffers::Builder options;
    const std::function<void(int)> nest = [&](int levels) {
      options.Map([&] {
        options.Key("inner");
        levels > 0 ? nest(levels - 1) : options.Int(0);
      });
    };
    nest(limits::tableNesting);
    options.Finish();
    ModelBuilder b = oneOperator("CUSTOM:nested", real_);
    b.subgraph().operators.edit(OperatorId(0)).customOptions = Bytes::copyOf(options.GetBuffer());
    VERIFY_REFUSES("nested too deeply", "edit", written(b.model()), "-e", "add-option op:0 more 1", "-o", output());
  }

  void archiveBytes() {
    const Bytes empty = Bytes::copyOf("\3");
    VERIFY_REFUSES("more than the limit", "run", written(oneOperator("NEG", real_).model()), "--input",
                   written("bomb.npz", zipClaiming({{"a.npy", empty}, {"b.npy", empty}}, 3U << 30)));
  }

  void bundleMembers() {
    // Every entry of the directory names the same member.
    const std::string one(writeZip({{"a", Bytes::copyOf("a")}}).text());
    const size_t entryAt = one.find("PK\1\2");
    const size_t endAt = one.find("PK\5\6");
    std::string zip = one.substr(0, entryAt);
    for (uint64_t i = 0; i <= limits::bundleMembers; ++i) zip.append(one, entryAt, endAt - entryAt);
    const auto directorySize = static_cast<uint32_t>(zip.size() - entryAt);
    zip.append(one, endAt, 22);
    std::memcpy(&zip[zip.size() - 10], &directorySize, sizeof directorySize);
    VERIFY_REFUSES("limit of 100000 members", "info", written("many.task", zip));
  }

  void bundleNesting() {
    Bytes bundle = fileBytes(*doublingLoop());
    for (int level = 0; level < limits::bundleNesting; ++level) bundle = writeZip({{"inner", bundle}});
    QCOMPARE(capped({"info", written("deep.task", bundle.text())}).status, 0);
    VERIFY_REFUSES("deeper than the limit of 4", "info", written("deep.task", writeZip({{"inner", bundle}}).text()));
  }

  void protobufNesting() {
    std::string opening;
    for (int level = 0; level < 100'000; ++level) opening += "attr { value { func { ";
    VERIFY_REFUSES("too deep", "info", graph("node { " + opening));
  }

  void repeatedConstantBytes() {
    VERIFY_REFUSES("limit of 1.0 GiB", "info",
                   graph(constant("a", {200'000'000}, "") + constant("b", {200'000'000}, "")));
  }

  void furtherNodeOutputs() {
    VERIFY_REFUSES("more than 1000000 outputs", "info", graph(node("a", "Novel") + node("b", "Neg", "a:2000000000")));
  }

  void convertedNodes() { VERIFY_REFUSES("limit of 1000000 nodes", "convert", graph(callingGraph(40, 2)), output()); }

  void graphNesting() { VERIFY_REFUSES("limit of 64", "convert", graph(callingGraph(1000, 1)), output()); }

  void foldedBytes() {
    constexpr int32_t count = 4 << 20;
    const auto chainOf = [&](std::string_view type, std::string_view more) {
      std::string text = constant("n0", {count}, "float_val: 1") + constant("shape", {1}, "int_val: -1", "DT_INT32");
      for (uint64_t i = 0; i <= limits::foldedBytes / (count * sizeof(float)); ++i)
        text += node(fmt::format("n{}", i + 1), type, fmt::format("n{}{}", i, more));
      return graph(text);
    };
    VERIFY_REFUSES("limit of 8.0 GiB", "convert", chainOf("Reshape", " shape"), output());
#ifndef FLATLENS_SANITIZED
    // Unlike those, these constants share no bytes, so memory ends before the limit.
    VERIFY_REFUSES("out of memory", "convert", chainOf("Neg", ""), output());
#endif
  }

  void rank() {
    ArrayType type{ElementType::Float32, Shape(limits::rank, 1)};
    QCOMPARE(capped({"run", written(oneOperator("NEG", type).model()), "--random", "0"}).status, 0);
    type.shape.push_back(1);
    VERIFY_REFUSES("limit of 16", "run", written(oneOperator("NEG", type).model()), "--random", "0");
  }

  void tensorBytes() {
    const QString model = written(oneOperator("NEG", {ElementType::Float32, {(1 << 30) + 1}}).model());
    VERIFY_REFUSES("past the limit of 4294967296", "run", model, "--random", "0");

    ModelBuilder b;
    const TensorId sizes = b.constant("sizes", Array::of<int32_t>({2}, {1 << 20, 1 << 20}));
    const TensorId x = b.input("x", {ElementType::Float32, {}});
    b.outputs({b.tensor("y", real_)});
    b.op("FILL", {sizes, x}, b.subgraph().outputs);
    VERIFY_REFUSES("past the limit of 4294967296", "run", written(b.model()), "--random", "0");
  }

  void tensorBytesBeforeAKernelMakesItsTables() {
    const auto resizing = [&](int32_t batches) {
      ModelBuilder b;
      const TensorId size = b.constant("size", Array::of<int32_t>({2}, {INT32_MAX, 1000}));
      const TensorId x = b.input("x", {ElementType::Float32, {batches, 1, 1, 1}});
      b.outputs({b.tensor("y", real_)});
      b.op("RESIZE_BILINEAR", {x, size}, b.subgraph().outputs);
      return written(b.model());
    };
    VERIFY_REFUSES("past the limit of 4294967296", "run", resizing(1), "--random", "0");
    QCOMPARE(capped({"run", resizing(0), "--random", "0"}).status, 0);
  }

  void tensorBytesOfTheAxesOfAnEmptyTensor() {
    ModelBuilder b;
    const TensorId x = b.input("x", {ElementType::Float32, {0, 1 << 27, 1 << 27}});
    const TensorId axes = b.constant("axes", Array::of<int32_t>({3}, {0, 1, 2}));
    b.outputs({b.tensor("y", real_)});
    b.op("SUM", {x, axes}, b.subgraph().outputs);
    VERIFY_REFUSES("has axes for", "run", written(b.model()), "--random", "0");
  }

  void callDepth() {
    VERIFY_REFUSES("more than 128 deep", "run", written(oneOperator("CALL", real_, Record("CallOptions")).model()),
                   "--random", "0");
  }

  void calledModels() {
    for (uint64_t i = 0; i <= limits::calledModels + 1; ++i) {
      const Record next = Record("RunModelOptions").setText("location", fmt::format("{}.circle", i + 1));
      written(QString("%1.circle").arg(i),
              fileBytes(oneOperator("RUN_MODEL", real_, next, Format::Circle).model()).text());
    }
    VERIFY_REFUSES("more than 256 other models", "run", folder_.filePath("0.circle"), "--random", "0");
  }

  /// The default takes as long as ten million rounds do.
  void loopRounds() {
    VERIFY_REFUSES("limit of 10000 loop rounds", "run", written(*doublingLoop()), "--input",
                   written("rounds.txt", "2000000000"), "--random", "0", "--max-iterations", "10000");
  }

  void callsThatDoubleAtEachLevelAreCheckedAndEdited() {
    constexpr int levels = 60;
    const ArrayType pair{ElementType::Float32, {2}};
    ModelBuilder b;
    for (int level = 0; level < levels; ++level) {
      b.outputs({b.input("x", real_)});
      for (const ArrayType& type : {real_, pair})
        b.op("CALL", {b.constant("argument", Array::zeros(type))}, {b.tensor("result", type)},
             Record("CallOptions").setInteger("subgraph", level + 1));
      b.beginSubgraph("next");
    }
    b.outputs({b.input("x", real_)});
    const QString model = written(b.model());
    QCOMPARE(capped({"check", model}).status, 0);
    QCOMPARE(capped({"edit", model, "-e", "infer-shapes", "-e", "prune", "--force", "-o", output()}).status, 0);
  }

  void callsInARow() {
    ModelBuilder b;
    for (int level = 0; level < 60; ++level) {
      for (int call = 0; call < 2; ++call)
        b.op("CALL", {}, {}, Record("CallOptions").setInteger("subgraph", level + 1));
      b.beginSubgraph("next");
    }
    VERIFY_REFUSES("limit of 1000000 calls", "run", written(b.model()));
  }
};

FLATLENS_TEST_SUITE(LimitsTest)

}  // namespace flatlens::test

#include "limits_test.moc"
