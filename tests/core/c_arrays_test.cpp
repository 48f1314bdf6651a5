#include <QTemporaryDir>

#include "core/base/files.h"
#include "core/formats/c_array/c_source.h"
#include "core/formats/model_file.h"
#include "core/tools/edit/edit.h"
#include "tests/support/bundles.h"
#include "tests/support/model_builder.h"
#include "tests/support/testing.h"

namespace flatlens::test {

class CArraysTest : public QObject {
  Q_OBJECT

  std::optional<QTemporaryDir> folder_;

  static Bytes plain() { return fileBytes(additionModel()); }
  static Bytes text(std::string_view content) { return Bytes::copyOf(content); }
  std::string at(const QString& name) const { return folder_->filePath(name).toStdString(); }
  std::string contentOf(const QString& name) const { return std::string(readFile(at(name)).text()); }

  std::string put(const QString& name, std::string_view content) const {
    writeFile(at(name), text(content));
    return at(name);
  }

  static void renameAndSave(const std::string& from, const std::string& to) {
    const ModelFile file = openModelFile(from);
    saveModel(to, *applyEdit(*file.model, {{"rename-tensor", "t:0", "a_name_that_makes_the_file_longer"}}), file);
  }
  static bool isRenamed(const std::string& path) { return firstNameIn(path) == "a_name_that_makes_the_file_longer"; }

  static std::string elements(const char* spelling, bool isSigned = false) {
    std::string list;
    for (const Bytes bytes = plain(); const uint8_t byte : bytes.span())
      list += fmt::format(fmt::runtime(spelling), isSigned && byte > 127 ? byte - 256 : byte);
    return list;
  }

  /// In `source`, @ stands for the ten elements of a model. Gives the source for twelve, with @ for those.
  static QString grown(QString source, QString* newElements = nullptr) {
    const Bytes before = text(source.replace('@', "0,0,0,0,'T','F','L','3',0,0").toStdString());
    const Bytes model = text(std::string("\0\0\0\0TFL3\0\0\x80\xff", 12));
    QString after = withArrayReplaced("m.cc", before, {}, modelArraysIn(before).at(0).name, model).source.c_str();
    require(modelArraysIn(text(after.toStdString())).at(0).content == model, "the array is not read back");
    const qsizetype begin = after.indexOf("\n    "), end = after.indexOf('\n', begin + 1) + 1;
    if (newElements) *newElements = after.mid(begin, end - begin).trimmed();
    return after.replace(begin, end - begin, "@");
  }

 private slots:
  void init() { folder_.emplace(); }

  void readsArraysInEveryStyle() {
    for (const std::string& source : {
             "unsigned char m[] = {\n" + elements("{:#04x}, ") + "};\nunsigned int m_len = 1;",
             "#include <cstdint>\r\nalignas(16) const uint8_t m[] = {" + elements("{:#x},\r\n") + "};",
             "const float other[] = {1.5f};\nconst byte m[] PROGMEM = {" + elements("{}U, // }}\n") + "};",
             "/* x[] = {1} */ namespace n { int i; [[gnu::aligned(16)]] const int8_t m[]{" + elements("{},", true) +
                 "}; }",
             "#define A(x) {x}\nconst char* s = \"{\"; char m[] = {" + elements("(char)0{:o},") + "};",
         }) {
      const ModelFile file = parseModelFile(text(source));
      QVERIFY(file.bytes == plain());
      QCOMPARE(sourceOf(file).member, "m");
    }
    VERIFY_FAILS_WITH(parseModelFile(text("char m[] = {" + elements("{},"))), "no closing brace");
    VERIFY_FAILS_WITH(parseModelFile(text("char m[] = {" + elements("{},") + "\n256};")), "line 2: '256'");
    VERIFY_FAILS_WITH(openModelFile(put("m.h", "extern const unsigned char m[];")), "only declares");
  }

