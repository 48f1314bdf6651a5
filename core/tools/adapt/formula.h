#pragma once

#include "core/rewrite/graph_writer.h"

namespace flatlens {

/// A tensor in a formula. Working with it appends operators.
struct Term {
  GraphWriter* writer;
  TensorId id;

  /// A scalar of the same type, FLOAT32 or INT32.
  Term number(double value) const {
    return {writer, (*writer)[id].type == ElementType::Int32 ? writer->integers({static_cast<int32_t>(value)}, Shape())
                                                             : writer->scalar(static_cast<float>(value))};
  }
  Term apply(std::string_view type, OptionList options = {}) const {
    return {writer, writer->add(type, {id}, options)};
  }
  Term with(std::string_view type, Term other) const { return {writer, writer->add(type, {id, other.id})}; }
  Term with(std::string_view type, double value) const { return with(type, number(value)); }
  Term as(ElementType type) const {
    const TensorId result = writer->like(id, "cast");
    writer->graph.tensors.edit(result).type = type;
    writer->graph.tensors.edit(result).quantization = {};
    return {writer, writer->addWith("CAST", {id}, {}, result)};
  }
  Term atLeast(double low) const { return with("MAXIMUM", low); }
  Term atMost(double high) const { return with("MINIMUM", high); }
  Term exp() const { return apply("EXP"); }
  Term abs() const { return apply("ABS"); }

  Term operator+(auto other) const { return with("ADD", other); }
  Term operator-(auto other) const { return with("SUB", other); }
  Term operator*(auto other) const { return with("MUL", other); }
  Term operator/(auto other) const { return with("DIV", other); }
  Term operator-() const { return *this * -1.0; }
};

inline Term operator-(double a, Term b) { return b.number(a) - b; }
inline Term operator/(double a, Term b) { return b.number(a) / b; }

}  // namespace flatlens
