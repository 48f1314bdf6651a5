// Properties of any sequence of edits.

#include <random>

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/model/connections.h"
#include "core/model/references.h"
#include "core/samples/npy.h"
#include "core/tools/check/validator.h"
#include "core/tools/edit/fragment.h"
#include "core/tools/edit/history.h"
#include "tests/support/model_builder.h"
#include "tests/support/paths.h"
#include "tests/support/testing.h"

namespace flatlens::test {
namespace {

/// Fills in a verb's arguments from its usage, with values that are often but not always acceptable.
class RandomEdits {
 public:
  explicit RandomEdits(unsigned seed) : random_(seed) {}

  size_t below(size_t limit) { return random_() % limit; }

  Edit next(const Model& model) {
    const EditVerb& verb = pick(editVerbs());
    subgraph_ = below(2) ? model.mainSubgraph() : pick(model.subgraphs.ids());
    Edit edit{{std::string(verb.name)}};
    bool skipping = false;
    for (std::string_view word : split(verb.arguments, ' ')) {
      if (word.starts_with('[')) skipping = below(3) > 0;
      word.remove_prefix(word.starts_with('['));
      word = word.substr(0, word.find_first_of(".]"));
      if (!skipping && word != "SAMPLES")
        edit.words.push_back(word.starts_with("--") ? std::string(word) : argument(model, edit, word));
    }
    return edit;
  }

 private:
  template <typename Item>
  Item pick(const std::vector<Item>& items) {
    return items.empty() ? Item() : items[below(items.size())];
  }
  std::string oneOf(std::string_view choices) { return std::string(pick(split(choices, ' '))); }

  std::string argument(const Model& model, const Edit& edit, std::string_view kind) {
    const Subgraph& subgraph = model.subgraphs[subgraph_];
    const std::string& verb = edit.words[0];
    if (kind == "TENSOR" && verb == "delete-tensor") return "t:last";
    if (kind == "TENSOR") {
      const bool port = below(3) == 0 || verb == "resize-input" || verb == "append" || verb == "set-layout";
      const TensorId id = pick(!port                                          ? subgraph.tensors.ids()
                               : verb.ends_with("output") || verb == "append" ? subgraph.outputs
                                                                              : subgraph.inputs);
      return referenceText(TensorRef{subgraph_, id});
    }
    if (kind == "OP" && verb == "add-option") return "op:last";
    if (kind == "OP") return referenceText(OperatorRef{subgraph_, pick(subgraph.order)});
    if (kind == "SUBGRAPH") return locationText(subgraph_);
    if (kind == "TYPE")
      return verb.ends_with("-op") && edit.words.back() != "--type"
                 ? oneOf("RELU ADD SPLIT WHILE RESHAPE QUANTIZE CUSTOM:mine")
                 : oneOf("FLOAT32 INT8 INT32 FLOAT16");
    if (kind == "SHAPE") return oneOf("2,28,28,1 3,8,8,1 1,16,16,1 4 2,2 -1,3");
    if (kind == "FIELD") return oneOf("stride_w beta name description axis body_subgraph_index");
    if (kind == "KEY") return model.signatures.empty() || below(3) == 0 ? oneOf("a b") : pick(model.signatures).key;
    if (kind == "NAME" && verb.starts_with("rename-signature") && !model.signatures.empty())
      return pick(verb.ends_with("input") ? model.signatures[0].inputs : model.signatures[0].outputs).name;
    if (kind == "FILE" && verb == "paste" && !subgraph.order.empty()) return fragment(model);
    if (kind == "FILE" && verb == "set-data") return inlineFile(writeNpy(Array::of<float>({2}, {1, 2})));
    if (kind == "FILE") return inlineFile(Bytes::copyOf("one\ntwo\n"));
    if (kind == "true|false") return oneOf("true false");
    if (kind == "LAYOUT") return oneOf("nchw nhwc");
    if (kind == "KIND") return oneOf("softmax argmax");
    if (kind == "LOW") return "0";
    if (kind == "WHERE") return oneOf("inline outside");
    if (kind.ends_with("NAME") || kind == "TEXT" || kind == "NEW_KEY") return oneOf("x it's # t:0");
    return oneOf("0 1 1 2");
  }

