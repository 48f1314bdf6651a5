#include <random>

#include "core/ops/kernel.h"
#include "core/runtime/machine.h"
#include "tests/support/operator_cases.h"
#include "tests/support/testing.h"

namespace flatlens::test {

/// Properties that hold over all packed cases of the element-wise, reducing and recurrent operators.
class MathCasesTest : public QObject {
  Q_OBJECT

  struct PackedCase {
    std::string name;
    ModelPtr model;
    std::vector<ArrayPtr> inputs;
  };

  static std::vector<PackedCase> casesOf(const std::set<std::string>& families,
                                         const char* archiveName = "operator_cases.zip") {
    const CaseArchive archive(archiveName);
    std::vector<PackedCase> cases;
    for (const std::string& stem : archive.stems())
      if (families.contains(stem.substr(0, stem.find('/'))))
        cases.push_back({stem, archive.model(stem), archive.arrays(stem + ".in.npz")});
    return cases;
  }

  /// Changes one thing about one of the operator's tensors. Constants keep their bytes.
  static void damage(Subgraph& subgraph, std::mt19937& random) {
    Operator& op = subgraph.operators.edit(subgraph.order.back());
    std::vector<TensorId>& operands = random() % 5 == 0 ? op.outputs : op.inputs;
    TensorId& id = operands[random() % operands.size()];
    if (!id) return void(id = op.inputs[0]);
    Tensor& tensor = subgraph.tensors.edit(id);
    const std::array scales{0.0F, -1.0F, 1e-38F, 1e38F, NAN, INFINITY};
    switch (random() % 7) {
      case 0: id = {}; break;
      case 1: tensor.type = static_cast<ElementType>(random() % 19); break;
      case 2: tensor.shape.resize(random() % 4, 1); break;
      case 3: std::ranges::reverse(tensor.shape); break;
      case 4: tensor.quantization.scales.assign(random() % 3, scales[random() % scales.size()]); break;
      case 5: tensor.quantization.zeroPoints.assign(1, static_cast<int32_t>(random()) >> random() % 32); break;
      default:
        if (!tensor.shape.empty()) tensor.shape[random() % tensor.shape.size()] = static_cast<int32_t>(random() % 3);
    }
  }

 private slots:
  void explanationsEndInTheOutput() {
    std::set<std::string> explained;
    for (const PackedCase& packed : casesOf({"binary", "unary", "activation"})) {
      Machine machine(packed.model);
      machine.setObserver([&](const KernelSetup& op, std::span<const ArrayPtr> outputs) {
        if (!op.spec().kernel.explain) return;
        explained.insert(op.op().type());
        const Array& output = *outputs[0];
        for (int64_t i = 0; i < output.size(); i += 3) {
          const Explanation explanation = explainElement(op, i);
          const double expected = output.type() == ElementType::Complex64
                                      ? output.values<std::complex<float>>()[i].real()
                                      : output.number(i);
          QVERIFY2(explanation.result() == expected || (std::isnan(expected) && std::isnan(explanation.result())),
                   packed.name.c_str());
          QCOMPARE(std::ssize(explanation.terms), op.inputCount());
        }
      });
      machine.invoke(packed.model->mainSubgraph(), packed.inputs);
    }
    // All but BITCAST and the four that normalize rows.
    QCOMPARE(explained.size(), 56U);
  }

  /// Most damage is refused; the rest leaves a valid operator. Neither may crash or throw anything but an Error.
  void damagedOperatorsAreRefusedOrComputed() {
    std::mt19937 random(1);
    int refused = 0;
    int computed = 0;
    std::vector<PackedCase> cases = casesOf({"binary", "unary", "activation", "reduce", "recurrent"});
    std::ranges::copy(casesOf({"byte_gates", "shuffled"}, "litert_cases.zip"), std::back_inserter(cases));
    for (const PackedCase& packed : cases) {
      for (int round = packed.name.starts_with("recurrent") || packed.name.starts_with("byte_gates") ? 200 : 20;
           round > 0; --round) {
        const auto model = std::make_shared<Model>(*packed.model);
        Subgraph& subgraph = model->subgraphs.edit(model->mainSubgraph());
        damage(subgraph, random);
        try {
          std::vector<ArrayPtr> inputs = packed.inputs;
          for (size_t i = 0; i < inputs.size(); ++i)
            if (const ArrayType type = subgraph.tensors[subgraph.inputs[i]].arrayType(); type != inputs[i]->arrayType())
              inputs[i] = share(Array::zeros(type));
          Machine machine(model, {.kernels = KernelSet::Reference});
          for (const ArrayPtr& output : machine.invoke(model->mainSubgraph(), inputs))
            QVERIFY2(output, packed.name.c_str());
          ++computed;
        } catch (const Error&) {
          ++refused;
        }
      }
    }
    QVERIFY(refused > 1000 && computed > 1000);
  }
};

FLATLENS_TEST_SUITE(MathCasesTest)

}  // namespace flatlens::test

#include "math_cases_test.moc"
