// flatlens.h as it is, for the package beside this file to make Pythonic.

#include <algorithm>
#include <future>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "core/api/flatlens.h"

namespace flatlens::api {
namespace {

namespace nb = nanobind;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
using ByteArray = nb::ndarray<const uint8_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

constexpr std::chrono::duration<double> betweenSignalChecks(0.05);

/// A model's names are any bytes at all.
nb::object textOf(const std::string& bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

std::string stringOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// Runs the work on a thread of its own, and stops it at Ctrl+C.
auto interruptibly(const auto& work) {
  const std::stop_source source;
  auto result = std::async(std::launch::async, work, source.get_token());
  const auto isDone = [&] {
    const nb::gil_scoped_release released;
    return result.wait_for(betweenSignalChecks) == std::future_status::ready;
  };
  while (!isDone())
    if (PyErr_CheckSignals() != 0) {
      std::stop_source(source).request_stop();
      result.wait();
      throw nb::python_error();
    }
  return result.get();
}

void runToEnd(Interpreter& interpreter) {
  const auto isDone = [&] {
    const nb::gil_scoped_release released;
    return interpreter.runFor(betweenSignalChecks.count());
  };
  while (!isDone())
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void bindDescriptions(nb::module_& module) {
  nb::class_<TensorInfo>(module, "TensorInfo")
      .def_ro("reference", &TensorInfo::reference)
      .def_prop_ro("name", [](const TensorInfo& info) { return textOf(info.name); })
      .def_ro("type", &TensorInfo::type)
      .def_ro("shape", &TensorInfo::shape)
      .def_ro("shape_signature", &TensorInfo::shapeSignature)
      .def_ro("scales", &TensorInfo::scales)
      .def_ro("zero_points", &TensorInfo::zeroPoints)
      .def_ro("quantized_axis", &TensorInfo::quantizedAxis)
      .def_ro("is_constant", &TensorInfo::isConstant);
  nb::class_<OperatorInfo>(module, "OperatorInfo")
      .def_ro("reference", &OperatorInfo::reference)
      .def_prop_ro("type", [](const OperatorInfo& info) { return textOf(info.type); })
      .def_ro("inputs", &OperatorInfo::inputs)
      .def_ro("outputs", &OperatorInfo::outputs)
      .def_prop_ro("options", [](const OperatorInfo& info) {
        nb::dict options;
        for (const auto& [name, text] : info.options) options[textOf(name)] = textOf(text);
        return options;
      });
  nb::class_<SubgraphInfo>(module, "SubgraphInfo")
      .def_prop_ro("name", [](const SubgraphInfo& info) { return textOf(info.name); })
      .def_ro("inputs", &SubgraphInfo::inputs)
      .def_ro("outputs", &SubgraphInfo::outputs)
      .def_ro("tensors", &SubgraphInfo::tensors)
      .def_ro("operators", &SubgraphInfo::operators);
  nb::class_<SignatureInfo>(module, "SignatureInfo")
      .def_ro("key", &SignatureInfo::key)
      .def_ro("subgraph", &SignatureInfo::subgraph)
      .def_ro("inputs", &SignatureInfo::inputs)
      .def_ro("outputs", &SignatureInfo::outputs);
  nb::class_<Problem>(module, "Problem")
      .def_ro("is_error", &Problem::isError)
      .def_ro("code", &Problem::code)
      .def_ro("where", &Problem::where)
      .def_ro("message", &Problem::message);
  nb::class_<Table>(module, "Table").def_ro("title", &Table::title).def_ro("rows", &Table::rows);
  nb::class_<Report>(module, "Report")
      .def_ro("sentences", &Report::sentences)
      .def_ro("tables", &Report::tables)
      .def_ro("json", &Report::json);
}

void bindValue(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def_static("of_bytes",
                  [](std::string_view type, const std::vector<int32_t>& shape, const ByteArray& bytes) {
                    return Value::ofBytes(type, shape, std::as_bytes(std::span(bytes.data(), bytes.size())));
                  })
      .def_static("of_strings",
                  [](const std::vector<int32_t>& shape, const std::vector<nb::bytes>& given) {
                    std::vector<std::string> strings;
                    std::ranges::transform(given, std::back_inserter(strings), stringOf);
                    return Value::ofStrings(shape, strings);
                  })
      .def_prop_ro("type", &Value::type)
      .def_prop_ro("shape", &Value::shape)
      .def(
          "bytes",
          [](const Value& value) {
            return nb::ndarray<nb::numpy, const uint8_t>(value.bytes().data(), {value.bytes().size()});
          },
          nb::rv_policy::reference_internal)
      .def("strings", [](const Value& value) {
        nb::list strings;
        for (const std::string& string : value.strings()) strings.append(nb::bytes(string.data(), string.size()));
        return strings;
      });
}

void bindModel(nb::module_& module) {
  nb::class_<Model>(module, "Model")
      .def_static("open", [](const nb::bytes& path) { return Model::open(stringOf(path)); })
      .def_static("of_bytes",
                  [](const nb::bytes& content) {
                    return Model::ofBytes(std::as_bytes(std::span(content.c_str(), content.size())));
                  })
      .def("format", &Model::format)
      .def("subgraphs", &Model::subgraphs)
      .def("signatures", &Model::signatures)
      .def("tensor", &Model::tensor)
      .def("tensors_for", &Model::tensorsFor, WithoutGil())
      .def("constant", &Model::constantInPlace)
      .def("check", nb::overload_cast<std::string_view>(&Model::check, nb::const_), WithoutGil())
      .def("arena_bytes", &Model::arenaBytes, WithoutGil())
      .def("edited",
           [](const Model& model, const std::string& script) {
             return interruptibly([&](const std::stop_token& stop) { return model.edited(script, stop); });
           })
      .def("edit_report", &Model::editReport)
      .def("bytes",
           [](const Model& model) {
             const std::vector<std::byte> content = model.bytes();
             return nb::bytes(content.data(), content.size());
           })
      .def("save", [](const Model& model, const nb::bytes& path) { model.save(stringOf(path)); });
}

void bindRunning(nb::module_& module) {
  nb::class_<Interpreter>(module, "Interpreter")
      .def(nb::init<const Model&, std::string_view, int, std::string_view>(), WithoutGil())
      .def("start", &Interpreter::start, WithoutGil())
      .def("next_operator", &Interpreter::nextOperator)
      .def("step", &Interpreter::step, WithoutGil())
      .def("run", runToEnd)
      .def("value", &Interpreter::value, WithoutGil())
      .def("reset_state", &Interpreter::resetState);
  nb::class_<Trial>(module, "Trial")
      .def("__init__", [](Trial* trial, std::string samples, int64_t count, std::vector<float> mean,
                          std::vector<float> deviation, int sampleRate, std::string target, std::string signature) {
        new (trial) Trial{std::move(samples),
                          count,
                          {std::move(mean), std::move(deviation), sampleRate},
                          std::move(target),
                          std::move(signature)};
      });
  module.def("evaluate", [](const std::vector<Model>& models, const Trial& trial, const std::string& truth) {
    return interruptibly([&](const std::stop_token& stop) { return evaluationReport(models, trial, truth, stop); });
  });
  module.def(
      "compare",
      [](const Model& a, const Model& b, const std::optional<Trial>& trial) {
        return interruptibly([&](const std::stop_token& stop) { return compare(a, b, trial, stop); });
      },
      nb::arg(), nb::arg(), nb::arg().none());
  module.def("generate", [](const Model& model, const std::string& prompt, int64_t tokens, const std::string& tokenizer,
                            bool isRaw) {
    return textOf(
        interruptibly([&](const std::stop_token&) { return generate(model, prompt, tokens, tokenizer, isRaw).text; }));
  });
}

}  // namespace
}  // namespace flatlens::api

NB_MODULE(_core, module) {
  using namespace flatlens::api;
  // LiteRT raises either, and programs written for it catch those.
  const nb::exception<std::runtime_error> error(
      module, "Error", nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_RuntimeError)));
  bindDescriptions(module);
  bindValue(module);
  bindModel(module);
  bindRunning(module);
}
