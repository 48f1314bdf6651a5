#include "core/rewrite/trials.h"

#include "core/analysis/data_flow.h"
#include "core/analysis/tensor_statistics.h"
#include "core/base/text.h"
#include "core/rewrite/float_twin.h"
#include "core/samples/decoder.h"
#include "core/samples/random_values.h"

namespace flatlens {
namespace {

Array asReals(const Model& model, TensorRef tensor, const Array& value) {
  return isQuantizedActivation(model[tensor]) ? RealValues(model, tensor, value).toFloat32() : value;
}

}  // namespace

/// One prefill for each text, and a decoding step after it. Caches are large, so there are few.
static Trials decoderTrials(const Model& model, const SampleRequest& request, const Progress& progress) {
  constexpr size_t mostPassages = 10, passageTokens = 128;
  const Tokens tokens = tokensOfSamples(request);
  Decoder decoder(std::make_shared<const Program>(std::make_shared<const Model>(model)), {.threads = usableCores()});
  Trials trials;
  decoder.onInvoke = [&](SubgraphId entry, const std::vector<ArrayPtr>& inputs) {
    trials.calls.push_back({entry, inputs});
  };
  const size_t length = std::min<size_t>(passageTokens + 1, decoder.room()),
               passages = std::clamp<size_t>(tokens.size() / length, 1, mostPassages);
  for (size_t i = 0; i < passages; ++i) {
    const std::span passage =
        std::span(tokens).subspan(i * (tokens.size() / passages)).first(std::min(length, tokens.size()));
    decoder.reset();
    decoder.prefill(passage.first(passage.size() - 1), progress);
    decoder.step(passage.back());
  }
  return trials;
}

Trials Trials::few(size_t count) const {
  Trials some{.streams = streams};
  for (size_t i = 0, kept = std::min(count, calls.size()); i < kept; ++i)
    some.calls.push_back(calls[streams ? i : i * calls.size() / kept]);
  return some;
}

Trials randomTrials(const Model& model, int count, uint64_t seed) {
  Trials trials{.streams = keepsState(model)};
  std::mt19937_64 random(seed);
  for (int i = 0; i < count; ++i)
    for (const SubgraphId entry : entrySubgraphs(model)) {
      Trials::Call& call = trials.calls.emplace_back(entry);
      for (const TensorId input : model.subgraphs[entry].inputs)
        call.inputs.push_back(share(asReals(model, {entry, input}, randomInput(model, {entry, input}, random))));
    }
  return trials;
}

Trials sampleTrials(const Model& model, const SampleRequest& request, std::string_view signature, int64_t most,
                    std::vector<std::string>& notes, const Progress& progress) {
  constexpr uint64_t mostBytes = 1 << 30;
  if (request.inputs.options.language && isDecoder(model)) return decoderTrials(model, request, progress);
  std::map<SubgraphId, EntryPoint> entries{
      {findEntryPoint(model, signature).subgraph, findEntryPoint(model, signature)}};
  for (const Signature& each : signature.empty() ? model.signatures : std::vector<Signature>())
    entries.try_emplace(each.subgraph, findEntryPoint(model, each.key));
  Trials trials{.streams = request.splitting == Splitting::Stream};
  std::string firstRefusal;
  for (const auto& [subgraph, entry] : entries) {
    const size_t before = trials.calls.size();
    try {
      const SampleSet samples(model, entry, request);
      const int64_t available = request.inputs.files.empty() && !request.inputs.text ? 40 : samples.size();
      for (int64_t i = 0, count = std::min(available, most); i < count; ++i) {
        progress.throwIfCancelled();
        const int64_t sample = trials.streams ? i : i * available / count;
        const InputSet inputs = within(printable(samples.name(sample)),
                                       [&] { return gatherInputs(model, entry, samples.request(sample)); });
        Trials::Call& call = trials.calls.emplace_back(subgraph);
        uint64_t bytes = 1;
        for (size_t k = 0; k < inputs.values.size(); ++k) {
          const TensorRef port = entry.inputs[k].tensor;
          const bool keepsReals = isQuantizedActivation(model[port]) && inputs.reals[k];
          call.inputs.push_back(share(keepsReals ? fromRealNumbers(*inputs.reals[k], {}).value
                                                 : asReals(model, port, *inputs.values[k])));
          bytes += call.inputs.back()->bytes().size();
        }
        if (i > 0) continue;
        count = std::min<int64_t>(count, std::max<uint64_t>(mostBytes / bytes, 2));
        for (const std::vector<std::string>* list : {&samples.notes(), &inputs.notes})
          notes.insert(notes.end(), list->begin(), list->end());
      }
    } catch (const Error& error) {
      // A bad sample is no reason to leave a signature out.
      if (trials.calls.size() > before) throw;
      if (firstRefusal.empty()) firstRefusal = error.what();
    }
  }
  require(!trials.calls.empty(), "{}", firstRefusal);
  return trials;
}

void forEachTrial(const ModelPtr& model, const Target& target, const Trials& trials,
                  const std::function<void(Machine&, size_t call, int thread)>& work, const Progress& progress) {
  constexpr uint64_t mostLoopRounds = 100'000;
  const auto program = std::make_shared<const Program>(model, target);
  ThreadPool pool(trials.streams ? 1 : usableCores());
  std::atomic<size_t> next = 0;
  pool.forRanges(pool.threadCount(), [&](int64_t thread, int64_t) {
    Machine machine(program, {.loopRoundLimit = mostLoopRounds});
    for (size_t i = next++; i < trials.calls.size(); i = next++) {
      progress.throwIfCancelled();
      auto [entry, inputs] = trials.calls[i];
      for (size_t k = 0; k < inputs.size(); ++k)
        if (const Tensor& port = (*model)[TensorRef{entry, model->subgraphs[entry].inputs.at(k)}];
            port.type != inputs[k]->type())
          inputs[k] = share(fromRealNumbers(*inputs[k], port).value);
      if (!trials.streams) machine.restore({});
      machine.start(entry, inputs);
      work(machine, i, static_cast<int>(thread));
    }
  });
}

const Target& targetThatRuns(const Model& model, const Target& target) {
  try {
    const bool isReachable = target.runtime != Runtime::Micro || entrySubgraphs(model).size() == 1;
    return isReachable ? Program(std::make_shared<const Model>(model), target).target() : referenceTarget;
  } catch (const Error&) {
    return referenceTarget;
  }
}

TrialOutputs outputsOfTrials(const ModelPtr& model, const Target& target, const Trials& trials,
                             const Progress& progress) {
  TrialOutputs outputs(trials.calls.size());
  forEachTrial(
      model, target, trials,
      [&](Machine& machine, size_t call, int) {
        machine.run(progress.stop);
        progress.throwIfCancelled();
        const SubgraphId entry = trials.calls[call].entry;
        for (const ArrayPtr& value : machine.state().outputs)
          outputs[call].push_back(
              asReals(*model, {entry, model->subgraphs[entry].outputs[outputs[call].size()]}, *value));
      },
      progress);
  return outputs;
}

OutputDistance::OutputDistance(const TrialOutputs& expected, const TrialOutputs& actual) {
  for (size_t call = 0; call < expected.size(); ++call)
    for (size_t output = 0; output < expected[call].size(); ++output)
      add(output, expected[call][output], actual[call].at(output));
}

void OutputDistance::add(size_t output, const Array& expected, const Array& actual) {
  squares_.resize(std::max(squares_.size(), output + 1));
  auto& [error, signal] = squares_[output];
  if (expected.size() != actual.size() || !holdsRealValues(expected.type()) || !holdsRealValues(actual.type())) {
    signal += 1;
    if (expected.bytes() == actual.bytes()) return;
    error += 1;
    largest = INFINITY;
    return;
  }
  std::vector<double> a(expected.size()), b(a.size());
  readNumbers(expected, 0, a);
  readNumbers(actual, 0, b);
  for (size_t i = 0; i < a.size(); ++i) {
    if (std::isfinite(a[i])) signal += a[i] * a[i];
    if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
    const double distance = std::isfinite(a[i] - b[i]) ? std::abs(a[i] - b[i]) : INFINITY;
    error += distance * distance;
    largest = std::max(largest, distance);
  }
  if (output > 0 || a.size() < 2 || expected.shape().back() != expected.size()) return;
  ++ranked_;
  agreeing_ += std::ranges::max_element(a) - a.begin() == std::ranges::max_element(b) - b.begin();
}

void OutputDistance::add(const OutputDistance& other) {
  squares_.resize(std::max(squares_.size(), other.squares_.size()));
  for (size_t output = 0; output < other.squares_.size(); ++output)
    for (const int part : {0, 1}) squares_[output][part] += other.squares_[output][part];
  largest = std::max(largest, other.largest);
  ranked_ += other.ranked_;
  agreeing_ += other.agreeing_;
}

double OutputDistance::noise() const {
  constexpr double worst = 100;
  double sum = 0;
  for (const auto& [error, signal] : squares_) sum += error == 0 ? 0 : std::min(error / signal, worst);
  return sum / std::max<size_t>(squares_.size(), 1);
}

std::string OutputDistance::text() const {
  return isExact() ? "exact" : fmt::format("SQNR {:.1f} dB, largest error {:.3g}", sqnr(), largest);
}

}  // namespace flatlens
