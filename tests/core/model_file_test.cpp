#include "core/formats/model_file.h"

#include <random>

#include <QTemporaryDir>

#include <flatbuffers/flatbuffers.h>

#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/flatbuffer/model_schema.h"
#include "core/formats/flatbuffer/npu_bytecode.h"
#include "core/formats/flatbuffer/records.h"
#include "core/model/constants.h"
#include "core/schema/flexbuffer.h"
#include "core/tools/edit/history.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ModelFileTest : public QObject {
  Q_OBJECT

  static constexpr TensorRef weights{SubgraphId(0), TensorId(1)};
  static constexpr OperatorRef adder{SubgraphId(0), OperatorId(0)};

  static ModelBuilder adding(const Format* format = Format::TfLite) {
    ModelBuilder builder(format);
    const TensorId x = builder.input("x", {ElementType::Float32, {3}});
    const TensorId w = builder.constant("w", Array::of<float>({3}, {1, 2, 3}));
    const TensorId y = builder.tensor("y", {ElementType::Float32, {3}});
    builder.op("ADD", {x, w}, {y});
    builder.outputs({y});
    return builder;
  }

  static ModelPtr reopened(const Model& model) { return parseModelFile(fileBytes(model)).model; }
  static Record rootOf(const Bytes& file) { return parseFlatbuffer(file, tableType("tflite.Model")).root; }
  static Bytes sample() { return readFile(sourcePath("resources/samples/digits_int8.tflite")); }

  static Bytes withUnknownField() {
    flatbuffers::FlatBufferBuilder builder;
    const auto start = builder.StartTable();
    builder.AddElement<uint32_t>(flatbuffers::FieldIndexToOffset(0), 3, 0);
    builder.AddElement<uint32_t>(flatbuffers::FieldIndexToOffset(40), 7, 0);
    builder.Finish(flatbuffers::Offset<void>(builder.EndTable(start)), "TFL3");
    return Bytes::copyOf(builder.GetBufferPointer(), builder.GetSize());
  }

 private slots:
  void anUneditedModelSavesItsOwnBytes() {
    const ModelFile file = parseModelFile(sample());
    History history(file.model);
    history.apply({{"set-description", "other"}});
    QVERIFY(serializeModel(*history.current(), file) != std::vector{sample()});
    history.undo();
    QVERIFY(serializeModel(*history.current(), file) == std::vector{sample()});
  }

  void anEditChangesItsOwnFieldAlone() {
    const ModelPtr model = parseModelFile(sample()).model;
    const Bytes saved = fileBytes(*applyEdit(*model, {{"set-description", std::string(999, 'x')}}));
    const Record before = rootOf(sample());
    const Record after = rootOf(saved);
    QCOMPARE(after.text("description").size(), 999U);
    for (const char* field : {"subgraphs", "buffers", "operator_codes", "metadata"})
      QVERIFY2(after.tables(field) == before.tables(field), field);
    // libzip reads the whole file as an archive only if its offsets were moved.
    QVERIFY(readZip(saved).at(0).content.text().starts_with("zero\none\n"));
  }

  void buffersAreAligned() {
    const Bytes saved = fileBytes(*parseModelFile(sample()).model);
    const Record root = rootOf(saved);
    for (const Record& buffer : root.tables("buffers"))
      if (buffer.has("data")) QCOMPARE((buffer.bytes("data").data() - saved.data()) % 16, 0);
  }

  void floatsKeepTheirBits() {
    ModelBuilder builder = adding();
    const std::vector<float> scales{1.2e-8F, -0.0F, std::bit_cast<float>(0x7fa00001U)};
    builder.model().edit(weights).quantization = {scales, {0, -1, int64_t{1} << 40}, 0};
    builder.model().edit(adder).options = Record("SoftmaxOptions").setReal("beta", -0.0F);
    const ModelPtr model = reopened(builder.model());
    QVERIFY(Bytes::copyOf((*model)[weights].quantization.scales) == Bytes::copyOf(scales));
    QCOMPARE((*model)[weights].quantization.zeroPoints.back(), int64_t{1} << 40);
    QVERIFY(std::signbit((*model)[adder].options.real("beta")));
  }

  void dataPastTheFlatbufferMovesWithIt() {
    ModelBuilder builder = adding();
    Model& model = builder.model();
    model.buffers.edit(model[weights].buffer).outside = true;
    flexbuffers::Builder options(64, flexbuffers::BUILDER_FLAG_NONE);
    options.ForceMinimumBitWidth(flexbuffers::BIT_WIDTH_64);
    options.Map([&] {
      options.UInt("bytecode_offset", 1);
      options.UInt("bytecode_size", 4);
    });
    options.Finish();
    Operator& op = model.edit(adder);
    op.code = makeOperatorCode("CUSTOM:DISPATCH_OP");
    op.customOptions = Bytes::copyOf(options.GetBuffer());
    op.customOptionsOutside = true;
    op.bytecode = Bytes::copyOf("CODE");
    model.appendix.unclaimed = {Bytes::copyOf("a signature")};

    const Bytes saved = fileBytes(*applyEdit(*reopened(model), {{"set-description", std::string(5000, 'x')}}));
    const Record root = rootOf(saved);
    const Record& buffer = root.tables("buffers").at(1);
    QCOMPARE(buffer.integer("offset") % 16, 0);
    QCOMPARE(saved.slice(buffer.integer("offset"), buffer.integer("size")).toVector<float>(),
             (std::vector<float>{1, 2, 3}));
    QCOMPARE(saved.slice(dispatchBytecodeRange((*parseModelFile(saved).model)[adder])->offset, 4).text(), "CODE");
    QVERIFY(saved.text().ends_with("a signature"));
  }

  void bytecodeNamedInMetadataMovesWithIt() {
    ModelBuilder builder = adding();
    Model& model = builder.model();
    const std::string text = "<npu_byte_code>1,4cccccccccccccccccc";
    model.metadata = {{"NPU_BYTE_CODE", model.buffers.add({.data = Bytes::copyOf(text)})}};
    model.appendix.bytecode = Bytes::copyOf("CODE");
    const Bytes saved = fileBytes(model);
    const Bytes entry = *parseModelFile(saved).model->findMetadata("NPU_BYTE_CODE");
    QCOMPARE(entry.text(), "<npu_byte_code>4096,4ccccccccccccccc");
    QCOMPARE(saved.slice(4096, 4).text(), "CODE");
  }

  void referencesFollowADeletion() {
    ModelBuilder builder;
    const TensorId unused = builder.tensor("unused", {});
    const TensorId x = builder.input("x", {});
    builder.op("CALL", {x, TensorId()}, {}, Record("CallOptions").setInteger("subgraph", 2));
    builder.subgraph().tensors.remove(unused);
    builder.model().subgraphs.remove(builder.beginSubgraph("gone"));
    builder.beginSubgraph("callee");
    const Operator op = (*reopened(builder.model()))[adder];
    QVERIFY(op.inputs == (std::vector{TensorId(0), TensorId()}));
    QCOMPARE(op.options.integer("subgraph"), 1);
  }

  void idsAreNotGivenOutAgainAfterAnUndo() {
    const Model original = adding().model();
    Model first = original;
    Model second = original;
    QVERIFY(first.subgraphs.edit(SubgraphId(0)).tensors.add({}) !=
            second.subgraphs.edit(SubgraphId(0)).tensors.add({}));
    QCOMPARE(original.subgraphs[SubgraphId(0)].tensors.size(), 3U);
  }

  void circleHasItsOwnNumbers() {
    ModelBuilder builder = adding(Format::Circle);
    builder.model().edit(weights).type = ElementType::UInt4;
    builder.model().edit(adder).code = makeOperatorCode("INSTANCE_NORM");
    builder.model().edit(adder).options = Record("InstanceNormOptions").setReal("epsilon", 0.5F);
    const Bytes saved = fileBytes(builder.model());
    QCOMPARE(saved.text().substr(4, 4), "CIR0");
    const Record root = parseFlatbuffer(saved, tableType("circle.Model")).root;
    QCOMPARE(root.tables("subgraphs")[0].tables("tensors")[1].integer("type"), -1);
    const ModelPtr model = parseModelFile(saved).model;
    QCOMPARE((*model)[weights].type, ElementType::UInt4);
    QCOMPARE((*model)[adder].options.real("epsilon"), 0.5F);
    const Record oldCode = Record("OperatorCode").setInteger("deprecated_builtin_code", -2);
    QCOMPARE(builtinCodeOf(oldCode, Format::Circle), -2);
    QCOMPARE(builtinCodeOf(oldCode, Format::TfLite), 0);
  }

  void newerContentIsKeptOrTheSaveStops() {
    const ModelFile file = parseModelFile(withUnknownField());
    QVERIFY(serializeModel(*file.model, file) == std::vector{file.bytes});
    const ModelPtr edited = applyEdit(*file.model, {{"set-description", "x"}});
    VERIFY_FAILS_WITH(serializeModel(*edited, file), "field 40 of tflite.Model");
    QCOMPARE(rootOf(serializeModel(*edited, file, UnknownContent::Drop).at(0)).text("description"), "x");
  }

  void damageIsNamedWithItsPlace() {
    Record root = rootOf(fileBytes(adding().model()));
    VERIFY_FAILS_WITH(parseModelFile(buildFlatbuffer(root.setTables("buffers", {Record("Buffer")}), "TFL3")),
                      "subgraphs[0].tensors[1]: there is no buffer 1");
    VERIFY_FAILS_WITH(parseModelFile(sample().slice(0, 6000)), "cut short");
    VERIFY_FAILS_WITH(parseModelFile(Bytes()), "empty");
    VERIFY_FAILS_WITH(openModelFile("/no/such/model.tflite"), "/no/such/model.tflite");
  }

  void aDamagedFileOpensAndSavesOrIsRefused() {
    std::mt19937 random(2);
    const Bytes whole = sample();
    int opened = 0;
    for (int round = 0; round < 3000; ++round) {
      Bytes damaged = Bytes::copyOf(whole.text());
      for (int flips = 0; flips < 3; ++flips) damaged.writable()[8 + random() % (whole.size() - 8)] = random();
      ModelPtr model;
      if (errorOf([&] { model = parseModelFile(damaged).model; }) != "(no error)" || !model->unknownContent.empty())
        continue;
      ++opened;
      QCOMPARE(reopened(*model)->subgraphs.size(), model->subgraphs.size());
    }
    QVERIFY(opened > 500 && opened < 2900);
  }

  void aFailedSaveLeavesTheOldFile() {
    const QTemporaryDir folder;
    const std::string path = folder.filePath("model.tflite").toStdString();
    writeFile(path, sample());
    std::stop_source stop;
    const Progress cancelling{stop.get_token(), [&](double) { stop.request_stop(); }};
    QVERIFY_THROWS_EXCEPTION(Cancelled,
                             saveModel(path, *parseModelFile(sample()).model, {}, UnknownContent::Refuse, cancelling));
    QVERIFY(readFile(path) == sample());
    QCOMPARE(QDir(folder.path()).entryList(QDir::Files).size(), 1);
  }

  void packedIntegersStartInTheLowBits() {
    ModelBuilder builder;
    Tensor tensor{.type = ElementType::Int4, .shape = {3}};
    tensor.buffer = builder.model().buffers.add({.data = Bytes::copyOf("\xf1\x08")});
    QCOMPARE(decodeConstant(builder.model(), tensor).integers(), (std::vector<int64_t>{1, -1, -8}));
    QCOMPARE(encodeConstant(decodeConstant(builder.model(), tensor)).text(), "\xf1\x08");
    tensor.type = ElementType::Int2;
    tensor.shape = {6};
    QCOMPARE(decodeConstant(builder.model(), tensor).integers(), (std::vector<int64_t>{1, 0, -1, -1, 0, -2}));
    tensor.shape = {9};
    VERIFY_FAILS_WITH(decodeConstant(builder.model(), tensor), "needs 3 bytes but has 2");
  }
};

FLATLENS_TEST_SUITE(ModelFileTest)

}  // namespace flatlens::test

#include "model_file_test.moc"
