#include <QStringEncoder>

#include "core/base/files.h"
#include "core/model/graph_nodes.h"
#include "core/samples/labels.h"
#include "core/samples/npy.h"
#include "core/samples/number_table.h"
#include "core/samples/random_values.h"
#include "core/samples/sound.h"
#include "core/samples/value_file.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class InputFilesTest : public QObject {
  Q_OBJECT

  using Numbers = std::vector<double>;

  static Numbers numbersOf(const Array& array) {
    Numbers numbers(array.size());
    for (int64_t i = 0; i < array.size(); ++i) numbers[i] = array.number(i);
    return numbers;
  }

  static Tensor tensorOf(ElementType type, Shape shape, Quantization quantization = {}) {
    return {.type = type, .shape = std::move(shape), .hasRank = true, .quantization = std::move(quantization)};
  }

  static Bytes npyWith(const std::string& header, const std::string& data) {
    return Bytes::copyOf(std::string("\x93NUMPY\1", 7) + '\0' + static_cast<char>(header.size()) + '\0' + header +
                         data);
  }

  static std::string words(const std::vector<uint32_t>& values) { return std::string(Bytes::copyOf(values).text()); }

  /// A BMP of two pixels side by side: (10, 20, 30) and (200, 100, 0).
  static Bytes twoPixels() {
    return Bytes::copyOf("BM" + words({62, 0, 54, 40, 2, 1, 0x200001, 0, 8, 0, 0, 0, 0, 0x0a141e, 0xc86400}));
  }

  static Bytes stereoWav(uint32_t rate, const std::vector<int16_t>& samples) {
    const auto size = static_cast<uint32_t>(2 * samples.size());
    return Bytes::copyOf("RIFF" + words({36 + size}) + "WAVEfmt " + words({16, 0x20001, rate, 4 * rate, 0x100004}) +
                         "data" + words({size}) + std::string(Bytes::copyOf(samples).text()));
  }

 private slots:
  void npyInEitherOrderAndEndianness() {
    const Array array = parseNpy(npyWith("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }",
                                         std::string("\0\1\0\4\0\2\0\5\0\3\1\0", 12)));
    QCOMPARE(array.shape(), (Shape{2, 3}));
    QCOMPARE(numbersOf(array), (Numbers{1, 2, 3, 4, 5, 256}));
    QVERIFY(parseNpy(writeNpy(array)) == array);
    const Array text = parseNpy(
        npyWith("{'descr': '<U2', 'fortran_order': False, 'shape': (), }", std::string("\xe9\0\0\0\0\0\0\0", 8)));
    QCOMPARE(text.string(0), "é");
    const Array brain = parseNpy(npyWith("{'descr': '<V2', 'shape': (2,)}", "\xc0\x3f\x20\xc1"));
    QCOMPARE(numbersOf(valueFromArray(brain, tensorOf(ElementType::Float32, {2})).value), (Numbers{1.5, -10}));
    VERIFY_FAILS_WITH(parseNpy(npyWith("{'descr': '<f4', 'shape': (9,)}", "1234")), "cut short");
    VERIFY_FAILS_WITH(parseNpy(npyWith("{'descr': '|O', 'shape': (1,)}", "")), "pickled");
  }

  void textAsPeopleSaveIt_data() {
    QTest::addColumn<QByteArray>("file");
    QTest::newRow("plain") << QByteArray("1.5,-2\n3,4e1\n");
    QTest::newRow("windows") << QByteArray(
        "\xef\xbb\xbf"
        "1.5,-2\r\n\r\n3,40\r\n");
    QTest::newRow("semicolons") << QByteArray("Mesures de 2024;\nx;é\n1,5;-2\n;\n3;40\n");
    QTest::newRow("quoted") << QByteArray("\"1,5\",\"-2\"\n\"3\",\"40\"");
    QTest::newRow("tabs") << QByteArray(
        "1.5\t\xe2\x88\x92"
        "2\n3\t+40\t\n");
    QTest::newRow("printed by numpy") << QByteArray("# note\n[[ 1.5 -2. ]\n [ 3.  40. ]]");
    QTest::newRow("C") << QByteArray("const float x[4] = {\n  1.5, -2, 3,\n  40,\n};\n");
    QTest::newRow("utf-16") << QByteArray(
        QStringEncoder(QStringEncoder::Utf16LE, QStringEncoder::Flag::WriteBom)(u"1.5\n-2\n3\n40"));
  }

  void textAsPeopleSaveIt() {
    QFETCH(QByteArray, file);
    QCOMPARE(parseNumberTable(decodeText(Bytes::copyOf(file.toStdString()))).numbers, (Numbers{1.5, -2, 3, 40}));
  }

  void unclearTextIsRefusedWithItsLine() {
    VERIFY_FAILS_WITH(parseNumberTable("1,2\n3,x"), "line 2: 'x' is not a number");
    VERIFY_FAILS_WITH(parseNumberTable("1,,2"), "line 1 has an empty cell");
    VERIFY_FAILS_WITH(parseNumberTable("1.5;2\n1,000;3"), "line 2 has a comma");
    VERIFY_FAILS_WITH(parseNumberTable("7,\"1,500\""), "line 1 has a comma that may mark thousands");
    for (const char* text : {"1,2,3\n,5,6\n7,8,9", "1,2,3\n4,5,\n7,8,9", "1\t2\n\t4\n5\t6"})
      VERIFY_FAILS_WITH(parseNumberTable(text), "line 2 has an empty cell");
    VERIFY_FAILS_WITH(parseNumberTable("NA 2 3\n4 5 6"), "line 1: 'NA' is not a number");
  }

  void aSpreadsheetsErrorIsNoComment() {
    VERIFY_FAILS_WITH(parseNumberTable("1,2\n#DIV/0!,4\n5,6"), "line 2: '#DIV/0!' is not a number");
    VERIFY_FAILS_WITH(parseNumberTable("#WERT!\n4\n5"), "line 1: '#WERT!' is not a number");
    VERIFY_FAILS_WITH(parseNumberTable("#N/A;#N/A\n4;5"), "line 1: '#N/A' is not a number");
    VERIFY_FAILS_WITH(parseNumberTable("1.2.3\n4"), "line 1: '1.2.3' is not a number");
    QCOMPARE(parseNumberTable("#first\n1,2\n# SECOND\n3,4").numbers, (Numbers{1, 2, 3, 4}));
  }

  void aTablesRowsStayRows() {
    const auto shapeOf = [](const char* text, const Shape& signature) {
      Tensor tensor = tensorOf(ElementType::Float32, {});
      declarePartialShape(tensor, signature);
      return valueFromText(text, tensor, false).value.shape();
    };
    for (const char* text : {"7,8,1\n9,6,0", "id,x,y\n0,7,8\n1,9,6", "[[7,8,1],[9,6,0]]", "7,8,1,1\n9,6,0,0"})
      VERIFY_FAILS_WITH(shapeOf(text, {-1, 2}), "remove any index or label column");
    VERIFY_FAILS_WITH(shapeOf("time,x\n5,7", {-1, 1}), "remove any index or label column");
    VERIFY_FAILS_WITH(shapeOf("5,7\n6,8", {1, -1}), "remove any index or label column");
    VERIFY_FAILS_WITH(shapeOf("1,2,3\n4,5,6", {3, 2}), "2 rows of 3 columns are not the rows of FLOAT32[3,2]");
    VERIFY_FAILS_WITH(shapeOf("0,[7]\n1,[9]", {-1, 1}), "line 2: '1' is outside the brackets");
    VERIFY_FAILS_WITH(shapeOf("1,2\n3\n4,5,6", {-1, 2}), "line 2 has 1 value, but line 1 has 2");
    VERIFY_FAILS_WITH(shapeOf("0,1\n0.5,7", {-1, 2}), "line 1 may number the columns");
    VERIFY_FAILS_WITH(shapeOf("1,2\n3,4", {-1, -1, 2}), "give a .npy file");
    QCOMPARE(shapeOf("x,y\n0,1\n0.5,7", {-1, 2}), (Shape{2, 2}));
    QCOMPARE(shapeOf("1,2,3,4", {-1, 2}), (Shape{2, 2}));
    QCOMPARE(shapeOf("1,2,3,4\n5,6,7,8", {-1, 2, 2}), (Shape{2, 2, 2}));
    QCOMPARE(shapeOf("1,2,3\n4,5,6", {-1, -1}), (Shape{2, 3}));
    QCOMPARE(shapeOf("1,2,3", {-1, -1}), (Shape{1, 3}));
    QCOMPARE(shapeOf("1,2,3,4\n5,6", {2, 3}), (Shape{2, 3}));
  }

  void marginsAreNoGaps() {
    for (const char* text :
         {"a,b\n-,-\n1,2\n3,4", ",1,2,\n,3,4,", "1,2,3\n4,,", "[\n1,\n2, 3\n,4\n]", "\t1, 2,\n\t3, 4"})
      QCOMPARE(parseNumberTable(text).numbers, (Numbers{1, 2, 3, 4}));
    QCOMPARE(parseNumberTable("7;1,500").numbers, (Numbers{7, 1.5}));
  }

  void realNumbersAreQuantized() {
    const Tensor tensor = tensorOf(ElementType::Int8, {4}, {{0.5F}, {-10}});
    QCOMPARE(numbersOf(valueFromText("0.25 -0.25 1 900", tensor, false).value), (Numbers{-9, -11, -8, 127}));
    QCOMPARE(numbersOf(valueFromText("1 2 3 4", tensor, true).value), (Numbers{1, 2, 3, 4}));
    VERIFY_FAILS_WITH(valueFromText("1 2 3 400", tensor, true), "element 3 is 400");
    VERIFY_FAILS_WITH(valueFromArray(Array::zeros({ElementType::UInt8, {4}}), tensor),
                      "expected INT8[4] but found UINT8[4]");
  }

  void onlyDynamicAxesChangeSize() {
    Tensor tensor = tensorOf(ElementType::Float32, {1, 2});
    const Array batch = Array::zeros({ElementType::Float32, {3, 2}});
    VERIFY_FAILS_WITH(valueFromArray(batch, tensor), "expected FLOAT32[1,2] but found FLOAT32[3,2]");
    tensor.shapeSignature = {-1, 2};
    QCOMPARE(valueFromArray(batch, tensor).value.shape(), (Shape{3, 2}));
    QCOMPARE(valueFromText("1,2\n3,4", tensor, false).value.shape(), (Shape{2, 2}));
  }

  void rawBytesMustFillTheTensor() {
    ModelBuilder b;
    const TensorRef x{SubgraphId(0), b.input("x", {ElementType::Int16, {2}})};
    QCOMPARE(numbersOf(valueFromFile("a.BIN", Bytes::copyOf("\1\1\xff\xff"), b.model(), x).value), (Numbers{257, -1}));
    VERIFY_FAILS_WITH(valueFromFile("a.bin", Bytes::copyOf("123456"), b.model(), x), "6 bytes: expected 2 values");
  }

  void picturesFollowTheTensorsLayout() {
    QVERIFY(isPicture(twoPixels()));
    QCOMPARE(numbersOf(valueFromPicture(twoPixels(), tensorOf(ElementType::UInt8, {1, 1, 2, 3}), {}).value),
             (Numbers{10, 20, 30, 200, 100, 0}));
    const PictureOptions normalised{Normalization{{30, 20, 10}, {10}}, "", ChannelOrder::First, true};
    QCOMPARE(numbersOf(valueFromPicture(twoPixels(), tensorOf(ElementType::Float32, {1, 3, 1, 2}), normalised).value),
             (Numbers{0, -3, 0, 8, 0, 19}));
    QCOMPARE(numbersOf(valueFromPicture(twoPixels(), tensorOf(ElementType::Int8, {1, 1, 2, 1}), {}).value),
             (Numbers{18 - 128, 119 - 128}));
    VERIFY_FAILS_WITH(valueFromPicture(twoPixels(), tensorOf(ElementType::Float32, {1, 1, 2, 3}), {}),
                      "--mean 127.5 --std");
    const std::string oldPalette = "BM" + words({36, 0, 32, 12, 0x10001, 0x10001}) + "abcdef" + words({0});
    VERIFY_FAILS_WITH(decodePicture(Bytes::copyOf(oldPalette)), "very old");
    VERIFY_FAILS_WITH(decodePicture(twoPixels().slice(0, 58)), "cut short");
    VERIFY_FAILS_WITH(valueFromPicture(twoPixels(), tensorOf(ElementType::Float32, {1, 640}), {}),
                      "not the shape of one picture");
  }

  void aTinyPictureKeepsTheLayoutOfADynamicTensor() {
    const Bytes threePixels =
        Bytes::copyOf("BM" + words({66, 0, 54, 40, 3, 1, 0x200001, 0, 12, 0, 0, 0, 0, 0x010203, 0x040506, 0x070809}));
    Tensor planes = tensorOf(ElementType::UInt8, {1, 3, 1, 1});
    planes.shapeSignature = {1, 3, -1, -1};
    QCOMPARE(numbersOf(valueFromPicture(threePixels, planes, {}).value), (Numbers{1, 4, 7, 2, 5, 8, 3, 6, 9}));
    Tensor grey = tensorOf(ElementType::UInt8, {8, 8});
    grey.shapeSignature = {-1, -1};
    QCOMPARE(numbersOf(valueFromPicture(twoPixels(), grey, {}).value), (Numbers{18, 119}));
  }

  void soundIsMixedResampledAndPadded() {
    const Bytes wav = stereoWav(8000, {16384, 0, -32768, -32768});
    QCOMPARE(numbersOf(valueFromSound(wav, tensorOf(ElementType::Float32, {1, 3}), {8000}).value),
             (Numbers{0.25, -1, 0}));
    QCOMPARE(numbersOf(valueFromSound(wav, tensorOf(ElementType::Int16, {1}), {8000}).value), (Numbers{8192}));
    const Array halved = valueFromSound(stereoWav(16000, std::vector<int16_t>(4000, 16384)),
                                        tensorOf(ElementType::Float32, {2000}), {8000})
                             .value;
    QVERIFY(std::abs(halved.number(500) - 0.5) < 1e-3);
    QCOMPARE(halved.number(1500), 0);
  }

  void soundKeepsTheChannelsThatTheModelStates() {
    const Bytes wav = stereoWav(8000, {16384, 0, -32768, 8192});
    const auto converted = [&](const Shape& shape, int channels) {
      return numbersOf(valueFromSound(wav, tensorOf(ElementType::Float32, shape), {8000, channels}).value);
    };
    QCOMPARE(converted({1, 6}, 2), (Numbers{0.5, 0, -1, 0.25, 0, 0}));
    QCOMPARE(converted({3, 2}, 2), (Numbers{0.5, 0, -1, 0.25, 0, 0}));
    QCOMPARE(converted({2, 3}, 2), (Numbers{0.5, -1, 0, 0, 0.25, 0}));
    VERIFY_FAILS_WITH(converted({6}, 3), "takes 3 channels, but the sound has 2");
  }

  void soundIsNotTakenForFeatures() {
    const Bytes wav = stereoWav(8000, std::vector<int16_t>(20, 16384));
    VERIFY_FAILS_WITH(valueFromSound(wav, tensorOf(ElementType::Float32, {1, 640}), {}), "--sample-rate");
    VERIFY_FAILS_WITH(valueFromSound(wav, tensorOf(ElementType::Int8, {1, 10}, {{0.1F}, {-128}}), {8000}),
                      "takes features");
    QCOMPARE(numbersOf(valueFromSound(wav, tensorOf(ElementType::Float32, {1, 10}), {}).value), Numbers(10, 0.5));
    VERIFY_FAILS_WITH(valueFromSound(wav.slice(0, 60), tensorOf(ElementType::Float32, {10}), {8000}), "cut short");
  }

  void labelsMayBeNumbered() {
    using Names = std::vector<std::string>;
    const std::vector<std::pair<const char*, Names>> cases{
        {"cat\n2 dogs\n\n", {"cat", "2 dogs"}},
        {"0  cat\n\n2  dog\n", {"cat", "", "dog"}},
        {"0  cat\n\n2: dog\n", {"cat", "", "dog"}},
        {"1: cat\n2: dog", {"cat", "dog"}},
        {"1 cat\n2 dog", {"", "cat", "dog"}},
        {"none, or unclear\n1 finger\n2 fingers", {"none, or unclear", "1 finger", "2 fingers"}},
        {"0 zero,\n9 nine", {"zero,", "", "", "", "", "", "", "", "", "nine"}},
        {"1 cent\n5 cents\n20 cents", {"1 cent", "5 cents", "20 cents"}},
        {"1 cent\n2 cents", {"1 cent", "2 cents"}},
        {"\ncat\ndog\n", {"", "cat", "dog"}},
        {"\ncat\n\ndog\n", {"cat", "dog"}}};
    for (const auto& [text, names] : cases) QCOMPARE(parseLabels(text).forClasses(names.size()), names);
    for (const char* text : {"\"0\",\"cat, tabby\"\n\"1\",\"dog\"", "index,name,\n0,\"cat, tabby\",\n1,dog,",
                             "\"cat, tabby\"\ndog", "1;dog;red\n0;cat, tabby;blue", "name,id\ndog,1\n\"cat, tabby\",0",
                             "index,mid,display_name\n0,/m/01,\"cat, tabby\"\n1,/m/02,dog"})
      QCOMPARE(parseLabels(text).forClasses(2), (Names{"cat, tabby", "dog"}));
    QCOMPARE(parseLabels("0,a;b\tc\n1,d").forClasses(2), (Names{"a;b\tc", "d"}));
    VERIFY_FAILS_WITH(parseLabels("0,a\n2,b\n3,c").forClasses(3), "numbered up to 3, but there are 3 classes");
    QCOMPARE(labelLines("\n0 cents\n\"2\", cents\n\n").forClasses(4), (Names{"", "0 cents", "\"2\", cents", ""}));
    ModelBuilder b;
    const TensorRef y{SubgraphId(0), b.tensor("y", {})};
    const RealValues scores(b.model(), y, Array::of<float>({3}, {1, std::nanf(""), 2}));
    QCOMPARE(topClasses(scores, parseLabels("Background\na\n\nb\nc"), 1).at(0).label, "c");
  }

  void randomValuesFollowTheirSeed() {
    // The standard gives the 10,000th number of this engine with its default seed.
    std::mt19937_64 random;
    const Array values = randomValues(tensorOf(ElementType::UInt8, {10'000}), random);
    QCOMPARE(values.number(9'999), 9981545732273789042U % 256);
  }
};

FLATLENS_TEST_SUITE(InputFilesTest)

}  // namespace flatlens::test

#include "input_files_test.moc"
