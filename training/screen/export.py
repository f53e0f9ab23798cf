"""Writes the trained network as one int8 ONNX graph that reads a single window.

The graph is built node by node, which gives fused operators and early exits that an exporter
would not. Inputs: `ids` (tokens) and `floors` (early exits, heads). Reading stops at the first exit
where every logit is under its floor. Outputs: `logits` (heads) and `states` (tokens, width).
"""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

from jostle.scorers.vocabulary import WINDOW
from training.screen.network import EXITS, Heads, Network

_FUSED = "com.microsoft"
_names = count()


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: str | Tensor, **attributes: Any) -> str:
        names = [item if isinstance(item, str) else self._constant(item) for item in inputs]
        output = f"n{next(_names)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def finish(self, inputs: list[onnx.ValueInfoProto], outputs: list[str]) -> onnx.GraphProto:
        typed = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        return helper.make_graph(self.nodes, f"g{next(_names)}", inputs, typed, self.constants)

    def _constant(self, value: Tensor) -> str:
        name = f"c{next(_names)}"
        self.constants.append(
            numpy_helper.from_array(np.asarray(value.detach().contiguous()), name)
        )
        return name


def export(network: Network, path: Path) -> None:
    graph = Graph()
    outputs = _read_on(graph, network, _embed(graph, network.bert.embeddings), stage=0)
    for name, output in zip(("logits", "states"), outputs, strict=True):
        graph.nodes.append(helper.make_node("Identity", [output], [name]))
    inputs = [
        helper.make_tensor_value_info("ids", TensorProto.INT64, [1, "tokens"]),
        helper.make_tensor_value_info("floors", TensorProto.FLOAT, ["exits", "heads"]),
    ]
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
    whole = graph.finish(inputs, ["logits", "states"])
    onnx.save(helper.make_model(whole, opset_imports=opsets, ir_version=9), path)


def _read_on(graph: Graph, network: Network, states: str, stage: int) -> list[str]:
    """The layers up to the next exit, and a branch that holds all the later ones."""
    for layer in network.bert.encoder.layer[(0, *EXITS)[stage] : EXITS[stage]]:
        states = _layer(graph, layer, states)
    logits = _heads(graph, network.heads[stage], states)
    if stage == len(EXITS) - 1:
        return [logits, states]
    floors = graph.add("Gather", "floors", torch.tensor(stage))
    excess = graph.add("ReduceMax", graph.add("Sub", logits, floors), keepdims=0)
    stop, go_on = Graph(), Graph()
    outputs = [f"n{next(_names)}" for _ in range(2)]
    branch = helper.make_node(
        "If",
        [graph.add("Less", excess, torch.tensor(0.0))],
        outputs,
        then_branch=stop.finish([], [stop.add("Identity", logits), stop.add("Identity", states)]),
        else_branch=go_on.finish([], _read_on(go_on, network, states, stage + 1)),
    )
    graph.nodes.append(branch)
    return outputs


def _quantize(weight: Tensor, top: int) -> tuple[Tensor, Tensor]:
    """Integers within `top` of zero, and one scale for each row."""
    scale = weight.abs().amax(dim=1).clamp(min=1e-8) / top
    return (weight / scale[:, None]).round().to(torch.int8), scale


def _embed(graph: Graph, embeddings: nn.Module) -> str:
    table, scale = _quantize(embeddings.word_embeddings.weight, 127)
    rows = graph.add("Cast", graph.add("Gather", table, "ids"), to=TensorProto.FLOAT)
    words = graph.add("Mul", rows, graph.add("Gather", scale[:, None], "ids"))
    places = (
        embeddings.position_embeddings.weight[: WINDOW + 2]
        + embeddings.token_type_embeddings.weight[0]
    )
    used = graph.add("Slice", places[None], torch.tensor([0, 0]), graph.add("Shape", "ids"))
    return _add_and_norm(graph, words, used, embeddings.LayerNorm)


def _linear(graph: Graph, states: str, linear: nn.Linear) -> str:
    # Seven bits: on CPUs without VNNI, products of eight-bit weights overflow.
    weight, scale = _quantize(linear.weight, 63)
    return graph.add(
        "DynamicQuantizeMatMul", states, weight.T, scale, "", linear.bias, domain=_FUSED
    )


def _add_and_norm(graph: Graph, states: str, residual: str, norm: nn.LayerNorm) -> str:
    # The fused SkipLayerNormalization is several times slower than this pair.
    total = graph.add("Add", states, residual)
    return graph.add("LayerNormalization", total, norm.weight, norm.bias, epsilon=norm.eps)


def _layer(graph: Graph, layer: nn.Module, states: str) -> str:
    attention, merge = layer.attention.self, layer.attention.output
    parts = [
        _linear(graph, states, part) for part in (attention.query, attention.key, attention.value)
    ]
    mixed = graph.add(
        "MultiHeadAttention", *parts, num_heads=attention.num_attention_heads, domain=_FUSED
    )
    states = _add_and_norm(graph, _linear(graph, mixed, merge.dense), states, merge.LayerNorm)
    inner = graph.add("Gelu", _linear(graph, states, layer.intermediate.dense), domain=_FUSED)
    return _add_and_norm(
        graph, _linear(graph, inner, layer.output.dense), states, layer.output.LayerNorm
    )


def _heads(graph: Graph, heads: Heads, states: str) -> str:
    weights = graph.add("Softmax", graph.add("MatMul", states, heads.attention.weight.T), axis=1)
    values = graph.add("Add", graph.add("MatMul", states, heads.value.weight.T), heads.value.bias)
    return graph.add(
        "ReduceSum", graph.add("Mul", weights, values), torch.tensor([0, 1]), keepdims=0
    )
