#include "core/tools/diff/paired_inputs.h"

#include <filesystem>

#include "core/base/text.h"
#include "core/model/references.h"
#include "core/samples/random_values.h"
#include "core/tools/diff/error_stats.h"
#include "core/tools/diff/probes.h"

namespace flatlens {
namespace {

Both<EntryPoint> findEntryPoints(const Comparison& comparison, const std::string& key) {
  for (const ComparedModel& side : comparison.sides)
    require(side.model->dialect().runs, "{} is a {}; convert it to .tflite to compare its values", side.name,
            side.model->format->title);
  const EntryPoint a =
      within(comparison.sides[SideA].name, [&] { return findEntryPoint(comparison.model(SideA), key); });
  const Model& b = comparison.model(SideB);
  const SubgraphId partner = comparison.matching.partner(SideA, a.subgraph);
  const auto signature = std::ranges::find(b.signatures, partner, &Signature::subgraph);
  if (partner && partner == b.mainSubgraph()) return {a, findEntryPoint(b)};
  if (partner && signature != b.signatures.end()) return {a, findEntryPoint(b, signature->key)};
  fail("{} has no entry point that matches {}", comparison.sides[SideB].name,
       describe(comparison.model(SideA), a.subgraph));
}

bool hasScale(const Tensor& tensor) { return isInteger(tensor.type) && tensor.quantization.isAffine(); }

/// Null when the tensor cannot hold them.
ArrayPtr holding(const Array& reals, const Tensor& tensor) {
  try {
    return share(fromRealNumbers(reals, tensor).value);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

PairedInputs::PairedInputs(ComparisonPtr comparison, const std::string& signature, InputRequest request,
                           SampleOptions options)
    : comparison_(std::move(comparison)),
      entries_(findEntryPoints(*comparison_, signature)),
      request_(std::move(request)),
      options_(options),
      size_(options.randomSamples) {
  try {
    samples_.emplace(comparison_->model(SideA), entries_[SideA], SampleRequest{request_, options.splitting});
  } catch (const Error&) {
    // A name that only B has is fine, and any other fault shows again.
    samples_.emplace(comparison_->model(SideB), entries_[SideB], SampleRequest{request_, options.splitting});
  }
  if (samples_->isSequence()) size_ = samples_->size();
}

InputRequest PairedInputs::requestFor(int64_t sample) const {
  InputRequest request = samples_->request(sample);
  request.options.canAsk = true;
  return request;
}

Both<std::vector<ArrayPtr>> PairedInputs::load(int64_t sample, std::vector<std::string>& notes) const {
  std::ranges::copy(samples_->notes(), std::back_inserter(notes));
  Both<InputSet> sets;
  Both<std::string> failures;
  Both<std::optional<Question>> questions;
  for (const Side side : bothSides) {
    const size_t count = entries_[side].inputs.size();
    sets[side] = {std::vector<ArrayPtr>(count), std::vector<ArrayPtr>(count), std::vector<bool>(count)};
    // Names, types or a range that only the other model has are fine: its values are converted.
    try {
      sets[side] = gatherInputs(comparison_->model(side), entries_[side], requestFor(sample));
    } catch (const Error& error) {
      failures[side] = error.what();
    } catch (const Question& question) {
      questions[side] = question;
    }
    for (const std::string& note : sets[side].notes)
      notes.push_back(fmt::format("{}: {}", side == SideA ? 'A' : 'B', note));
  }
  const bool canAsk = request_.options.canAsk;
  const SubgraphMatch& match = *comparison_->matching.find(SideA, entries_[SideA].subgraph);
  for (size_t a = 0; a < sets[SideA].values.size(); ++a) {
    const int32_t b = match.inputs.partner(SideA, PortId(a)).value;
    if (b < 0) continue;
    const Both<size_t> ports{a, static_cast<size_t>(b)};
    for (const Side side : bothSides) {
      const std::optional<Question>& ofOther = questions[opposite(side)];
      if (sets[side].random[ports[side]])
        sets[side].reals[ports[side]] = randomInStatedRange(side, ports, sample);
      else if (ofOther && !sets[side].reals[ports[side]] && !options_.trustsScale)
        ofOther->raise(canAsk);
    }
    share(ports, sets, notes);
  }
  for (const Side side : bothSides) {
    if (std::ranges::count(sets[side].values, nullptr) == 0) continue;
    if (questions[side]) questions[side]->raise(canAsk);
    fail("{}: {}", comparison_->sides[side].name, failures[side]);
  }
  return {sets[SideA].values, sets[SideB].values};
}

/// For the quantized twin of a float model, where the request or either model states the range of a picture.
ArrayPtr PairedInputs::randomInStatedRange(Side twin, Both<size_t> ports, int64_t sample) const {
  const Both<TensorRef> inputs{entries_[SideA].inputs[ports[SideA]].tensor,
                               entries_[SideB].inputs[ports[SideB]].tensor};
  const Tensor& tensor = comparison_->model(twin)[inputs[twin]];
  if (!hasScale(tensor) || !isFloat(comparison_->model(opposite(twin))[inputs[opposite(twin)]].type)) return nullptr;
  std::optional<Normalization> stated = request_.options.picture.normalization;
  for (const Side side : bothSides)
    if (!stated) stated = normalizationOf(comparison_->model(side), inputs[side]);
  if (!stated || stated->mean.empty() || stated->deviation.empty()) return nullptr;
  std::mt19937_64 random((*request_.randomSeed + sample) << 32 | static_cast<uint32_t>(inputs[SideA].id.value));
  Array reals = randomValues({.shape = tensor.shape}, random);
  const bool planar = pictureLayout(tensor.shape).value_or(PictureLayout()).channelsFirst;
  const auto ofChannel = [&](const std::vector<float>& list, int64_t i) {
    return list[planar ? i * list.size() / reals.size() : i % list.size()];
  };
  for (int64_t i = 0; float& real : reals.writable<float>()) {
    real = ((real + 1) * 127.5F - ofChannel(stated->mean, i)) / ofChannel(stated->deviation, i);
    ++i;
  }
  return flatlens::share(std::move(reals));
}

void PairedInputs::share(Both<size_t> ports, Both<InputSet>& sets, std::vector<std::string>& notes) const {
  const auto ref = [&](Side side) { return entries_[side].inputs[ports[side]].tensor; };
  const auto tensor = [&](Side side) -> const Tensor& { return comparison_->model(side)[ref(side)]; };
  const auto value = [&](Side side) -> ArrayPtr& { return sets[side].values[ports[side]]; };
  const auto reals = [&](Side side) { return sets[side].reals[ports[side]]; };

  const bool onlyBIsInteger = value(SideB) && isInteger(tensor(SideB).type) && !isInteger(tensor(SideA).type);
  const Side lead = !reals(SideA) && (reals(SideB) || !value(SideA) || onlyBIsInteger) ? SideB : SideA;
  const Side other = opposite(lead);
  if (!value(lead)) return;
  const bool random = sets[lead].random[ports[lead]];
  if (random && reals(lead)) value(lead) = flatlens::share(fromRealNumbers(*reals(lead), tensor(lead)).value);
  ArrayPtr same = reals(lead) ? holding(*reals(lead), tensor(other))
                              : convertValue(comparison_->model(lead), ref(lead), value(lead), tensor(other));
  if (same && !acceptsShape(tensor(other), same->shape()))
    same = elementCount(tensor(other).shape) == same->size()
               ? laidOutLike(*comparison_, same, Array::zeros({ElementType::Bool, tensor(other).shape}))
               : nullptr;
  if (!same && !value(other)) return;

  const std::string name = printable(entries_[lead].inputs[ports[lead]].name());
  require(same || !random, "the input {} is {} in A and {} in B, so they cannot get the same random values", name,
          expectedTypeText(tensor(SideA)), expectedTypeText(tensor(SideB)));
  const Side scaled = same ? lead : hasScale(tensor(SideB)) ? SideB : SideA;
  const bool restsOnOneScale = !reals(scaled) && hasScale(tensor(scaled)) &&
                               !storeAlike(tensor(SideA), tensor(SideB)) &&
                               (scaled == SideB || !hasScale(tensor(SideB)));
  if (restsOnOneScale && !options_.trustsScale && (!random || options_.givesVerdict))
    Question(Question::Topic::StoredScale,
             fmt::format("only {}'s scale says what the {} values of {} mean, so a wrong scale would go unseen",
                         scaled == SideA ? 'A' : 'B', random ? "random" : "stored", name))
        .raise(request_.options.canAsk);
  if (!same)
    notes.push_back(fmt::format("{}: the models take different arrays, so each reads the file for itself", name));
  else if (random ? restsOnOneScale : !value(other) || *same != *value(other))
    notes.push_back(fmt::format("{}: both models get the real values of {}'s {}", name, lead == SideA ? 'A' : 'B',
                                random ? "range" : "reading"));
  if (same) value(other) = std::move(same);
}

}  // namespace flatlens
