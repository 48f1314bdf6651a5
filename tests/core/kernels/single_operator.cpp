#include "single_operator.h"

#include <sys/mman.h>
#include <unistd.h>

namespace flatlens::test {
namespace {

/// A copy that ends where its memory does, like the last constant of a mapped file, so that reading past it crashes.
Array beforeGuardPage(const Array& value) {
  const size_t page = sysconf(_SC_PAGESIZE);
  const size_t size = value.bytes().size();
  const size_t usable = (size / page + 1) * page;
  void* start = mmap(nullptr, usable + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(start != MAP_FAILED, "cannot map {} bytes", usable + page);
  const std::shared_ptr<void> mapping(start, [=](void* address) { munmap(address, usable + page); });
  uint8_t* end = static_cast<uint8_t*>(start) + usable;
  require(mprotect(end, page, PROT_NONE) == 0, "cannot protect a page");
  std::ranges::copy(value.bytes().span(), end - size);
  return {value.arrayType(), Bytes(std::shared_ptr<const uint8_t>(mapping, end - size), size)};
}

}  // namespace

SingleOperator& SingleOperator::input(const Array& value, const Quantization& quantization) {
  inputs_.emplace_back(beforeGuardPage(value), quantization);
  return *this;
}

SingleOperator& SingleOperator::output(ElementType type, const Quantization& quantization) {
  outputs_.emplace_back(type, quantization);
  return *this;
}

SingleOperator& SingleOperator::customOptions(const std::vector<int32_t>& fields) {
  customOptions_ = Bytes::copyOf(fields);
  return *this;
}

void SingleOperator::withSetup(const std::function<void(const KernelSetup&)>& action) const {
  ModelBuilder builder;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  inputs.reserve(inputs_.size());
  outputs.reserve(outputs_.size() + 1);
  for (const auto& [value, quantization] : inputs_)
    inputs.push_back(builder.input("", value.arrayType(), quantization));
  for (const auto& [type, quantization] : outputs_) outputs.push_back(builder.tensor("", {type, {}}, quantization));
  if (outputs.empty()) outputs.push_back(builder.tensor("", {inputs_[0].first.type(), {}}));
  const OperatorRef ref{builder.model().mainSubgraph(), builder.op(type_, inputs, outputs, options_)};
  builder.model().edit(ref).customOptions = customOptions_;

  std::vector<Operand> operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i)
    operands[i] = {&builder.subgraph().tensors[inputs[i]], &inputs_[i].first.arrayType(), &inputs_[i].first};
  const OpContext context(builder.model(), ref, opSpec(type_), operands);
  const OutputTypes types = inferOutputs(context);
  action(KernelSetup(context, types));
}

std::vector<Array> SingleOperator::run(const std::function<Evaluate(const KernelSetup&)>& prepare, int threads) const {
  std::vector<Array> results;
  withSetup([&](const KernelSetup& setup) {
    const Evaluate evaluate = prepare(setup);
    if (!evaluate) return;
    std::vector<ArrayPtr> outputs(setup.outputCount());
    Resources resources;
    ThreadPool pool(threads);
    KernelCall call(setup, outputs, resources, pool);
    evaluate(call);
    for (const ArrayPtr& output : outputs) results.push_back(*output);
  });
  return results;
}

std::vector<Array> SingleOperator::runReference() const {
  return run([](const KernelSetup& setup) { return prepareKernel(setup, KernelSet::Reference); });
}

std::string SingleOperator::text() const {
  std::string text = type_;
  for (const auto& input : inputs_) text += " " + input.first.arrayType().text();
  return text;
}

}  // namespace flatlens::test