  std::string fragment(const Model& model) {
    try {
      return inlineFile(copyOperators(model, subgraph_, {pick(model.subgraphs[subgraph_].order)}));
    } catch (const Error&) {
      return inlineFile({});
    }
  }

  std::mt19937 random_;
  SubgraphId subgraph_;
};

template <typename Entity>
int64_t rankOf(const std::vector<Id<Entity>>& ids, Id<Entity> id) {
  const auto found = std::ranges::find(ids, id);
  return found == ids.end() ? -1 : found - ids.begin();
}

/// What the model is, with positions in place of ids, by other means than the writer's.
QString outline(const Model& model) {
  std::string text = model.description + std::string(model.appendix.archive.text());
  const std::vector<SubgraphId> subgraphs = model.subgraphs.ids();
  for (const SubgraphId id : subgraphs) {
    const Subgraph& subgraph = model.subgraphs[id];
    const std::vector<TensorId> tensors = subgraph.tensors.ids();
    const auto list = [&](const std::vector<TensorId>& ids) {
      text += " |";
      for (const TensorId tensor : ids) text += fmt::format(" {}", rankOf(tensors, tensor));
    };
    text += "\nsubgraph " + subgraph.name;
    list(subgraph.inputs);
    list(subgraph.outputs);
    for (const TensorId tensorId : tensors) {
      const Tensor& tensor = subgraph.tensors[tensorId];
      text += fmt::format("\n{} {} {} {} {} {} {} {:x}", tensor.name, tensor.arrayType().text(),
                          shapeText(tensor.shapeSignature), tensor.isVariable,
                          fmt::join(tensor.quantization.scales, ","), fmt::join(tensor.quantization.zeroPoints, ","),
                          tensor.quantization.isAffine() ? tensor.quantization.axis : 0,
                          std::hash<std::string_view>()(model.storedData(tensor).text()));
    }
    for (const OperatorId opId : subgraph.order) {
      const Operator& op = subgraph.operators[opId];
      text += fmt::format("\n{} {} {:x}", op.type(), op.code->version,
                          std::hash<std::string_view>()(op.customOptions.text()));
      list(op.inputs);
      list(op.outputs);
      for (const SubgraphCall& call : calledSubgraphs(op))
        text += fmt::format(" calls {}", rankOf(subgraphs, call.subgraph));
      for (const Record::Entry& entry : op.options.entries())
        if (entry.field->kind == FieldKind::Scalar && entry.field->referent == Referent::None)
          text += fmt::format(" {}={}", entry.field->name, op.options.integer(entry.field->name));
    }
    for (const Signature& signature : model.signatures)
      for (const auto* entries : {&signature.inputs, &signature.outputs})
        for (const SignatureEntry& entry : *entries)
          if (signature.subgraph == id)
            text += fmt::format("\n{}.{} {}", signature.key, entry.name, rankOf(tensors, entry.tensor));
  }
  for (const Metadata& entry : model.metadata)
    text +=
        fmt::format("\n{} {:x}", entry.name, std::hash<std::string_view>()(model.buffers[entry.buffer].data.text()));
  return QString::fromLatin1(text.data(), static_cast<qsizetype>(text.size()));
}

QString firstDifference(const Model& a, const Model& b) {
  const QStringList left = outline(a).split('\n'), right = outline(b).split('\n');
  for (qsizetype i = 0; i < std::max(left.size(), right.size()); ++i)
    if (left.value(i) != right.value(i)) return left.value(i) + " <> " + right.value(i);
  return {};
}

}  // namespace

class EditHistoryTest : public QObject {
  Q_OBJECT

