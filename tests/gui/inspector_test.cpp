#include <QAbstractItemModelTester>
#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QSpinBox>
#include <QTabBar>

#include "core/base/files.h"
#include "core/samples/npy.h"
#include "tests/gui_support/window_fixture.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"
#include "views/inspector/histogram_view.h"
#include "views/inspector/image_view.h"
#include "views/inspector/shown_values.h"
#include "views/inspector/tensor_view.h"
#include "views/inspector/value_grid.h"

namespace flatlens::test {

class InspectorTest : public QObject {
  Q_OBJECT

  static constexpr TensorRef weights{SubgraphId(0), TensorId(0)};

  static Model holding(const Array& value, const Quantization& quantization = {}) {
    ModelBuilder builder;
    builder.constant("w", value, quantization);
    return builder.model();
  }

  /// Each element is its own row-major index.
  template <typename T>
  static Array counting(const Shape& shape) {
    std::vector<T> values(elementCount(shape));
    std::iota(values.begin(), values.end(), T{0});
    return Array::of(shape, values);
  }

  static void inspect(WindowFixture& fixture, const Model& model) {
    fixture.open(model).inspect(weights);
    fixture.settle();
  }

  static QString cell(WindowFixture& fixture, int row, int column) {
    return fixture.find<ValueGrid>().model()->index(row, column).data().toString();
  }

  static void showTab(WindowFixture& fixture, const QString& title) {
    auto& tabs = fixture.find<QTabBar>("inspectorTabs");
    for (int i = 0; i < tabs.count(); ++i)
      if (tabs.tabText(i) == title) tabs.setCurrentIndex(i);
    fixture.settle();
  }

 private slots:
  void slicesAnyRank() {
    WindowFixture fixture;
    inspect(fixture, holding(counting<int32_t>({2, 3, 4, 5, 6})));
    const QAbstractItemModelTester tester(fixture.find<ValueGrid>().model());
    QCOMPARE(cell(fixture, 4, 5), "29");
    fixture.find<QSpinBox>("index0").setValue(1);
    fixture.find<QSpinBox>("index2").setValue(3);
    QCOMPARE(cell(fixture, 1, 2), QString::number(360 + 3 * 30 + 6 + 2));
    emit fixture.find<QComboBox>("columnAxis").activated(fixture.find<QComboBox>("columnAxis").findText("axis 1 (3)"));
    QCOMPARE(fixture.find<ValueGrid>().model()->columnCount(), 3);
    QCOMPARE(cell(fixture, 1, 2), QString::number(360 + 2 * 120 + 3 * 30 + 6));
    QTest::keyClick(&fixture.find<ValueGrid>(), Qt::Key_Down, Qt::ShiftModifier);
    QCOMPARE(fixture.find<QLabel>("readout").text(), "[1,0,3,1,0] = 456");
    QTest::keyClick(&fixture.find<ValueGrid>(), Qt::Key_C, Qt::ControlModifier);
    QCOMPARE(QApplication::clipboard()->text(), "450\n456");
  }

  void showsRealOrStoredValues() {
    WindowFixture fixture;
    inspect(fixture, holding(Array::of<int8_t>({2, 2}, {-128, 2, 3, 127}), {{0.5F, 2.0F}, {2, 0}, 0}));
    QCOMPARE(cell(fixture, 0, 0) + ' ' + cell(fixture, 1, 1), "-65 254");
    QCOMPARE(fixture.find<QLabel>("Mean").text(), "48.75");
    QCOMPARE(fixture.find<QLabel>("Zeros").text(), "1 (25%)");
    QCOMPARE(fixture.find<QLabel>("Saturated").text(), "2 (50%)");
    fixture.find<QComboBox>("valueForm").setCurrentIndex(1);
    fixture.settle();
    QCOMPARE(cell(fixture, 0, 0), "-128");
    const Histogram& histogram = fixture.find<HistogramView>().histogram();
    QCOMPARE(histogram.counts.size(), 128);
    QCOMPARE(histogram.counts[65], 2);
  }

  void showsEveryEncoding_data() {
    QTest::addColumn<QString>("kind");
    QTest::addColumn<QString>("cells");
    QTest::newRow("int4") << "int4"
                          << "-8 7 -1";
    QTest::newRow("float16") << "float16"
                             << "1 -2.5 65504";
    QTest::newRow("string") << "string"
                            << R"(<b>a  two\x0alines)";
    QTest::newRow("sparse") << "sparse"
                            << "0 0 9";
  }

  void showsEveryEncoding() {
    QFETCH(QString, kind);
    const std::vector<std::string> words{"<b>a", "", "two\nlines"};
    Model model = holding(kind == "float16"  ? Array::of<Half>({3}, {Half(1), Half(-2.5), Half(65504)})
                          : kind == "string" ? Array::ofStrings({3}, words)
                          : kind == "int4"   ? Array::of<uint8_t>({2}, {0x78, 0x0f})
                                             : Array::of<float>({1}, {9}));
    Tensor& tensor = model.edit(weights);
    tensor.shape = {3};
    if (kind == "int4") tensor.type = ElementType::Int4;
    if (kind == "sparse") {
      Record axis("DimensionMetadata");
      axis.setInteger("format", 1)
          .setTable("array_segments", Record("Int32Vector").setIntegers("values", {0, 1}))
          .setTable("array_indices", Record("Int32Vector").setIntegers("values", {2}));
      tensor.sparsity =
          Record("SparsityParameters").setIntegers("traversal_order", {0}).setTables("dim_metadata", {axis});
    }
    WindowFixture fixture;
    inspect(fixture, model);
    QTEST(cell(fixture, 0, 0) + ' ' + cell(fixture, 1, 0) + ' ' + cell(fixture, 2, 0), "cells");
  }

