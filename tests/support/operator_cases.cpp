#include "tests/support/operator_cases.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/zip.h"
#include "core/formats/model_file.h"
#include "core/samples/npy.h"
#include "tests/support/paths.h"

namespace flatlens::test {
namespace {

/// Complex numbers as twice as many reals.
Array asReals(const Array& array) {
  if (array.type() != ElementType::Complex64 && array.type() != ElementType::Complex128) return array;
  const ElementType part = array.type() == ElementType::Complex64 ? ElementType::Float32 : ElementType::Float64;
  return {{part, {toDimension(2 * array.size())}}, array.bytes()};
}

}  // namespace

CaseArchive::CaseArchive(const std::string& name) {
  for (ZipMember& member : readZip(readFile(sourcePath("tests/data/" + name)))) files_[member.name] = member.content;
}

std::vector<std::string> CaseArchive::stems() const {
  std::vector<std::string> found;
  for (const auto& [name, content] : files_)
    if (name.ends_with(".tflite")) found.push_back(name.substr(0, name.rfind('.')));
  return found;
}

ModelPtr CaseArchive::model(const std::string& stem) const { return parseModelFile(file(stem + ".tflite")).model; }

std::vector<ArrayPtr> CaseArchive::arrays(const std::string& name) const {
  const std::vector<NamedArray> named = parseNpz(file(name));
  std::vector<ArrayPtr> ordered(named.size());
  for (const auto& [key, array] : named) ordered.at(parseInteger(key.substr(key.rfind('_') + 1))) = share(array);
  return ordered;
}

std::string mismatch(const Array& actual, const Array& expected, double tolerance) {
  const Array written = parseNpy(writeNpy(actual));  // in the types that NumPy has
  if (written.arrayType() != expected.arrayType())
    return fmt::format("{}, expected {}", written.arrayType().text(), expected.arrayType().text());
  const Array got = asReals(written);
  const Array wanted = asReals(expected);
  if (!isFloat(wanted.type())) return got == wanted ? "" : "the values differ";

  double largest = 1e-3;
  for (int64_t i = 0; i < wanted.size(); ++i)
    if (std::isfinite(wanted.number(i))) largest = std::max(largest, std::abs(wanted.number(i)));
  const double allowed = largest * std::max(tolerance, wanted.type() == ElementType::Float16 ? 0x1p-9 : 0);
  for (int64_t i = 0; i < wanted.size(); ++i) {
    const double a = got.number(i);
    const double b = wanted.number(i);
    const bool close = a == b || std::abs(a - b) <= allowed || (std::isnan(a) && std::isnan(b));
    if (!close) return fmt::format("element {} is {}, expected {}", i, a, b);
  }
  return {};
}

}  // namespace flatlens::test
