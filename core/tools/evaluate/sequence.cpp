#include "core/tools/evaluate/sequence.h"

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/model_metadata.h"

namespace flatlens {

SequenceRun runSequence(const ModelPtr& model, std::string_view signature, RunOptions options,
                        const std::shared_ptr<const SampleSet>& samples, bool streams,
                        const std::vector<TensorRef>& fetched, const Progress& progress) {
  options.kept.insert(fetched.begin(), fetched.end());
  const int threads = streams ? 1 : std::max(usableCores() / options.threads, 1);
  SampleRunner runner(model, signature, options, threads);
  SequenceRun run{.target = options.target, .samples = samples, .notes = samples->notes()};
  for (const Problem& mistake : runner.machine(0).program()->mistakes())
    run.notes.push_back("warning: " + printable(mistake.message));
  for (const TensorRef tensor : fetched) run.ports.push_back({tensor, (*model)[tensor].name});
  if (fetched.empty()) run.ports = runner.entry().outputs;
  run.values.resize(run.ports.size());
  const auto compute = [&](int64_t sample, int thread) -> SampleResult {
    std::vector<std::string> notes;
    std::vector<ArrayPtr> values =
        runner.run(samples->request(sample), thread, streams, sample == 0 ? &notes : nullptr);
    if (!fetched.empty()) values.clear();
    for (const TensorRef tensor : fetched)
      if (!values.emplace_back(runner.machine(thread).value(tensor)))
        fail("the run does not compute {}", describe(*model, tensor));
    return [=, &run] {
      std::ranges::copy(notes, std::back_inserter(run.notes));
      run.done.push_back(sample);
      for (size_t port = 0; port < values.size(); ++port) run.values[port].push_back(*values[port]);
    };
  };
  run.failures = forEachSample(*samples, threads, samples->request(0).options.canAsk, compute, progress);
  if (streams && run.failures.count > 0) fail("a stream cannot go on past {}", run.failures.first.front().message);
  return run;
}

ScorePlot plotOf(const Model& model, const SequenceRun& run, const Labels& given) {
  constexpr size_t mostCurves = 6, mostUnlabelled = 16;
  require(!run.ports.empty(), "the model has no output");
  const TensorRef tensor = run.ports.front().tensor;
  const Labels labels = given.empty() ? packedLabelsOf(model, tensor) : given;
  ScorePlot plot{.sound = {run.samples, run.samples->recording()}};
  std::vector<Array> rows;
  for (const Array& value : run.values.front()) rows.push_back(RealValues(model, tensor, value).toFloat32());
  for (const int64_t sample : run.done)
    plot.times.push_back(plot.sound ? run.samples->secondsAt(sample) : static_cast<double>(sample));
  const int64_t width = rows.front().size();
  const Array all = stackedArrays(rows).reshaped({toDimension(rows.size()), toDimension(width)});
  if (labels.empty() && width > mostUnlabelled) {
    plot.heat = all;
    return plot;
  }
  const std::vector<std::string> names =
      labels.empty() || width == 1 ? std::vector<std::string>(width) : labels.forClasses(width);
  for (int64_t index = 0; index < width; ++index) {
    plot.curves.push_back({!names[index].empty() ? names[index]
                           : width == 1          ? "score"
                                                 : fmt::format("class {}", index)});
    for (int64_t i = index; i < all.size(); i += width)
      plot.curves.back().values.push_back(std::isfinite(all.number(i)) ? all.number(i) : 0);
  }
  std::ranges::stable_sort(plot.curves, std::greater(),
                           [](const ScorePlot::Curve& curve) { return std::ranges::max(curve.values); });
  plot.curves.resize(std::min(plot.curves.size(), mostCurves));
  return plot;
}

}  // namespace flatlens