  void followsComputedValues() {
    WindowFixture fixture;
    Document& document = fixture.open(loopModel());
    const TensorRef sum{SubgraphId(0), TensorId(2)};
    document.inspect(sum);
    fixture.settle();
    QVERIFY(fixture.find<QLabel>("inspectorMessage").text().contains("no value yet"));
    ArrayPtr value = share(Array::of<float>({1, 4}, {5, 6, 7, 8}));
    document.setValueSource([&](TensorRef tensor) { return tensor == sum ? value : nullptr; });
    fixture.settle();
    QCOMPARE(cell(fixture, 3, 0), "8");
    value = share(Array::of<float>({}, {-1}));
    emit document.valuesChanged();
    fixture.settle();
    QCOMPARE(cell(fixture, 0, 0), "-1");
    document.setValueSource({});
  }

  void showsAnOperatorsWeightsBeforeARun() {
    ModelBuilder builder;
    const ArrayType pair{ElementType::Float32, {2}};
    const TensorId halves = builder.constant("halves", Array::of<Half>({2}, {Half(3), Half(4)}));
    const TensorId floats = builder.tensor("floats", pair);
    builder.op("DEQUANTIZE", {halves}, {floats});
    const OperatorId mul = builder.op("MUL", {builder.input("x", pair), floats}, {builder.tensor("y", pair)});
    WindowFixture fixture;
    fixture.open(builder.model()).select({OperatorRef{SubgraphId(0), mul}});
    fixture.panel("inspector");
    QCOMPARE(fixture.find<QLabel>("inspected").text() + ' ' + cell(fixture, 1, 0), "halves 4");
  }

  void handsEditedCellsToAFeature() {
    WindowFixture fixture;
    QString handed;
    fixture.window().hooks().elementEditors = {{[](Document&, const InspectedElement&) { return true; },
                                                [&](Document&, const InspectedElement& element, const QString& text) {
                                                  handed = QString::number(element.index) + '=' + text;
                                                }}};
    inspect(fixture, holding(counting<float>({2, 3})));
    auto& grid = fixture.find<ValueGrid>();
    grid.edit(grid.model()->index(1, 1));
    auto* editor = grid.findChild<QLineEdit*>();
    editor->setText("0.25");
    QTest::keyClick(editor, Qt::Key_Return);
    QTRY_COMPARE(handed, "4=0.25");
  }

  void findsOneNanAmongMillions() {
    constexpr int size = 3'000'000;
    constexpr int planted = 2'345'678;
    Array values = Array::zeros({ElementType::Float32, {size}});
    values.writable<float>()[planted] = NAN;
    WindowFixture fixture;
    inspect(fixture, holding(values));
    QCOMPARE(fixture.find<QLabel>("NaN").text(), "1 (<0.1%)");
    emit fixture.find<QLabel>("nextNonFinite").linkActivated({});
    fixture.settle();
    const QModelIndex current = fixture.find<ValueGrid>().currentIndex();
    QCOMPARE(current.data(), "NaN");
    QCOMPARE(current.model()->headerData(current.row(), Qt::Vertical), QString::number(planted));

    showTab(fixture, "Heat Map");
    const QImage image = fixture.find<ImageView>().images().images.at(0);
    const std::span pixels(reinterpret_cast<const QRgb*>(image.bits()), image.sizeInBytes() / 4);
    QCOMPARE(image.size(), fixture.find<ImageView>().tileRect(0).size().toSize());
    QCOMPARE(std::ranges::count(pixels, ColourScale::nonFinite), 1);
  }

  void drawsPicturesAndTiles() {
    WindowFixture fixture;
    inspect(fixture, holding(Array::of<uint8_t>({1, 2, 2, 3}, {255, 0, 0, 0, 255, 0, 0, 0, 255, 10, 20, 30})));
    auto& view = fixture.find<ImageView>();
    showTab(fixture, "Picture");
    QCOMPARE(view.images().images.at(0).pixel(1, 0), qRgb(0, 255, 0));
    QCOMPARE(view.images().images.at(0).pixel(1, 1), qRgb(10, 20, 30));
    showTab(fixture, "Tiles");
    QCOMPARE(view.images().images.size(), 3);
    QCOMPARE(view.images().images[2].pixel(0, 1), view.images().scale.atShare(1));
    QTest::mouseClick(&view, Qt::LeftButton, {}, view.tileRect(1).bottomRight().toPoint() - QPoint(3, 3));
    QVERIFY(fixture.find<QLabel>("readout").text().startsWith("[0,1,1,1] = 20"));
  }

  void savesNpyAndCsv() {
    const QTemporaryDir folder;
    const auto saved = [&](const Array& value, const Quantization& quantization, const QString& name) {
      saveTensor(folder.filePath(name), ShownValues(holding(value, quantization), weights, value, true));
      return readFile(folder.filePath(name).toStdString());
    };
    const Array stored = Array::of<int8_t>({2, 2}, {1, 2, 3, -4});
    QVERIFY(parseNpy(saved(stored, {{0.5F}, {1}}, "a.npy")) == Array::of<float>({2, 2}, {0, 0.5, 1, -2.5}));
    QCOMPARE(saved(stored, {}, "a.CSV").text(), "1,2\n3,-4\n");
    const std::vector<std::string> words{"=1+1", "say \"a,b\""};
    QCOMPARE(saved(Array::ofStrings({2}, words), {}, "b.csv").text(), "\"'=1+1\"\n\"say \"\"a,b\"\"\"\n");
    VERIFY_FAILS_WITH(saved(stored, {}, "absent/a.csv"), "cannot write");
  }
};

FLATLENS_TEST_SUITE(InspectorTest)

}  // namespace flatlens::test

#include "inspector_test.moc"