  void correctsOnlyTheLengthOfItsArray() {
    const size_t size = plain().size();
    const std::string rest =
        fmt::format("}};\nint kArenaSize = {0}, frame_size = {0};\nint first() {{ return m[0]; }}\n", size);
    put("m.cc", fmt::format("const unsigned char m[{}] = {{", size) + elements("{},") + rest);
    put("m.h", fmt::format("constexpr int m_size = {0};\nextern const unsigned char m[{0}];", size));
    renameAndSave(at("m.cc"), at("m.cc"));
    QVERIFY(isRenamed(at("m.cc")));
    const size_t grownSize = openModelFile(at("m.cc")).bytes.size();
    QVERIFY(grownSize > size);
    QCOMPARE(contentOf("m.h"),
             fmt::format("constexpr int m_size = {0};\nextern const unsigned char m[{0}];", grownSize));
    QVERIFY(contentOf("m.cc").starts_with(fmt::format("alignas(16) const unsigned char m[{}]", grownSize)));
    QVERIFY(contentOf("m.cc").ends_with(rest));

    put("n.h", "char m[] = {" + elements("{},") + fmt::format("}};\nint arena_size = {0}, model_length = {0};", size));
    renameAndSave(at("n.h"), at("n.h"));
    QVERIFY(contentOf("n.h").ends_with(fmt::format("arena_size = {}, model_length = {};", size, grownSize)));
  }

  void leavesAStrangeHeaderAlone() {
    put("m.h", "void mine();");
    VERIFY_FAILS_WITH(saveModel(at("m.cc"), additionModel()), "in the way");
    QVERIFY(!QFile::exists(folder_->filePath("m.cc")));
    QCOMPARE(contentOf("m.h"), "void mine();");
  }

  void tellsLengthsFromOtherNumbers_data() {
    QTest::addColumn<QString>("source");
    // In each, ~ is 10 before and must be 12 after.
    for (const char* rest : {
             "int m_len = ~; bool none() { return m_len == 0; }",
             "int m_len = ~; void f() { int m_size = 0; }",
             "int m_len = ~;\n#define M_SIZE 96\n",
             "int model_length = ~;\n#define M_SIZE (96 * 96)\n",
             "\n#define COUNT ~\nint m_len = COUNT;",
             "int m_len = (unsigned)~, frame_size = 10;",
             "size_t m_len = static_cast<size_t>(~);",
             "\n#define M_BYTES ~\nint f() { return m[10]; }",
             "int kModelLen = ~; const uint8_t* m_bytes = m;",
             "int m_len PROGMEM = ~;",
             "int m_len __attribute__((section(\".m\"))) = (const short)~;",
             "size_t m_len(const Model* model); void f() { size_t m_size = file.size(); if (a) {} else m[i + 1]; }",
             "int m_len{~};\n#warning don't\n",
             "int m_len = sizeof(m) / sizeof(m[0]), frame_size = 10;",
         })
      QTest::newRow(rest) << QString("alignas(8) uint8_t m[] = {@};") + rest;
    for (const char* whole : {
             "#define ROOM 4096\nalignas(8) uint8_t m[ROOM] = {@}, other[ROOM];",
             "alignas(8) uint8_t m[8 * 1024] = {@};",
             "uint8_t m[]\n#ifdef X\nPROGMEM\n#endif\n= {@}; int m_len = ~, len = 5;",
             "#define COUNT (~)\nalignas(8) uint8_t m[COUNT] = {@};",
             "alignas(8) constexpr std::array<uint8_t, ~> m = {{@}};",
             "alignas(8) std::array<unsigned char, ~> m{@};",
             "#warning don't\nalignas(8) uint8_t m[~] = {@};",
             "const uint8_t\n#ifdef X\n__flash\n#endif\nm[] = {@};",
         })
      QTest::newRow(whole) << QString(whole);
  }

  void tellsLengthsFromOtherNumbers() {
    QFETCH(QString, source);
    QCOMPARE(grown(QString(source).replace('~', "10")), QString(source).replace('~', "12"));
  }

