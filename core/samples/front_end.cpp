#include "core/samples/front_end.h"

#include "core/formats/model_file.h"
#include "core/model/real_values.h"
#include "core/runtime/entry_point.h"
#include "core/runtime/machine.h"
#include "core/samples/model_metadata.h"
#include "core/samples/sound.h"

namespace flatlens {

Array FrontEnd::features(std::vector<float> samples, int64_t leastRows) const {
  samples.resize(std::max<size_t>(samples.size(), window + (leastRows - 1) * stride));
  const auto rowOf = begin();
  std::vector<Array> rows;
  for (size_t at = 0; at + window <= samples.size(); at += stride)
    rows.push_back(rowOf(std::span(samples).subspan(at, window)));
  return stackedArrays(rows).reshaped({toDimension(rows.size()), toDimension(width)});
}

int64_t FrontEnd::rowsFor(const Tensor& input) const {
  const int64_t count = elementCount(input.shape);
  require(count > 0 && count % width == 0, "{} gives rows of {} features, which do not fill {}", name, width,
          expectedTypeText(input));
  return count / width;
}

std::string FrontEnd::text() const {
  return fmt::format("{} on {} samples every {}, at {} Hz", name, window, stride, rate);
}

FrontEnd modelAsFrontEnd(const ModelPtr& model, std::string name) {
  const EntryPoint entry = findEntryPoint(*model);
  require(entry.inputs.size() == 1 && entry.outputs.size() == 1, "a front end needs one input and one output");
  const TensorRef input = entry.inputs[0].tensor, output = entry.outputs[0].tensor;
  FrontEnd frontEnd{.name = std::move(name),
                    .window = elementCount((*model)[input].shape),
                    .width = elementCount((*model)[output].shape)};
  require(frontEnd.window > 1 && frontEnd.width > 0, "a front end must state the sizes of its frame and its features");
  frontEnd.stride = frontEnd.window * 2 / 3;
  if (const int stated = soundFormatOf(*model, input).rate; stated > 0) frontEnd.rate = stated;
  frontEnd.begin = [=, program = std::make_shared<const Program>(model)] {
    return [=, machine = std::make_shared<Machine>(program)](std::span<const float> frame) {
      const ArrayPtr value = share(valueFromSamples(frame, (*model)[input]));
      const RealValues row(*model, output, *machine->invoke(input.subgraph, {value}).front());
      return row.isQuantized() ? row.toFloat32() : row.stored();
    };
  };
  return frontEnd;
}

std::shared_ptr<const FrontEnd> openFrontEnd(const std::string& name, std::optional<int> rate,
                                             std::optional<int64_t> stride) {
  const bool isBuiltIn = name == "microfrontend";
  FrontEnd frontEnd = isBuiltIn ? microFrontEnd() : modelAsFrontEnd(openModelFile(name).model, name);
  require(!isBuiltIn || rate.value_or(frontEnd.rate) == frontEnd.rate, "microfrontend works at {} Hz", frontEnd.rate);
  frontEnd.rate = rate.value_or(frontEnd.rate);
  frontEnd.stride = stride.value_or(frontEnd.stride);
  require(frontEnd.stride >= 1 && frontEnd.stride <= INT32_MAX, "the stride must be 1 sample or more");
  return std::make_shared<const FrontEnd>(std::move(frontEnd));
}

ConvertedValue valueThroughFrontEnd(const Bytes& file, const Tensor& tensor, const FrontEnd& frontEnd) {
  const int64_t rows = frontEnd.rowsFor(tensor);
  const Array features = frontEnd.features(decodeRecording(file, frontEnd.rate).samples, rows);
  std::vector<std::string> notes{frontEnd.text()};
  if (features.shape()[0] > rows)
    notes.push_back(fmt::format("cut to the first {} of {} frames", rows, features.shape()[0]));
  return valueFromArray(Array({features.type(), tensor.shape}, features.bytes()), tensor).after(notes);
}

}  // namespace flatlens