 private slots:
  void anySequenceUndoesReopensAndReplays() {
    const char* samples[] = {"digits_float", "digits_int8", "running_sum_rnn"};
    const int rounds = std::max(qEnvironmentVariableIntValue("FLATLENS_ROUNDS"), 90);
    std::set<std::string> accepted;
    for (int seed = 0; seed < rounds; ++seed) {
      const Bytes original = readFile(sourcePath(fmt::format("resources/samples/{}.tflite", samples[seed % 3])));
      const ModelFile file = parseModelFile(original);
      const Bytes rewritten = fileBytes(*file.model);
      RandomEdits random(seed);
      History history(file.model);
      // The samples have none of these for other edits to work on.
      if (seed % 2 == 1)
        for (const Edit& edit :
             parseEditScript("add-op CUSTOM:mine\npack-file x base64:QQ==\nset-metadata x base64:QQ=="))
          history.apply(edit);
      for (int step = 0; step < 60; ++step) {
        if (random.below(8) == 0) history.undo();
        const Edit edit = random.next(*history.current());
        const ModelPtr before = history.current();
        if (errorOf([&] { history.apply(edit); }) == "(no error)")
          accepted.insert(edit.words[0]);
        else
          QVERIFY(history.current() == before);
        checkModel(*history.current());
      }
      const Model& edited = *history.current();
      const std::string script = history.script();
      const auto context = [&](const QString& difference) {
        return QString("seed %1: %2\n%3").arg(seed).arg(difference, script.c_str());
      };

      const ModelPtr reopened = parseModelFile(fileBytes(edited)).model;
      QVERIFY2(firstDifference(edited, *reopened).isEmpty(), qPrintable(context(firstDifference(edited, *reopened))));
      QCOMPARE(countErrors(checkModel(*reopened)), countErrors(checkModel(edited)));

      ModelPtr replayed = parseModelFile(original).model;
      const QString refusal = errorOf([&] {
        for (const Edit& edit : parseEditScript(script)) replayed = applyEdit(*replayed, edit);
      });
      QVERIFY2(refusal == "(no error)", qPrintable(context(refusal)));
      QVERIFY2(fileBytes(*replayed) == fileBytes(edited), qPrintable(context(firstDifference(edited, *replayed))));

      while (history.canUndo()) history.undo();
      QVERIFY(serializeModel(*history.current(), file) == std::vector{original});
      // That save hands the file's bytes on, so this one shows that no edit reached into the first snapshot.
      QVERIFY(fileBytes(*history.current()) == rewritten);
    }
    // No sample is a detector, takes colours or is a language model, and few draws suit the many flags of the last.
    accepted.insert(
        {"cut-post-process", "swap-channels", "set-cache-length", "set-text-length", "drop-signature", "quantize"});
    QStringList neverAccepted;
    for (const EditVerb& verb : editVerbs())
      if (!accepted.contains(std::string(verb.name))) neverAccepted.append(std::string(verb.name).c_str());
    QCOMPARE(neverAccepted.join(' '), "");
  }

  void aScriptUsesOnlyNamesThatMeanOneThing() {
    const ArrayType row{ElementType::Float32, {4}};
    ModelBuilder b;
    const TensorId x = b.input("x", row);
    for (const char* name : {"alone", "twin", "twin", "t:0", "none"}) b.op("NEG", {x}, {b.tensor(name, row)});
    History history(b.build());
    for (int added = 0; added < 2; ++added) history.apply({{"add-op", "ABS", "--input", "t:2"}});
    history.apply({{"strip-names"}});
    history.apply({{"delete-op", "op:5", "op:6"}});
    QCOMPARE(history.steps().back().portable.text(), "delete-op op:0:last-1 op:0:last");
    history = History(b.build());
    history.apply({{"delete-op", "op:0", "op:1", "op:3", "op:4"}});
    QCOMPARE(history.steps().back().portable.text(), "delete-op producer:alone op:0:1 op:0:3 op:0:4");
  }

  void aScriptFitsAnExportWithOtherIndices() {
    const auto exported = [](bool withScaling) {
      const ArrayType row{ElementType::Float32, {1, 4}};
      ModelBuilder b;
      TensorId value = b.input("x", row);
      if (withScaling) b.op("NEG", {std::exchange(value, b.tensor("scaled", row))}, {TensorId(1)});
      const TensorId y = b.tensor("y", row);
      b.op("SOFTMAX", {value}, {y}, Record("SoftmaxOptions").setReal("beta", 1));
      b.outputs({y});
      return b.build();
    };
    History history(exported(false));
    history.apply({{"set-option", "op:0", "beta", "2"}});
    const ModelPtr next = applyEdit(*exported(true), parseEditScript(history.script()).at(0));
    QCOMPARE((*next)[resolveOperator(*next, "op:1")].options.real("beta"), 2.0F);
  }
};

FLATLENS_TEST_SUITE(EditHistoryTest)

}  // namespace flatlens::test

#include "edit_history_test.moc"