  void mendsWhatIsStaleTooSmallOrUnaligned() {
    QCOMPARE(grown("uint8_t face_align[11] = {@}; int face_align_len = 7;"),
             "alignas(16) uint8_t face_align[12] = {@}; int face_align_len = 12;");
    VERIFY_FAILS_WITH(grown("uint8_t m[] = {@};\nint m_len = 5 * 2;"), "line 2: the length of m is an expression");
    QCOMPARE(grown("alignas(8) uint8_t M[] = {@}; int M_LEN = 7;"), "alignas(8) uint8_t M[] = {@}; int M_LEN = 12;");
    const QString twins =
        "#define N 10\nalignas(8) uint8_t a[] = {@}, b[] = {0,0,0,0,0,0,0,0,0,0}; int b_len = N, a_len = ";
    QCOMPARE(grown(twins + "N;"), twins + "12;");
    VERIFY_FAILS_WITH(grown("uint8_t m[] = {@}; int m_size = (2 + 3) * 2;"), "is an expression");
    VERIFY_FAILS_WITH(grown("uint8_t m[5 * 2] = {@};"), "is an expression");
  }

  void mendsEveryStaleLength() {
    for (const QString rest :
         {"int m_size = ~;", "int m_bytes = ~;", "int m_len = sizeof m, m_size = ~;", "int m_length = ~, m_size = ~;"})
      QCOMPARE(grown("alignas(8) uint8_t m[] = {@};" + QString(rest).replace('~', "9")),
               "alignas(8) uint8_t m[] = {@};" + QString(rest).replace('~', "12"));
  }

  void findsTheLengthInAHeaderOfAnotherName() {
    put("data.cc", "#include \"util.h\"\n#include \"app/model.h\"\nuint8_t m[] = {" + elements("{},") + "};");
    put("util.h", "int frame_size = 96;");
    put("model.h", fmt::format("constexpr int m_size = {};", plain().size()));
    renameAndSave(at("data.cc"), at("data.cc"));
    QCOMPARE(contentOf("model.h"),
             fmt::format("constexpr int m_size = {};", openModelFile(at("data.cc")).bytes.size()));
  }

  void spellsElementsAsTheirTypeTakesThem() {
    for (const auto& [type, ending] : {std::pair("unsigned char", "0x80, 0xff,"),
                                       {"int8_t", "-128, -1,"},
                                       {"char", R"('\x80', '\xff',)"},
                                       {"std::byte", "std::byte(0xff),"}}) {
      QString written;
      grown(QString(type) + " m[] = {@};", &written);
      QVERIFY2(written.endsWith(ending), qPrintable(written));
    }
  }

  void anotherSourceKeepsItsOwnCode() {
    put("a.cc", "uint8_t a[] = {" + elements("{},") + "};");
    put("b.cc", "#include \"b.hpp\"\nuint8_t b[] = {" + elements("{},") + "};\nvoid mine();");
    put("b.hpp", fmt::format("const int b_len = {};", plain().size()));
    renameAndSave(at("a.cc"), at("b.cc"));
    QVERIFY(isRenamed(at("b.cc#b")) && contentOf("b.cc").ends_with("void mine();"));
    QCOMPARE(contentOf("b.hpp"), fmt::format("const int b_len = {};", openModelFile(at("b.cc")).bytes.size()));
  }

  void aLongerHeaderNameIsAnotherHeader() {
    put("m.cc", "#include \"system.hpp\"\n#include \"lib/m.h\"\nuint8_t m[] = {" + elements("{},") + "};");
    put("m.h", fmt::format("const int m_len = {};", plain().size()));
    renameAndSave(at("m.cc"), at("n.cc"));
    QVERIFY(contentOf("n.cc").starts_with("#include \"system.hpp\"\n#include \"n.h\"\n"));
    QCOMPARE(contentOf("n.h"), fmt::format("const int m_len = {};", openModelFile(at("n.cc")).bytes.size()));
  }

  void namesTheSavedArrayOnlyAmongSeveral() {
    put("two.cc", fmt::format("uint8_t a[] = {{{0}}}, b[] = {{{0}}};", elements("{},")));
    const ModelFile file = openModelFile(at("two.cc#b"));
    for (const char* name : {"one.h", "copy.cc"}) saveModel(at(name), *file.model, file);
    QCOMPARE(pathOfSaved(at("one.h"), file), at("one.h"));
    QCOMPARE(pathOfSaved(at("copy.cc"), file), at("copy.cc#b"));
  }
};

FLATLENS_TEST_SUITE(CArraysTest)

}  // namespace flatlens::test

#include "c_arrays_test.moc"
