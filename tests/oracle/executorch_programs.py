"""Exports ExecuTorch programs, and notes what ExecuTorch's runtime gives for them. Needs `executorch`.

    executorch_programs.py small tests/data/executorch.zip    the cases that CI runs
    executorch_programs.py real FOLDER                        ResNet-18, MobileNetV2 and MiniLM; needs `torchvision`
    executorch_programs.py run PROGRAM INPUTS.npz OUT.npz     one run

Each program NAME.pte comes with NAME.npz, which holds in0, in1, ... and out0, out1, ...
"""

import pathlib
import shutil
import sys
import tempfile

import numpy as np
import torch
from executorch.backends.xnnpack.partition.config.xnnpack_config import ConfigPrecisionType
from executorch.backends.xnnpack.partition.xnnpack_partitioner import XnnpackPartitioner
from executorch.backends.xnnpack.quantizer.xnnpack_quantizer import XNNPACKQuantizer, get_symmetric_quantization_config
from executorch.exir import EdgeCompileConfig, ExecutorchBackendConfig, to_edge_transform_and_lower
from executorch.exir.passes import MemoryPlanningPass
from executorch.exir.passes.init_mutable_pass import InitializedMutableBufferPass
from executorch.extension.pybindings.portable_lib import _load_for_executorch
from executorch.kernels import quantized  # noqa: F401  It registers the quantized operators.
from torch import nn
from torch.nn import functional
from torchao.quantization.pt2e.quantize_pt2e import convert_pt2e, prepare_pt2e


