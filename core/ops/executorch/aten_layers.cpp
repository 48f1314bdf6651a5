// ATen's convolutions, products, pools, resizing and normalization.

#include "core/ops/executorch/entries.h"
#include "core/ops/executorch/windows.h"

namespace flatlens::et {
namespace {

const Integers toChannelsLast{0, 2, 3, 1}, toChannelsFirst{0, 3, 1, 2};

/// One number holds for both axes. With `height`, it holds for the width alone.
Window::Pair pairOf(const Composer& c, const char* name, std::optional<int64_t> height = {}) {
  const Integers numbers = c.integers(name);
  require(numbers.size() == 1 || numbers.size() == 2, "its {} has {} numbers", name, numbers.size());
  return {height.value_or(numbers.front()), numbers.back()};
}

Term transposedConvolution(Composer& c, Term x, Term weight, const Window& window, Window::Pair extra) {
  const int64_t groups = c.integer("groups"), inputs = c.shape(weight)[0], outputs = c.shape(weight)[1];
  require(groups > 0 && groups <= inputs && inputs % groups == 0, "its groups do not divide its channels");
  require(groups <= 4096, "flatlens has no kernel for so many groups");
  Terms parts;
  for (int64_t group = 0, share = inputs / groups; group < groups; ++group)
    parts.push_back(deconvolved(c, c.narrowed(x, 3, group * share, share),
                                c.permuted(c.narrowed(weight, 0, group * share, share), {1, 2, 3, 0}),
                                c["bias"] ? c.narrowed(c["bias"], 0, group * outputs, outputs) : Term(), window,
                                extra));
  return c.apply("CONCATENATION", parts, {{"axis", 3}});
}

Terms convolution(Composer& c) {
  const bool isLine = c.rank(c["input"]) == 3;
  const auto asPicture = [&](Term term) {
    Shape shape = c.shape(term);
    if (isLine && shape.size() == 3) shape.insert(shape.begin() + 2, 1);
    require(shape.size() == 4, "flatlens convolves over one or two axes only");
    return c.reshaped(term, shape);
  };
  const auto pair = [&](const char* name, int64_t height) {
    return pairOf(c, name, isLine ? std::optional(height) : std::nullopt);
  };
  const Term x = c.permuted(asPicture(c["input"]), toChannelsLast), weight = asPicture(c["weight"]);
  const Window window{pair("stride", 1), pair("dilation", 1), pair("padding", 0), pair("padding", 0)};
  const bool isDepthwise = c.integer("groups") > 1 && c.shape(weight)[1] == 1;
  Term y = c.integer("transposed") != 0
               ? transposedConvolution(c, x, weight, window, pair("output_padding", 0))
               : convolved(c, x, c.permuted(weight, isDepthwise ? Integers{1, 2, 3, 0} : toChannelsLast), c["bias"],
                           window, isDepthwise);
  y = c.permuted(y, toChannelsFirst);
  const Shape shape = c.shape(y);
  return {isLine ? c.reshaped(y, {shape[0], shape[1], shape[3]}) : y};
}

std::string_view nativeConvolution(const Operator& op) {
  const flexbuffers::Map arguments = customOptionsMap(op);
  if (arguments["transposed"].AsBool()) return "TRANSPOSE_CONV";
  return flexInteger(arguments["groups"]) > 1 ? "DEPTHWISE_CONV_2D" : "CONV_2D";
}

Terms linear(Composer& c) {
  return {c.apply("FULLY_CONNECTED", {c["input"], c["weight"], c["bias"]}, {{"keep_num_dims", 1}})};
}

Terms matrixProduct(Composer& c) { return {c.apply("BATCH_MATMUL", {c["self"], c["mat2"]})}; }

Terms sumWithProduct(Composer& c) {
  const auto times = [&](Term term, const char* factor) {
    return c.real(factor) == 1 ? term : c.apply("MUL", {term, c.operand(factor, c.type(term))});
  };
  const Term product = times(c.apply("BATCH_MATMUL", {c["mat1"], c["mat2"]}), "alpha");
  return {c.real("beta") == 0 ? product : c.apply("ADD", {product, times(c["self"], "beta")})};
}

Pooling poolingOf(const Composer& c) {
  const Window::Pair size = pairOf(c, "kernel_size"), padding = pairOf(c, "padding");
  return {{c.integers("stride").empty() ? size : pairOf(c, "stride"),
           c.has("dilation") ? pairOf(c, "dilation") : Window::Pair{1, 1}, padding, padding},
          size,
          c.integer("ceil_mode") != 0,
          c.integer("divisor_override", 0)};
}

Terms maxPool(Composer& c) {
  const int axis = c.rank(c["self"]) - 2;
  return {pooled(c, c["self"], axis, poolingOf(c), Pooling::Of::Largest),
          pooled(c, c["self"], axis, poolingOf(c), Pooling::Of::PlaceOfLargest)};
}

Terms averagePool(Composer& c) {
  return {pooled(c, c["self"], c.rank(c["self"]) - 2, poolingOf(c),
                 c.integer("count_include_pad") != 0 ? Pooling::Of::MeanWithPadding : Pooling::Of::Mean)};
}

/// Along one axis it is a product with a matrix whose columns average their bins.
Terms adaptivePool(Composer& c) {
  Term x = c["self"];
  require(c.rank(x) == 4, "flatlens takes only a batch of pictures here");
  const Window::Pair wanted = pairOf(c, "output_size");
  for (const int64_t bins : {wanted[1], wanted[0]}) {
    const int64_t size = c.shape(x).back();
    const ArrayType type{ElementType::Float32, {toDimension(size), toDimension(bins)}};
    const Term means = c.compute(type, {}, [=](const auto&) {
      Array matrix = Array::zeros(type);
      for (int64_t bin = 0; bin < bins; ++bin)
        for (int64_t first = bin * size / bins, end = ((bin + 1) * size + bins - 1) / bins, i = first; i < end; ++i)
          matrix.writable<float>()[i * bins + bin] = 1.0F / static_cast<float>(end - first);
      return matrix;
    });
    x = c.permuted(c.apply("BATCH_MATMUL", {x, means}), {0, 1, 3, 2});
  }
  return {x};
}

Terms upsample(Composer& c) {
  const Term x = c.permuted(c["input"], toChannelsLast);
  Integers size = c.integers("output_size");
  for (const double factor : size.empty() ? c.reals("scale_factors") : std::vector<double>()) {
    const double scaled = factor * c.shape(x)[size.empty() ? 1 : 2];
    require(scaled == std::floor(scaled) && scaled > 0 && scaled < INT32_MAX,
            "flatlens has no kernel for a factor that gives no whole size");
    size.push_back(static_cast<int64_t>(scaled));
  }
  const bool blends = c.has("align_corners"), aligns = blends && c.integer("align_corners") != 0;
  return {c.permuted(c.apply(c.op.spec().counterpart, {x, c.indices(size)},
                             {{"align_corners", aligns}, {"half_pixel_centers", blends && !aligns}}),
                     toChannelsFirst)};
}

Term inverseDeviation(Composer& c, Term variance) {
  return c.apply("RSQRT", {c.apply("ADD", {variance, c.operand("eps", c.type(variance))})});
}

/// Over the axes from `first` on: the result, the means and the inverse deviations.
Terms standardized(Composer& c, Term x, int first) {
  Integers axes;
  for (int axis = resolveAxis(first, c.rank(x)); axis < c.rank(x); ++axis) axes.push_back(axis);
  const auto mean = [&](Term term) { return c.apply("MEAN", {term, c.indices(axes)}, {{"keep_dims", 1}}); };
  const Term centre = mean(x), centred = c.apply("SUB", {x, centre});
  const Term factor = inverseDeviation(c, mean(c.apply("MUL", {centred, centred})));
  return {c.apply("MUL", {centred, factor}), centre, factor};
}

Term alongChannels(Composer& c, Term values) {
  Shape shape(std::max(c.rank(c["input"]) - 1, 1), 1);
  shape[0] = -1;
  return values ? c.reshaped(values, shape) : values;
}

Term scaledAndShifted(Composer& c, Term x, Term weight, Term bias) {
  if (weight) x = c.apply("MUL", {x, weight});
  return bias ? c.apply("ADD", {x, bias}) : x;
}

Terms layerNorm(Composer& c) {
  Terms results = standardized(c, c["input"], -static_cast<int>(c.integers("normalized_shape").size()));
  results[0] = scaledAndShifted(c, results[0], c["weight"], c["bias"]);
  return results;
}

Terms groupNorm(Composer& c) {
  const Shape groups = toShape({c.integer("N"), c.integer("group")});
  const Terms results = standardized(c, c.reshaped(c["input"], {groups[0], groups[1], -1}), 2);
  return {scaledAndShifted(c, c.reshaped(results[0], c.shape(c["input"])), alongChannels(c, c["weight"]),
                           alongChannels(c, c["bias"])),
          c.reshaped(results[1], groups), c.reshaped(results[2], groups)};
}

Terms batchNorm(Composer& c) {
  const Term centred = c.apply("SUB", {c["input"], alongChannels(c, c["running_mean"])});
  const Term x = c.apply("MUL", {centred, inverseDeviation(c, alongChannels(c, c["running_var"]))});
  const Term nothing = c.literal(Array::zeros({ElementType::Float32, {0}}));
  return {scaledAndShifted(c, x, alongChannels(c, c["weight"]), alongChannels(c, c["bias"])), nothing, nothing};
}

void enterLayers(Catalog& ops) {
  using enum Category;
  enter(ops, "aten::convolution.out", Layer,
        "*input *weight *bias stride padding dilation transposed output_padding groups", convolution)
      .sameAs(nativeConvolution);
  enter(ops, "aten::linear.out", Layer, "*input *weight *bias", linear).sameAs("FULLY_CONNECTED");
  enter(ops, "aten::addmm.out", Layer, "*self *mat1 *mat2 beta alpha", sumWithProduct).sameAs("FULLY_CONNECTED");
  enter(ops, "aten::mm.out", Layer, "*self *mat2", matrixProduct).sameAs("FULLY_CONNECTED");
  enter(ops, "aten::bmm.out", Layer, "*self *mat2", matrixProduct).sameAs("BATCH_MATMUL");
  enter(ops, "aten::max_pool2d_with_indices.out", Pool, "*self kernel_size stride padding dilation ceil_mode", maxPool)
      .sameAs("MAX_POOL_2D");
  enter(ops, "aten::avg_pool2d.out", Pool,
        "*self kernel_size stride padding ceil_mode count_include_pad divisor_override", averagePool)
      .sameAs("AVERAGE_POOL_2D");
  enter(ops, "aten::_adaptive_avg_pool2d.out", Pool, "*self output_size", adaptivePool).sameAs("AVERAGE_POOL_2D");
  enter(ops, "aten::upsample_bilinear2d.vec_out", Shape, "*input output_size align_corners scale_factors", upsample)
      .sameAs("RESIZE_BILINEAR");
  enter(ops, "aten::upsample_nearest2d.vec_out", Shape, "*input output_size scale_factors", upsample)
      .sameAs("RESIZE_NEAREST_NEIGHBOR");
  enter(ops, "aten::native_layer_norm.out", Normalization, "*input normalized_shape *weight *bias eps", layerNorm);
  enter(ops, "aten::native_group_norm.out", Normalization, "*input *weight *bias N C HxW group eps", groupNorm);
  enter(ops, "aten::_native_batch_norm_legit_no_training.out", Normalization,
        "*input *weight *bias *running_mean *running_var momentum eps", batchNorm)
      .standsAs(Standing::Bias);
}

const Family atenLayers(enterLayers, OpDialect::Foreign);

}  // namespace
}  // namespace flatlens::et
