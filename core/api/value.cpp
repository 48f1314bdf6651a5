#include "core/api/handles.h"
#include "core/base/mapped_files.h"
#include "core/model/real_values.h"

namespace flatlens::api {

Value::Value(Data data) : data_(std::make_shared<const Data>(std::move(data))) {}

Value Value::ofReals(const std::vector<int32_t>& shape, std::span<const double> numbers) {
  return Value({Array::of(shape, std::vector(numbers.begin(), numbers.end()))});
}

Value Value::ofBytes(std::string_view type, const std::vector<int32_t>& shape, std::span<const std::byte> bytes) {
  Array array({parseElementType(type), shape}, Bytes::copyOf(bytes.data(), bytes.size()));
  require(array.bytes().size() == bytes.size(), "{} takes {} bytes, not {}", array.arrayType().text(),
          array.bytes().size(), bytes.size());
  return Value({std::move(array)});
}

Value Value::ofStrings(const std::vector<int32_t>& shape, std::span<const std::string> strings) {
  return Value({Array::ofStrings(shape, strings)});
}

std::string Value::type() const { return typeName(data_->array.type()); }

std::vector<int32_t> Value::shape() const { return data_->array.shape(); }

std::span<const std::byte> Value::bytes() const {
  requireUnchanged(data_->array.bytes().text());  // an output may be a constant
  return std::as_bytes(data_->array.bytes().span());
}

std::vector<double> Value::reals() const {
  const Array& array = data_->array;
  std::vector<double> numbers(array.size());
  if (data_->model)
    RealValues(*data_->model, data_->tensor, array).read(0, numbers);
  else
    for (int64_t i = 0; i < array.size(); ++i) numbers[i] = array.number(i);
  requireUnchanged(array.bytes().text());
  return numbers;
}

std::vector<std::string> Value::strings() const {
  const std::vector<std::string_view> views = data_->array.strings();
  return {views.begin(), views.end()};
}

}  // namespace flatlens::api
