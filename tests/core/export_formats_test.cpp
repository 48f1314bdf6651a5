#include "core/base/csv.h"
#include "core/base/text.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/model_file.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "core/tools/export/model_copies.h"
#include "core/tools/export/model_tables.h"
#include "core/tools/export/weights.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class ExportFormatsTest : public QObject {
  Q_OBJECT

  static std::map<std::string, Array> arraysOf(ExportSubject& subject, WeightValues values) {
    std::map<std::string, Array> arrays;
    for (const auto& [name, array] : parseNpz(weightsNpz(subject, values))) arrays.emplace(name, array);
    return arrays;
  }

  static std::vector<std::string> columnOf(const ExportTable& table, std::string_view key) {
    const auto column = std::ranges::find(table.columns, key, &ExportTable::Column::key) - table.columns.begin();
    std::vector<std::string> cells;
    cells.reserve(table.rows.size());
    for (const std::vector<std::string>& row : table.rows) cells.push_back(row.at(column));
    return cells;
  }

 private slots:
  void aNameCannotPassForAnotherKey() {
    ModelBuilder builder;
    for (const char* name : {"t:0:1", "", "w.npy"}) builder.constant(name, Array::of<int32_t>({1}, {7}));
    ExportSubject subject("m", {}, builder.build());
    const std::map<std::string, Array> arrays = arraysOf(subject, WeightValues::Stored);
    QVERIFY(arrays.contains("t:0:0") && arrays.contains("t:0:1") && arrays.contains("t:0:2"));
  }

  void showsAndKeepsAnIndexThatNamesNothing() {
    ModelBuilder builder;
    builder.outputs({danglingId(99), danglingId(-5)});
    const ModelPtr model = parseModelFile(fileBytes(builder.model())).model;
    const std::vector<TensorId>& outputs = model->subgraphs[SubgraphId(0)].outputs;
    QCOMPARE(referenceText(TensorRef{SubgraphId(0), outputs[0]}), "t:0:99");
    QCOMPARE(referenceText(TensorRef{SubgraphId(0), outputs[1]}), "t:0:-5");
  }

  void onlyNumbersMayStartLikeAFormula() {
    QCOMPARE(csvText("-1e-5"), "-1e-5");
    QCOMPARE(csvText("-e1"), "'-e1");
    QCOMPARE(groupedDigits(-1234), "-1,234");
  }

  void unpacksAndDequantizesWeights() {
    ModelBuilder builder;
    const TensorId packed = builder.constant("w", Array::of<uint8_t>({2}, {0xf1, 0x87}), {{0.5F, 2}, {1, 0}});
    builder.subgraph().tensors.edit(packed).type = ElementType::Int4;
    builder.subgraph().tensors.edit(packed).shape = {2, 2};
    builder.constant("w", Array::of<int32_t>({1}, {7}));
    builder.constant("../up", Array::of<Half>({1}, {Half(1.5F)}));
    ExportSubject subject("m", {}, builder.build());
    QCOMPARE(arraysOf(subject, WeightValues::Stored).at("w"), Array::of<int8_t>({2, 2}, {1, -1, 7, -8}));
    const std::map<std::string, Array> expected{{"w", Array::of<float>({2, 2}, {0, -1, 14, -16})},
                                                {"t:0:1", Array::of<int32_t>({1}, {7})},
                                                {"t:0:2", Array::of<float>({1}, {1.5F})}};
    QCOMPARE(arraysOf(subject, WeightValues::Real), expected);
    QVERIFY(subject.notices().empty());
  }

  void looksUpCompressedWeightsByChannel() {
    ModelBuilder builder;
    // The three-bit indices 1, 0, 2 and 1.
    const TensorId packed =
        builder.constant("w", Array::of<uint8_t>({2}, {0b00100001, 0b00010000}), {{1, 1}, {0, 0}, 1});
    builder.subgraph().tensors.edit(packed).type = ElementType::Int8;
    builder.subgraph().tensors.edit(packed).shape = {2, 2};
    Model& model = builder.model();
    const Bytes tables = Bytes::copyOf(std::vector<int8_t>{10, 11, 12, 20, 21, 22});
    Record entry("compression.LutTensor");
    entry.setInteger("value_buffer", model.buffers.add({.data = tables}).value).setInteger("index_bitwidth", 3);
    const Record root = Record("compression.Metadata")
                            .setTables("subgraphs", {Record("compression.Subgraph").setTables("lut_tensors", {entry})});
    model.metadata.push_back({"COMPRESSION_METADATA", model.buffers.add({.data = buildFlatbuffer(root, nullptr)})});
    ExportSubject subject("m", {}, builder.build());
    QCOMPARE(arraysOf(subject, WeightValues::Stored).at("w"), Array::of<int8_t>({2, 2}, {11, 20, 12, 21}));
  }

  void keepsTheBytesOfWhatItCannotDecode() {
    ModelBuilder builder;
    const Array bytes = Array::of<uint8_t>({3}, {1, 2, 3});
    builder.subgraph().tensors.edit(builder.constant("short", bytes)).type = ElementType::Float32;
    ExportSubject subject("m", {}, builder.build());
    QCOMPARE(arraysOf(subject, WeightValues::Stored), (std::map<std::string, Array>{{"short.undecoded", bytes}}));
    QCOMPARE(subject.notices().size(), 1U);
  }

  void aSelectionKeepsItsIndicesAndItsConstants() {
    const ArrayType row{ElementType::Float32, {1, 4}};
    ModelBuilder builder;
    const TensorId x = builder.input("x", row), before = builder.tensor("before", row),
                   wide = builder.tensor("wide", row), sum = builder.tensor("sum", row), y = builder.tensor("y", row);
    builder.op("RELU", {x}, {before});
    builder.op("DEQUANTIZE", {builder.constant("half", Array::zeros({ElementType::Float16, {1, 4}}))}, {wide});
    const OperatorId add = builder.op("ADD", {before, wide}, {sum});
    builder.op("TANH", {sum}, {y});
    builder.outputs({y});
    const ExportSubject subject("m", {}, builder.build(), ExportPart{SubgraphId(0), {add}});
    using Cells = std::vector<std::string>;
    QCOMPARE(columnOf(operatorTable(subject), "id"), (Cells{"op:0:1", "op:0:2"}));
    QCOMPARE(columnOf(tensorTable(subject), "name"), (Cells{"before", "wide", "sum", "half"}));
    QCOMPARE(columnOf(tensorTable(subject), "kind"), (Cells{"input", "intermediate", "output", "constant"}));

    const Bytes file = joinedBytes(flatbufferCopy(subject, Format::TfLite).front().pieces);
    const ExportSubject saved("m", {}, parseModelFile(file).model);
    QCOMPARE(columnOf(operatorTable(saved), "type"), (Cells{"DEQUANTIZE", "ADD"}));
  }

  void aCellIsNeverAFormula() {
    QCOMPARE(tableCsv({{{"a"}, {"b"}}, {{"=1+1", "-3"}, {"x;=2", "say \"hi\",\n\xff"}}}),
             "a,b\n'=1+1,-3\n\"x;=2\",\"say \"\"hi\"\",\n\uFFFD\"\n");
  }
};

FLATLENS_TEST_SUITE(ExportFormatsTest)

}  // namespace flatlens::test

#include "export_formats_test.moc"
