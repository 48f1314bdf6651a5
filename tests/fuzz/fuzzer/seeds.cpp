#include "core/base/files.h"
#include "core/base/zip.h"
#include "core/formats/c_array/c_source.h"
#include "core/formats/flatbuffer/records.h"
#include "core/formats/json/json.h"
#include "core/tools/convert/conversion.h"
#include "core/tools/edit/edit.h"
#include "tests/fuzz/fuzzer/mutations.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/loop_models.h"
#include "tests/support/paths.h"

namespace flatlens::fuzz {
namespace {

/// Every `stride`-th file of that kind in tests/data.
std::vector<Bytes> caseFiles(std::string_view extension, size_t stride, size_t mostBytes = 8 << 10) {
  std::vector<Bytes> files;
  size_t seen = 0;
  for (const std::string archive : {"operator_cases.zip", "litert_cases.zip", "graph_cases.zip", "executorch.zip"})
    for (const ZipMember& member : readZip(readFile(test::sourcePath("tests/data/" + archive))))
      if (member.name.ends_with(extension) && member.content.size() <= mostBytes && seen++ % stride == 0)
        files.push_back(member.content);
  return files;
}

Bytes sample(const std::string& name) { return readFile(test::sourcePath("resources/samples/" + name)); }

Bytes describedModel() {
  const std::string script = fmt::format(
      "add-signature main\nset-model-info name loop\nset-normalization t:1 1 2\npack-file labels.txt {} --labels-of "
      "t:7",
      inlineFile(Bytes::copyOf("one\ntwo\n")));
  return joined(serializeModel(*performEdits(*test::doublingLoop(), parseEditScript(script)).back().model));
}

std::vector<Bytes> models(size_t stride) {
  std::vector<Bytes> all = caseFiles(".tflite", stride);
  all.insert(all.end(), {sample("digits_int8.tflite"), sample("running_sum_rnn.tflite"), describedModel()});
  for (const Bytes& bytes : caseFiles(".tflite", stride * 20))
    attempt(
        [&] { all.push_back(joined(serializeModel(*convertModel(parseModelFile(bytes).model, {}, Format::Circle)))); });
  return all;
}

std::vector<Bytes> scripts(const std::string& script) {
  std::vector<Bytes> all = models(6);
  for (const Bytes& graph : caseFiles(".pb", 1))
    attempt([&] { all.push_back(joined(serializeModel(*convertGraphDef(*parseModelFile(graph).model)))); });
  for (Bytes& bytes : all) bytes = ScriptInput{script, bytes}.bytes();
  return all;
}

std::vector<Bytes> graphs() {
  std::vector<Bytes> all;
  for (const Bytes& graph : caseFiles(".pb", 1, 32 << 10))
    std::ranges::copy(partsOfGraphDef(graph), std::back_inserter(all));
  return all;
}

std::vector<Bytes> arrays() {
  std::vector<Bytes> all = caseFiles(".npz", 300, 1000);
  for (const Bytes& archive : caseFiles(".npz", 10, 1000))
    for (const ZipMember& member : readZip(archive)) all.push_back(member.content);
  for (const char* text : {"1,2\n3,4\n",
                           "\xef\xbb\xbf"
                           "a;b\r\n1,5;2\r\n\"3\";4e1\r\n",
                           "# c\n[[1 2] [nan inf]]", "0 no\n1: yes\n"})
    all.push_back(Bytes::copyOf(text));
  return all;
}

std::vector<Bytes> cSources() {
  const Bytes model = Bytes::copyOf("\x1c...TFL3 and so on");
  std::vector<Bytes> all;
  for (const std::string& text :
       {newCSource("model.cc", model).source, newCSource("model.h", model).source,
        std::string(
            "#define N 9\nunsigned char a[9] = {1, 0, 0, 0, 'T', 'F', 0114, 0x33u, /* , */ -1,};\nint a_len = 9;"),
        std::string(
            "alignas(8) const char b[] = \"\\x1c\\0\\0\\0\" // first\n\"CIR0\\n\\177\";\n#if 0\nint c[] = {};\n#endif"),
        std::string("const std::array<uint8_t, 8> d __attribute__((aligned(4))) {{0, 0, 0, 0, 84, 70, 76, 51}};")})
    all.push_back(Bytes::copyOf(text));
  return all;
}

Bytes litertlmOf(const Bytes& model) {
  constexpr size_t modelAt = 256;
  const Record property = Record("litertlm.Property")
                              .setText("key", "model_type")
                              .setTable("value", Record("litertlm.Text").setText("text", "decoder"));
  Record section("litertlm.Section");
  section.setTables("properties", {property}).setInteger("type", 3);
  section.setInteger("begin", modelAt).setInteger("end", modelAt + model.size());
  Record header("litertlm.Header");
  header.setTable("contents", Record("litertlm.Contents").setTables("sections", {section}));
  std::string file = "LITERTLM\1" + std::string(23, '\0') + std::string(buildFlatbuffer(header, nullptr).text());
  file.resize(modelAt);
  return Bytes::copyOf(file + std::string(model.text()));
}

std::vector<Bytes> bundles() {
  const Bytes model = caseFiles(".tflite", 1, 400).at(0);
  std::vector<Bytes> all = caseFiles(".npz", 400, 1000);  // these are deflated
  const Bytes inner = writeZip({{"model.tflite", model}, {"labels.txt", Bytes::copyOf("one")}});
  all.push_back(writeZip({{"arrays.zip", all.at(0)}, {"folder/inner.task", inner}}));
  all.insert(all.end(), {inner, litertlmOf(model), describedModel()});
  return all;
}

std::vector<Bytes> jsonModels() {
  std::vector<Bytes> all;
  for (const Bytes& bytes : models(12))
    if (bytes.size() < 1500)
      all.push_back(
          Bytes::copyOf(recordJson(parseFlatbuffer(bytes, schemaOf(parseModelFile(bytes).model->format).model).root)));
  return all;
}

}  // namespace

std::vector<Bytes> seedsFor(std::string_view target) {
  if (target == "graphdef") return graphs();
  if (target == "program") return caseFiles(".pte", 1, 32 << 10);
  if (target == "npy") return arrays();
  if (target == "edit") return scripts("infer-shapes\n");
  if (target == "debug") return scripts("step\nback\n");
  if (target == "c_array") return cSources();
  if (target == "bundle") return bundles();
  if (target == "json") return jsonModels();
  return models(target == "run" ? 1 : 4);
}

}  // namespace flatlens::fuzz