class Formula(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function = function
        self.layers = nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.function(*self.layers, *inputs)


class Counter(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.arange(4.0))

    def forward(self, x):
        self.total.add_(x)
        return self.total * 2


class Cache(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("rows", torch.ones(3, 4))

    def forward(self, x, place):
        self.rows.index_put_((place,), x + self.rows.sum(0, True))
        return self.rows * 2


class Encoder(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, input_ids, attention_mask):
        return self.model(input_ids=input_ids, attention_mask=attention_mask).last_hidden_state


def run(path, inputs, times=1):
    data = path.with_suffix(".ptd")
    program = _load_for_executorch(str(path), str(data) if data.exists() else None)
    for _ in range(times):
        outputs = program.forward(inputs)
    return {f"out{i}": output.numpy().copy() for i, output in enumerate(outputs)}


def export(
    path, module, inputs, *, xnnpack=False, quantize=None, dynamic=None, given=None, times=1, keep=(), **backend
):
    module = module.eval()
    if quantize is not None:
        quantizer = XNNPACKQuantizer().set_global(get_symmetric_quantization_config(**quantize))
        module = prepare_pt2e(torch.export.export(module, inputs).module(), quantizer)
        module(*inputs)
        module = convert_pt2e(module)
    is_dynamic = bool(quantize and quantize.get("is_dynamic"))
    options = {"config_precisions": ConfigPrecisionType.DYNAMIC_QUANT, "per_op_mode": True} if is_dynamic else {}
    program = to_edge_transform_and_lower(
        torch.export.export(module, inputs, dynamic_shapes=dynamic),
        partitioner=[XnnpackPartitioner(**options)] if xnnpack else None,
        compile_config=EdgeCompileConfig(_check_ir_validity=False, preserve_ops=list(keep)),
    ).to_executorch(ExecutorchBackendConfig(**backend))
    path.write_bytes(program.buffer)
    for data in program._tensor_data.values():
        path.with_suffix(".ptd").write_bytes(bytes(data))
    given = given or inputs
    arrays = {f"in{i}": x.numpy().copy() for i, x in enumerate(given)}
    np.savez(path.with_suffix(".npz"), **arrays, **run(path, given, times))


def write_twin(path, module, inputs):
    """The same network for LiteRT, with its picture as NHWC."""
    import litert_torch

    twin = litert_torch.to_channel_last_io(module, args=[0]).eval()
    litert_torch.convert(twin, (inputs[0].permute(0, 2, 3, 1).contiguous(),)).export(str(path))


def batch_norm(channels):
    layer = nn.BatchNorm2d(channels)
    for values in (layer.running_mean, layer.running_var, layer.weight.data, layer.bias.data):
        values.uniform_(0.5, 1.5)
    return layer


def network():
    def forward(first, norm, depthwise, last, linear, x):
        x = functional.max_pool2d(norm(first(x)).relu(), 3, 2, 1)
        x = x + last(functional.relu6(depthwise(x)))
        return linear(functional.adaptive_avg_pool2d(x, 1).flatten(1))

    layers = nn.Conv2d(3, 8, 3, 2, 1), batch_norm(8), nn.Conv2d(8, 8, 3, 1, 1, groups=8), nn.Conv2d(8, 8, 1)
    return Formula(forward, *layers, nn.Linear(8, 5))


def formulas():
    f, picture, a, b = functional, torch.randn(2, 4, 7, 6), torch.randn(2, 3, 4), torch.randn(3, 4)
    ids = torch.tensor([[2, 0, 1], [1, 1, 2]])
    convolutions = [
        nn.Conv2d(4, 6, (3, 2), (2, 1), (1, 0), groups=2),
        nn.Conv2d(4, 8, 3, 1, 2, 2, groups=4, bias=False),
    ]
    convolutions += [nn.ConvTranspose2d(4, 3, 3, 2, 1, 1), nn.ConvTranspose2d(4, 2, 2, 2), nn.GroupNorm(2, 4)]
    yield "convolutions", Formula(lambda *w: [layer(w[-1]) for layer in w[:-1]], *convolutions), (picture,)
    yield "convolution_1d", Formula(lambda layer, x: layer(x), nn.Conv1d(3, 5, 2, padding=1)), (a,)
    yield "pools", Formula(lambda x: (
        f.max_pool2d(x, 2), f.max_pool2d(x, 3, 2, ceil_mode=True), f.avg_pool2d(x, 2), f.avg_pool2d(x, 3, 2, 1),
        f.avg_pool2d(x, 3, 2, 1, count_include_pad=False), f.avg_pool2d(x, 2, ceil_mode=True), x.mean((2, 3), True),
        f.interpolate(x, scale_factor=2.0), f.interpolate(x, (9, 11), mode="bilinear"),
        f.interpolate(x, (9, 11), mode="bilinear", align_corners=True), f.pad(x, (1, 2, 0, 1), value=0.5),
    )), (picture,)  # fmt: skip
    yield "functions", Formula(lambda x: (
        x.relu(), x.sigmoid(), x.tanh(), f.gelu(x), f.gelu(x, approximate="tanh"), f.hardtanh(x), f.hardswish(x),
        f.leaky_relu(x, 0.2), f.elu(x, 0.7), f.silu(x), x.abs().sqrt(), x.abs().rsqrt(), x.abs().log(), x.exp(), -x,
        x.sin(), x.cos(), x.floor(), x.ceil(), x.round(), x.sign(), x.reciprocal(), x**2, x**3, x.clamp(max=0.3),
        x.softmax(-1), x.softmax(1), x.log_softmax(1),
        x.erf(), x.expm1(), x.abs().log1p(), x.abs().log2(), x.abs().log10(),
        x.tan(), x.atan(), x.trunc(), x.log().isnan(), (1 / x.relu()).isinf(), f.elu(x),
    )), (a,)  # fmt: skip
    yield "prelu", Formula(lambda layer, x: layer(x), nn.PReLU(4)), (picture,)
    aten = torch.ops.aten
    yield "rarities", Formula(lambda x, y, i: (
        aten.add.Scalar(x, 2), aten.sub.Scalar(x, 2), aten.mul.Scalar(x, 2), aten.div.Scalar(x, 2), i % 2, x % y,
        torch.div(x, y, rounding_mode="floor"), torch.div(x, y, rounding_mode="trunc"), x.prod(1), x.max(), x.min(),
        *x.min(2), (x > 2).any(), aten.slice_scatter(x, x[:, :1] * 2, 1, 1, 2), (x * 2).copy_(y), aten.alias(x),
        *(torch.cat([x * k for k in range(2, n)]) for n in (4, 6, 7)), (x * 2).clone() * y,
        f.adaptive_avg_pool2d(x[None], (2, 3)),
    )), (a, b, ids)  # fmt: skip
    yield "arithmetic", Formula(lambda x, y, i: (
        x + y, torch.add(x, y, alpha=2), x - y, x * y, x / y, x + 1, 2 - x, x * 0.5, x / 3, torch.minimum(x, y),
        torch.maximum(x, y), x.abs() ** y, i / 2, i * 3 + 1, i[:, :, None] * x, torch.where(x > y, x, y),
        x == y, x != y, x < y, x <= y, x >= y, i == 1, i != 1, i < 1, i <= 1, i > 1, i >= 1, (x > 0) & (y > 0),
        (x > 0) | (y > 0), ~(x > 0), torch.logical_and(x, i[:, :, None]), torch.logical_or(x > 0, y > 0),
        torch.logical_not(i), x.masked_fill(y > 0, float("-inf")).exp(), (x * 3).to(torch.int32), i.float(), i.bool(),
    )), (a, b, ids)  # fmt: skip
    yield "reductions", Formula(lambda x, i: (
        x.sum(1), x.sum(), x.mean(-1), x.mean(), x.amax((0, 2), True), x.amin(1), x.argmax(1), x.argmin(-1, True),
        (x > 1).any(1), x.cumsum(1), i.cumsum(1), (i > 0).sum(1), x.var(-1), *x.max(1),
    )), (a, ids)  # fmt: skip
    yield "movements", Formula(lambda x, i: (
        x.permute(2, 0, 1), x.reshape(4, -1), x[:, 1], x[:, :, 1:-1], x[..., ::2], x[None].squeeze(0), x.flip(1),
        x[:1].expand(3, -1, -1), x.repeat(1, 2, 1), torch.cat([x, x * 2, x], 1), torch.stack([x, x], -1),
        *x.split([1, 3], 2), x.index_select(1, i[0]), x[:, i], x[i[0] % 2, i[1]], x.gather(2, i[:, :, None]),
        x.index_put((torch.tensor([1]),), x[:1] * 2), torch.arange(1, 9, 2) * i[0, 0], torch.full_like(x, 2) * x,
        torch.ones(3, 4) + x,
    )), (a, ids)  # fmt: skip

    def attention(table, norm, linear, i):
        x = norm(table(i))
        heads = linear(x).reshape(2, 3, 2, 4).transpose(1, 2)
        return f.scaled_dot_product_attention(heads, heads, heads, is_causal=True), x[0] @ x[1].T

    yield "attention", Formula(attention, nn.Embedding(3, 8), nn.LayerNorm(8), nn.Linear(8, 8)), (ids,)
    yield "network", network(), (torch.randn(1, 3, 20, 20),)


def small(folder):
    torch.manual_seed(1)
    for name, module, inputs in formulas():
        export(folder / f"{name}.pte", module, inputs)
        export(folder / f"{name}_xnnpack.pte", module, inputs, xnnpack=True)
        if name == "network":
            write_twin(folder / "network.tflite", module, inputs)
    picture, row = (torch.randn(1, 3, 20, 20),), (torch.randn(4),)
    export(folder / "int8.pte", network(), picture, quantize={"is_per_channel": True})
    export(folder / "int8_xnnpack.pte", network(), picture, xnnpack=True, quantize={"is_per_channel": True})
    dynamic_range = {"is_per_channel": True, "is_dynamic": True}
    export(folder / "dynamic_range.pte", nn.Linear(16, 6), (torch.randn(3, 16),), xnnpack=True, quantize=dynamic_range)
    export(folder / "external.pte", network(), picture, external_constants=True)
    channels_last = (picture[0].to(memory_format=torch.channels_last),)
    export(folder / "channels_last.pte", nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last), channels_last)
    export(folder / "channels_last_xnnpack.pte", nn.Conv2d(3, 4, 3), channels_last, xnnpack=True)
    export(folder / "state.pte", Counter(), row, times=2, passes=[InitializedMutableBufferPass(["total"])])
    branch = Formula(lambda x: torch.cond(x.sum() > 0, lambda y: y.sin() + y, lambda y: y * 2, (x,)) + 1)
    export(folder / "branch_true.pte", branch, (row[0].abs(),))
    export(folder / "branch_false.pte", branch, (-row[0].abs(),))
    resizable = Formula(lambda layer, x: layer(x).reshape(x.shape[0] * 2, 3), nn.Linear(4, 6))
    dynamic = (({0: torch.export.Dim("rows", max=8)},),)
    for name, xnnpack in (("resizable", False), ("resizable_xnnpack", True)):
        inputs, given = (torch.randn(8, 4),), (torch.randn(5, 4),)
        export(folder / f"{name}.pte", resizable, inputs, xnnpack=xnnpack, dynamic=dynamic, given=given)
    sizes = Formula(lambda x: x.new_ones((x.shape[0] + 3) // 2, 12 - x.shape[0]) * x.sum())
    dynamic = (({0: torch.export.Dim("rows", min=3, max=7)},),)
    export(folder / "sizes.pte", sizes, (torch.randn(7, 4),), dynamic=dynamic, given=given)
    aten = torch.ops.aten
    kept = Formula(lambda layer, x: (layer(x), x.masked_fill(x > 0, 3), 2 - x), nn.Linear(4, 3))
    keep = aten.linear.default, aten.masked_fill.Scalar, aten.rsub.Scalar
    export(folder / "kept.pte", kept, (torch.randn(2, 4),), keep=keep)
    passes = [InitializedMutableBufferPass(["rows"])]
    export(
        folder / "state_in_place.pte",
        Cache(),
        (*row, torch.tensor([1])),
        times=2,
        passes=passes,
        run_reinplace_pass=True,
    )
    unplanned = MemoryPlanningPass(alloc_graph_input=False)
    export(folder / "unplanned.pte", Formula(lambda x: x.view(2, 2) * 2), row, memory_planning_pass=unplanned)
    export(folder / "item.pte", Formula(lambda x, i: x * i.item()), (*row, torch.tensor([3])))

    export(folder / "lacking.pte", Formula(lambda x: x.asinh().sinh()), row)


def real(folder):
    import torchvision
    import transformers
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    torch.manual_seed(1)
    picture = (torch.randn(1, 3, 224, 224),)
    minilm = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    text = torch.randint(1000, 20000, (1, 32)), (torch.arange(32) < 20).long()[None]
    resnet = torchvision.models.resnet18()
    resnet.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))
    mobilenet = torchvision.models.mobilenet_v2()
    for _ in range(30):  # Its weights are random, and these passes give it statistics that keep the signal alive.
        mobilenet(torch.randn(2, 3, 64, 64))
    models = ("resnet18", resnet, picture), ("mobilenet_v2", mobilenet, picture), ("minilm", Encoder(minilm), text)
    for name, module, inputs in models:
        export(folder / f"{name}.pte", module, inputs)
        export(folder / f"{name}_xnnpack.pte", module, inputs, xnnpack=True)
    export(folder / "resnet18_int8.pte", resnet, picture, xnnpack=True, quantize={"is_per_channel": True})


def main(task, *names):
    paths = [pathlib.Path(name) for name in names]
    if task == "run":
        given = np.load(paths[1])
        np.savez(paths[2], **run(paths[0], [torch.from_numpy(given[key]) for key in given if key.startswith("in")]))
    elif task == "real":
        real(paths[0])
    else:
        with tempfile.TemporaryDirectory() as folder:
            small(pathlib.Path(folder))
            shutil.make_archive(str(paths[0].with_suffix("")), "zip", folder)


if __name__ == "__main__":
    with torch.no_grad():
        main(*sys.argv[1:])
