#include <filesystem>

#include "core/base/files.h"
#include "core/samples/device_log.h"
#include "core/tools/evaluate/evaluation_report.h"
#include "core/tools/evaluate/output_kinds.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class SamplesTest : public QObject {
  Q_OBJECT

  /// Its scores are its input.
  static ModelPtr passingOn(int32_t count, ElementType type = ElementType::Float32) {
    ModelBuilder b;
    const Quantization scale = isFloat(type) ? Quantization() : Quantization{{0.5}, {0}};
    const TensorId y = b.tensor("scores", {type, {1, count}}, scale);
    b.op("RESHAPE", {b.input("x", {type, {1, count}}, scale), b.constant("shape", Array::of<int32_t>({2}, {1, count}))},
         {y});
    b.outputs({y});
    return b.build();
  }

  std::string write(const std::string& name, const Bytes& content) {
    std::string path = folder_->filePath(QString::fromStdString(name)).toStdString();
    std::filesystem::create_directories(std::filesystem::path(path).parent_path());
    writeFile(path, content);
    return path;
  }
  std::string write(const std::string& name, std::string_view text) { return write(name, Bytes::copyOf(text)); }
  void writeSample(const std::string& name, const std::vector<float>& scores) {
    write("set/" + name, writeNpy(Array::of({1, toDimension(scores.size())}, scores)));
  }
  Evaluation score(const ModelPtr& model, const Answers::Request& answers = {}, const std::string& samples = "set") {
    return evaluate({.models = {{"m", model}},
                     .samples = {{.files = {folder_->path().toStdString() + '/' + samples}}},
                     .answers = answers});
  }

  /// "index=value" for each element of each invocation.
  static std::string logged(std::string_view log, ElementType type = ElementType::Int8) {
    std::string text;
    for (const auto& values : parseDeviceLog(log, *passingOn(4, type)).invocations) {
      for (const auto& [tensor, dumped] : values)
        for (int64_t i = 0; i < dumped.value->size(); ++i)
          text += fmt::format("{}={} ", dumped.indices[i], dumped.value->number(i));
      text += '|';
    }
    return text;
  }

  std::optional<QTemporaryDir> folder_;

 private slots:
  void init() { folder_.emplace(); }

  void subFoldersNameTheClassesAndABadSampleStopsNothing() {
    writeSample("cat/a.npy", {1, 0, 0});
    writeSample("cat/b.npy", {0, 1, 0});
    writeSample("Sea_lion/a.npy", {0, 0, 1});
    write("set/cat/cut.npy", "\x93NUMPY");
    write("set/cat/notes.txt", "stray");
    write("set/Thumbs.db", "stray");
    VERIFY_FAILS_WITH(score(passingOn(3)), "give --labels");
    const Evaluation result = score(passingOn(3), {.labels = labelLines("cat\ndog\nsea lion\n")});
    QCOMPARE(result.samples->folder()->strays.size(), 2U);
    QCOMPARE(result.failures.count, 1);
    QVERIFY(result.failures.first[0].message.find("cat/cut.npy") != std::string::npos);
    QVERIFY((result.models[0].confusion == Confusion{{{0, 0}, 1}, {{0, 1}, 1}, {{2, 2}, 1}}));
  }

  void aTableOfAnswersIsFoundAndReadAsPeopleSaveIt() {
    writeSample("a 1.npy", {1, 0, 0});
    writeSample("b.npy", {0, 1, 0});
    for (const char* table : {"file,label\na 1.npy,0\nb.npy,2\n",
                              "\xef\xbb\xbf"
                              "class;name\r\n2;b.npy\r\n0;\"a 1.npy\"\r\n",
                              ",path,label\n0,C:\\data\\a 1.npy,0.0\n1,C:\\data\\b.npy,2.0\n", "b\t2\na 1\t0"}) {
      write("set.csv", table);
      QVERIFY2((score(passingOn(3)).models[0].confusion == Confusion{{{0, 0}, 1}, {{2, 1}, 1}}), table);
    }
    write("set.csv", "file,label\nb.npy,3\na 1.npy,0\n");
    QVERIFY(score(passingOn(3)).failures.first.at(0).message.ends_with("classes are 0 to 2"));
    write("set.csv", "b.npy,1\nb.npy,2\n");
    VERIFY_FAILS_WITH(score(passingOn(3)), "two answers");
  }

  void twoClassesGetACurveAndLimitsGateTheResult() {
    write("rows.csv", "a,b,label\n0.9,0.1,0\n0.6,0.4,0\n0.65,0.35,1\n0.2,0.8,1\n");
    const Evaluation result = score(passingOn(2), {}, "rows.csv");
    // Three of the four pairs of a positive and a negative are in order.
    QCOMPARE(result.models[0].curve.area().value(), 0.75);
    QCOMPARE(brokenLimits(result, {parseShare("75%")}).size(), 0U);
    QCOMPARE(brokenLimits(result, {0.76}).size(), 1U);
    VERIFY_FAILS_WITH(parseShare("80"), "write 0.8 or 80%");
  }

  void theIntervalIsWilsons() {
    // Newcombe (1998), the first example.
    const auto [low, high] = Rate{81, 263}.interval();
    QVERIFY(std::abs(low - 0.2553) < 1e-4 && std::abs(high - 0.3662) < 1e-4);
  }

  void thePageKeepsNamesAsText() {
    writeSample("0/<b>.npy", {0, 1});
    const std::string page = evaluationPage(score(passingOn(2)), std::vector<SampleOutcome>{{0, "<b>", 0, {{1}}}});
    QVERIFY(page.find("&#60;b&#62;") != std::string::npos);
  }

  void aYoloHeadGivesTheBestOfOverlappingBoxes() {
    constexpr int32_t cells = 16 + 4 + 1;
    ModelBuilder b;
    b.input("picture", {ElementType::Float32, {1, 32, 32, 3}});
    b.outputs({b.tensor("head", {ElementType::Float32, {1, 6, cells}})});
    std::vector<float> head(size_t{6} * cells);
    for (int box = 0; const std::vector<float>& row :
                      {std::vector<float>{16, 16, 8, 8, 0.7F, 0}, {17, 16, 8, 8, 0.9F, 0}, {16, 16, 8, 8, 0, 0.5F}}) {
      for (int channel = 0; channel < 6; ++channel) head[channel * cells + box] = row[channel];
      ++box;
    }
    const ModelOutputs outputs{b.model(), findEntryPoint(b.model()), {share(Array::of({1, 6, cells}, head))}};
    const std::vector<Detection> found = chooseReading(outputs).scene(outputs).detections;
    QCOMPARE(found.size(), 2U);
    QCOMPARE(found[0].topLeft.x, 13.0 / 32);
    QCOMPARE(found[1].index, 1);
  }

  void readsWhatBoardsPrint() {
    for (const char* log :
         {"output: -128, 5, 16, 127", "[00:00:01.250,000] <inf> app: Output tensor 0: [-128 5 16 127]",
          "\x1b[0;32mI (31) tag: scores = {-128,5,\x1b[0m\nheap: 99\n16,127}",
          "12:00:01.123 -> output[0] = -128\n12:00:01.124 -> output[1] = 5\nbooting\noutput[2] = 16\noutput[3] = 127",
          "output_0:\n0x80 0x05\n0x10 0x7F", "output:\n00000000: 80 05 10 7f  |....|", "output: 8005107f",
          "output: ffffff80 00000005 00000010 0000007f", "output: 128 5 16 127", "ready\n-128\n5\n16\n127\n",
          "weights: 1 2 3\n4 5\noutput (int8): -128 5 16 127"})
      QVERIFY2(logged(log) == "0=-128 1=5 2=16 3=127 |", log);
    QCOMPARE(logged("output[2..3]: 7 8\noutput: 1 2 ...\noutput: 3"), "0=1 1=2 2=7 3=8 |0=3 |");
    QCOMPARE(logged("output: 0x3fc00000", ElementType::Float32), "0=1.5 |");
    QCOMPARE(logged("output: 1.25*2^-1 2.5", ElementType::Float32), "0=0.625 1=2.5 |");
    VERIFY_FAILS_WITH(logged("output: 1 2 3 4 5"), "it has 4 elements");
    VERIFY_FAILS_WITH(logged("other: 1 2 3 4"), "named after a tensor");
  }
};

FLATLENS_TEST_SUITE(SamplesTest)

}  // namespace flatlens::test

#include "core/base/text.h"
#include "samples_test.moc"
