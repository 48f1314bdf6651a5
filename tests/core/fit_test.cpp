#include <algorithm>
#include <array>
#include <map>
#include <random>

#include <QFileInfo>

#include "core/tools/fit/budget.h"
#include "core/tools/fit/fit_report.h"
#include "core/tools/fit/gap_finder.h"
#include "tests/support/graph_text.h"
#include "tests/support/loop_models.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class FitTest : public QObject {
  Q_OBJECT

  static ArrayType floats(Shape shape) { return {ElementType::Float32, std::move(shape)}; }
  static Array zeros(const Shape& shape) { return Array::of(shape, std::vector<float>(elementCount(shape))); }

  /// Tensors 0 to 3 of 40, 400, 40 and 40 bytes, each made from the one before.
  static ModelBuilder chain() {
    ModelBuilder builder;
    TensorId value = builder.input("x", floats({10}));
    for (const int size : {100, 10, 10}) {
      const TensorId next = builder.tensor("y", floats({size}));
      builder.op("RELU", {value}, {next});
      value = next;
    }
    builder.outputs({value});
    return builder;
  }

  static void addOfflinePlan(Model& model, const std::vector<int32_t>& words) {
    model.metadata.push_back({"OfflineMemoryAllocation", model.buffers.add({Bytes::copyOf(words)})});
  }

  /// Offset, first step and last step.
  static std::vector<std::array<int64_t, 3>> places(const ArenaPlan& plan) {
    std::vector<std::array<int64_t, 3>> list;
    list.reserve(plan.blocks.size());
    for (const ArenaBlock& block : plan.blocks) list.push_back({block.offset, block.firstStep, block.lastStep});
    return list;
  }

  static Record callOnce(int subgraph) { return Record("CallOnceOptions").setInteger("init_subgraph_index", subgraph); }

 private slots:
  void aSharedBufferCountsAlikeInAnyOrder() {
    ModelBuilder builder;
    const TensorId x = builder.input("x", floats({2})), weights = builder.constant("w", zeros({2}));
    const TensorId indices = builder.tensor("i", {ElementType::Int32, {2}});
    builder.subgraph().tensors.edit(indices).buffer = builder.subgraph().tensors[weights].buffer;
    builder.op("GATHER", {x, indices}, {builder.tensor("a", floats({2}))});
    builder.op("ADD", {x, weights}, {builder.tensor("b", floats({2}))});
    for (int turn = 0; turn < 2; ++turn, std::ranges::reverse(builder.subgraph().order)) {
      QCOMPARE(reportFit(builder.model()).footprint.total.parameters, 2);
      QCOMPARE(reportFit(builder.model()).footprint.total.weightBytes, 8);
    }
  }

  void anInvalidModelRunsNowhere() {
    ModelBuilder builder;
    const TensorId y = builder.tensor("y", floats({10}));
    builder.op("RELU", {builder.input("x", floats({10}))}, {y});
    builder.outputs({y});
    QVERIFY(reportFit(builder.model()).microProblems.empty());
    builder.outputs({TensorId(99)});
    QCOMPARE(reportFit(builder.model()).microProblems.at(0).code, "micro-invalid");
  }

  void countsSharedWeightsOnceAndIndicesNotAtAll() {
    ModelBuilder builder;
    const TensorId x = builder.input("x", floats({2, 4})), weights = builder.constant("w", zeros({4, 4}));
    const TensorId first = builder.tensor("block/a", floats({2, 4})),
                   second = builder.tensor("block/b", floats({2, 4}));
    builder.op("FULLY_CONNECTED", {x, weights, builder.constant("bias", zeros({4}))}, {first});
    builder.op("FULLY_CONNECTED", {first, weights, TensorId()}, {second});
    builder.op("RESHAPE", {second, builder.constant("shape", Array::of({1}, std::vector<int32_t>{8}))},
               {builder.tensor("flat", floats({8}))});
    const ModelFootprint footprint = measureFootprint(builder.model());
    const SubgraphFootprint& main = footprint.subgraphs.at(0);
    QVERIFY((main.operators.at(0).footprint == Footprint{20, 80, 32, 32}));
    QVERIFY((main.operators.at(1).footprint == Footprint{16, 64, 32, 32}));
    QVERIFY((main.operators.at(2).footprint == Footprint{0, 4, 32, 0}));
    QCOMPARE(main.groups.size(), size_t{1});
    QVERIFY(main.groups[0].path == "block" && (main.groups[0].footprint == Footprint{20, 80, 64, 64}));
    QVERIFY((footprint.total == Footprint{20, 84, 96, 64}));
  }

  void partsAddUpToTheFileAsItWouldBeSaved() {
    ModelBuilder builder = chain();
    builder.constant("weights", zeros({100}), {.scales = {1, 2}, .zeroPoints = {0, 0}});
    builder.model().buffers.add({Bytes::copyOf(std::string(70, 'u'))});
    builder.model().metadata.push_back({"note", builder.model().buffers.add({Bytes::copyOf("hello")})});
    const FileParts file = measureFileParts(builder.model());
    QCOMPARE(file.bytes, static_cast<int64_t>(fileBytes(builder.model()).size()));
    std::map<std::string_view, int64_t> parts;
    for (const FilePart& part : file.parts) parts[part.key] = part.bytes;
    const std::map<std::string_view, int64_t> expected{{"weights", 400},     {"unused", 70},
                                                       {"quantization", 24}, {"names", 11},
                                                       {"metadata", 5},      {"structure", file.bytes - 510}};
    QVERIFY(parts == expected);
  }

  void placesTheLargestFirstAndTheLastAmongEquals() {
    const ArenaPlan plan = planArena(chain().model());
    QVERIFY((places(plan) == decltype(places(plan)){{400, 0, 1}, {0, 1, 2}, {400, 2, 3}, {0, 3, 3}}));
    QCOMPARE(plan.bytes, 448);
    QCOMPARE(plan.peakStep, 1);
    QCOMPARE(plan.steps.at(3).liveBytes, 96);
  }

  void keepsOfflineOffsetsAndFillsTheirGaps() {
    Model model = chain().model();
    addOfflinePlan(model, {1, 0, 4, -1, 64, -1, 1000});
    const ArenaPlan plan = planArena(model);
    QVERIFY((places(plan) == decltype(places(plan)){{0, 0, 1}, {64, 1, 2}, {0, 2, 3}, {1000, 3, 3}}));
    QVERIFY(plan.offline && plan.bytes == 1048);

    Model stale = chain().model();
    addOfflinePlan(stale, {1, 0, 3, 0, 0, 0});
    QCOMPARE(planArena(stale).bytes, 448);
    QVERIFY(microTarget.findProblems(stale).at(0).code == "micro-plan");
  }

  void timesCalledSubgraphsInsideTheirCaller() {
    const ArenaPlan plan = planArena(*doublingLoop());
    std::vector<std::pair<int, int>> steps;
    steps.reserve(plan.steps.size());
    for (const ArenaStep& step : plan.steps) steps.emplace_back(step.subgraph.value, step.op.value);
    QVERIFY((steps == decltype(steps){{0, -1}, {0, 0}, {1, -1}, {1, 0}, {2, -1}, {2, 0}, {2, 1}, {0, 1}}));
    const auto x = std::ranges::find(plan.blocks, TensorRef{SubgraphId(0), TensorId(1)}, &ArenaBlock::tensor);
    QCOMPARE(x->lastStep, 6);
  }

  void keepsVariablesOutOfTheHead() {
    ModelBuilder builder = chain();
    builder.subgraph().tensors.edit(builder.tensor("state", floats({5}))).isVariable = true;
    for (int twice = 0; twice < 2; ++twice) {
      const TensorId handle = builder.tensor("handle", {ElementType::Resource, {}});
      builder.op("VAR_HANDLE", {}, {handle}, Record("VarHandleOptions").setText("shared_name", "v"));
      builder.op("ASSIGN_VARIABLE", {handle, TensorId(3)}, {});
    }
    const ArenaPlan plan = planArena(builder.model());
    QCOMPARE(plan.bytes, 448);
    QCOMPARE(plan.variableBytes, 32 + 48);
  }

  void findsTheSameGapsAsTryingEveryOffset() {
    std::mt19937 random(7);
    for (int round = 0; round < 60; ++round) {
      const int steps = 1 + static_cast<int>(random() % 40);
      GapFinder memory(steps);
      std::vector<ArenaBlock> placed;
      for (int i = 0; i < 40; ++i) {
        ArenaBlock block{.bytes = 1 + static_cast<int>(random() % 6), .firstStep = static_cast<int>(random() % steps)};
        block.lastStep = std::min(block.firstStep + static_cast<int>(random() % (i % 4 == 0 ? 40 : 4)), steps - 1);
        const auto collides = [&](const ArenaBlock& other) {
          return other.firstStep <= block.lastStep && block.firstStep <= other.lastStep &&
                 other.offset < block.offset + block.bytes && block.offset < other.offset + other.bytes;
        };
        while (std::ranges::any_of(placed, collides)) ++block.offset;
        QCOMPARE(memory.lowestGap(block.firstStep, block.lastStep, block.bytes), block.offset);
        if (i % 9 == 0) block.offset = static_cast<int>(random() % 50);
        memory.take(block.firstStep, block.lastStep, block.offset, block.bytes);
        placed.push_back(block);
      }
    }
  }

  void refusesWhatCannotBePlanned() {
    ModelBuilder recursive;
    recursive.op("CALL_ONCE", {}, {}, callOnce(0));
    VERIFY_FAILS_WITH(planArena(recursive.model()), "calls itself");

    ModelBuilder doubling;
    for (int level = 1; level <= 40; ++level) {
      doubling.op("CALL_ONCE", {}, {}, callOnce(level));
      doubling.op("CALL_ONCE", {}, {}, callOnce(level));
      doubling.beginSubgraph("next");
    }
    VERIFY_FAILS_WITH(planArena(doubling.model()), "with every call written out");

    ModelBuilder huge;
    huge.op("RELU", {TensorId(99)}, {huge.tensor("y", floats({INT32_MAX, INT32_MAX, INT32_MAX}))});
    const FitReport report = reportFit(huge.model());
    QVERIFY(!report.arena && report.whyNoArena.find("no arena has room") != std::string::npos);
    QCOMPARE(report.footprint.total.outputBytes, INT64_MAX);
    QVERIFY(!reportFit(Model()).arena);
    QVERIFY(reportFit(*readGraph(placeholder("x", {1}))).whyNoArena.starts_with("a GraphDef"));
  }

  void datesEveryCodeOfTheFile() {
    Model model = chain().model();
    QVERIFY(findRuntimeNeeds(model).oldestRuntime == "1.5.0");
    model.operatorCodes = {makeOperatorCode("CONV_2D", 7), makeOperatorCode("CONV_2D", 6)};
    QVERIFY(findRuntimeNeeds(model).oldestRuntime == "2.11.0");
    model.operatorCodes.push_back(makeOperatorCode("ADD", 99));
    QCOMPARE(oldestRuntimeText(findRuntimeNeeds(model)).c_str(),
             "TensorFlow Lite 2.11.0 at least: no release is known to have ADD version 99");
  }

  void writesAResolverInWhichNamesStayText() {
    ModelBuilder builder = chain();
    for (const char* type : {"TILE", "TILE", "BATCH_MATMUL", "CUSTOM:SignalPCAN", "CUSTOM:a\"\n1"})
      builder.op(type, {}, {});
    const QString source = QString::fromStdString(microResolverSource(builder.model()));
    for (const char* part : {"MicroMutableOpResolver<4>", "AddRelu()", "AddBatchMatMul()", "AddPCAN()",
                             R"(AddCustom("a\042\0121", RegisterCustomOp1()))", "has no kernel for TILE"})
      QVERIFY2(source.count(part) == 1, part);
    const std::vector<Problem> problems = microTarget.findProblems(builder.model());
    QCOMPARE(problems.size(), size_t{2});
    QCOMPARE(problems[0].message.c_str(), "op:0:3 (TILE) and 1 more: TFLite Micro has no kernel for TILE");
  }

  void readsSizes() {
    for (const char* text : {"65536", "64K", "64 KiB", "64kB", "0.0625M"}) QCOMPARE(parseByteSize(text), 65536);
    for (const char* text : {"", "K", "-1", "1.5", "1e3", "nan", "inf", "64X", "0x10", "99999999999G"})
      VERIFY_FAILS_WITH(parseByteSize(text), "is not a size");
  }

  void checkHoldsAModelToItsBudget() {
    constexpr int smallest = 9120;  // that a build of TFLite Micro for a Cortex-M4 accepts
    const QString sample = QString::fromStdString(sourcePath("resources/samples/digits_int8.tflite"));
    const qint64 size = QFileInfo(sample).size();
    const auto check = [&](int arena, qint64 file) {
      return runFlatlens({"check", sample, "--json", "--target", "micro", "--max-arena", QString::number(arena),
                          "--max-size", QString::number(file)});
    };
    QCOMPARE(check(smallest, size).status, 0);
    const ProgramResult over = check(smallest - 1, size - 1);
    QCOMPARE(over.status, 1);
    QCOMPARE(over.json().value("problems")[0]["code"].toString(), "file-too-large");
    QCOMPARE(over.json().value("problems")[1]["code"].toString(), "arena-too-large");
    QCOMPARE(runFlatlens({"check", sample, "--max-arena", ""}).status, 2);
    QCOMPARE(runFlatlens({"check", sample, "--target", "phone"}).status, 2);

    const QJsonValue fit = runFlatlens({"info", sample, "--json", "--fit"}).json()["fit"];
    QCOMPARE(fit["arena"]["required_bytes"].toInt(), smallest);
    QCOMPARE(fit["subgraphs"][0]["operators"][0]["macs"].toInt(), 14 * 14 * 12 * 3 * 3);
    QCOMPARE(runFlatlens({"info", sample, "--resolver"}).out, fit["micro"]["resolver"].toString());
  }
};

FLATLENS_TEST_SUITE(FitTest)

}  // namespace flatlens::test

#include "fit_test.moc"
