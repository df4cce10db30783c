"""Times PyTorch and Triton for the `library` benchmark, which runs this script as a child process.

Each line of input has a function's name and arguments, as in `gemm bfloat16 64 4096 4096`.
The answer is one line of fields between tabs: samples of the result in `float32`, and then each
peer's name and seconds. Inputs, samples and the method of timing are as in `mod.rs`.
"""

import math
import statistics
import sys
from collections.abc import Callable
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

Work = Callable[[], Tensor]
# The result in `float32`, and each peer's seconds.
Answer = tuple[Tensor, dict[str, float]]

ROUNDS = int(sys.argv[1])
SAMPLES = 256
CALLS = 8
BATCH_SECONDS = 0.01
WARM_ROUNDS = 3


def noise(shape: list[int], seed: int, dtype: torch.dtype, scale: float = 1.0) -> Tensor:
    mask = 0xFFFFFFFF
    bits = (torch.arange(math.prod(shape), device="cuda") + seed * 0x9E3779B9) & mask
    for _ in range(2):
        bits = (bits ^ bits >> 16) * 0x45D9F3B & mask
    return (((bits >> 8).float() / 2**23 - 1) * scale).to(dtype).view(shape)


def samples(result: Tensor) -> Tensor:
    places = torch.arange(SAMPLES, device="cuda") * 0x9E3779B9 % result.numel()
    return result.flatten()[places].float()


def batch_seconds(run: Callable[[], object], runs: int) -> float:
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    run()
    start.record()
    for _ in range(runs):
        run()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / runs


def seconds(work: Work, reference: Tensor, in_graph: bool = True) -> float:
    """Checks `work`, and gives the median time of one call."""
    expected = samples(reference)
    error = (samples(work()) - expected).abs().max() / expected.abs().max()
    if not error < 0.02:
        raise ValueError(f"a peer's result is off by {error:.1%}")

    def calls() -> None:
        for _ in range(CALLS):
            work()

    run: Callable[[], object] = calls
    if in_graph:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            calls()
        run = graph.replay
    runs = max(1, int(BATCH_SECONDS / batch_seconds(run, 1)))
    times = [batch_seconds(run, runs) for _ in range(WARM_ROUNDS + ROUNDS)]
    return statistics.median(times[WARM_ROUNDS:]) / CALLS


def tuned(names: list[str], choices: list[list[int]], key: list[str]) -> Callable[[Any], Any]:
    """Each choice has a value for each name, and then the warps and the pipeline's stages."""
    configs = [
        triton.Config(dict(zip(names, sizes, strict=True)), num_warps=warps, num_stages=stages)
        for *sizes, warps, stages in choices
    ]

    def time(call: Callable[[], object], quantiles: list[float]) -> list[float]:
        return [triton.testing.do_bench_cudagraph(call, rep=2)] * len(quantiles)

    return lambda kernel: triton.autotune(configs, key, do_bench=time)(triton.jit(kernel))


@tuned(
    ["ROWS", "COLUMNS", "STEP"],
    [[128, 256, 64, 8, 4], [128, 128, 64, 4, 3], [64, 128, 64, 4, 4], [64, 32, 128, 4, 5]],
    key=["m", "n", "k"],
)
def gemm_kernel(
    a: tl.tensor,
    b: tl.tensor,
    c: tl.tensor,
    m: int,
    n: int,
    k: int,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    STEP: tl.constexpr,
) -> None:
    """`c = a * b.T`, where k is a multiple of the step. Tiles go by groups of 8 rows."""
    group_tiles = 8 * tl.cdiv(n, COLUMNS)
    top = tl.program_id(0) // group_tiles * 8
    within = tl.program_id(0) % group_tiles
    height = tl.minimum(tl.cdiv(m, ROWS) - top, 8)
    rows = (top + within % height) * ROWS + tl.arange(0, ROWS)
    columns = within // height * COLUMNS + tl.arange(0, COLUMNS)
    left = a + (rows % m)[:, None] * k + tl.arange(0, STEP)[None, :]
    right = b + (columns % n)[None, :] * k + tl.arange(0, STEP)[:, None]
    total = tl.zeros((ROWS, COLUMNS), tl.float32)
    for start in range(0, k, STEP):
        total = tl.dot(tl.load(left + start), tl.load(right + start), total)
    inside = (rows < m)[:, None] & (columns < n)[None, :]
    tl.store(c + rows[:, None] * n + columns[None, :], total.to(c.dtype.element_ty), inside)


def gemm(dtype: str, m: int, n: int, k: int) -> Answer:
    a, b = (noise([rows, k], seed, getattr(torch, dtype)) for seed, rows in enumerate([m, n]))
    c = a.new_empty(m, n)

    def grid(tile: dict[str, int]) -> tuple[int]:
        return (triton.cdiv(m, tile["ROWS"]) * triton.cdiv(n, tile["COLUMNS"]),)

    def by_triton() -> Tensor:
        gemm_kernel[grid](a, b, c, m, n, k)
        return c

    reference = a.float() @ b.float().T
    cublas = seconds(lambda: torch.matmul(a, b.T, out=c), reference)
    return reference, {"cuBLAS": cublas, "Triton": seconds(by_triton, reference)}


def linear(m: int, n: int, k: int) -> Answer:
    def layer(inputs: list[Tensor]) -> Tensor:
        return functional.gelu(functional.linear(*inputs), approximate="tanh")

    x, weight = noise([m, k], 0, torch.half), noise([n, k], 1, torch.half, 0.125)
    inputs = [x, weight, noise([n], 2, torch.half)]
    reference = layer([each.float() for each in inputs])
    return reference, {"PyTorch": seconds(lambda: layer(inputs), reference)}


@tuned(
    ["ROWS", "KEYS"],
    [[128, 64, 8, 3], [128, 128, 8, 3], [64, 64, 4, 3]],
    key=["SIZE", "CAUSAL"],
)
def attention_kernel(
    q: tl.tensor,
    k: tl.tensor,
    v: tl.tensor,
    out: tl.tensor,
    tokens: int,
    scale: float,
    SIZE: tl.constexpr,
    CAUSAL: tl.constexpr,
    ROWS: tl.constexpr,
    KEYS: tl.constexpr,
) -> None:
    """The tokens are a multiple of the rows. A second, masked loop takes the diagonal."""
    top = (tl.num_programs(0) - 1 - tl.program_id(0)) * ROWS
    head = tl.program_id(1) * tokens * SIZE
    rows, keys, columns = top + tl.arange(0, ROWS), tl.arange(0, KEYS), tl.arange(0, SIZE)
    own = head + rows[:, None] * SIZE + columns[None, :]
    first_keys = head + keys[:, None] * SIZE + columns[None, :]
    queries = tl.load(q + own)
    greatest = tl.full((ROWS,), -1e30, tl.float32)
    total = tl.zeros((ROWS,), tl.float32)
    result = tl.zeros((ROWS, SIZE), tl.float32)
    for masked in tl.static_range(1 + CAUSAL):
        end = top + masked * ROWS if CAUSAL else tokens
        for start in range(masked * top, end, KEYS):
            scores = tl.dot(queries, tl.load(k + first_keys + start * SIZE).T)
            if masked:
                scores = tl.where(start + keys[None, :] <= rows[:, None], scores, -1e30)
            risen = tl.maximum(greatest, tl.max(scores, 1) * scale)
            weights = tl.exp2(scores * scale - risen[:, None])
            shrink = tl.exp2(greatest - risen)
            greatest = risen
            total = total * shrink + tl.sum(weights, 1)
            values = tl.load(v + first_keys + start * SIZE)
            result = tl.dot(weights.to(values.dtype), values, result * shrink[:, None])
    tl.store(out + own, (result / total[:, None]).to(out.dtype.element_ty))


def attention(sequences: int, heads: int, tokens: int, size: int, causal: int) -> Answer:
    shape = [sequences, heads, tokens, size]
    q, k, v = (noise(shape, seed, torch.half, 2.0) for seed in range(3))
    out = torch.empty_like(q)

    def by_pytorch(backend: SDPBackend, inputs: list[Tensor]) -> Tensor:
        with sdpa_kernel(backend):
            return functional.scaled_dot_product_attention(*inputs, is_causal=bool(causal))

    def by_triton() -> Tensor:
        launch = attention_kernel[lambda tile: (tokens // tile["ROWS"], sequences * heads)]
        launch(q, k, v, out, tokens, math.log2(math.e) / math.sqrt(size), size, causal)
        return out

    reference = by_pytorch(SDPBackend.EFFICIENT_ATTENTION, [q.float(), k.float(), v.float()])
    flash = seconds(lambda: by_pytorch(SDPBackend.FLASH_ATTENTION, [q, k, v]), reference)
    return reference, {"FlashAttention-2": flash, "Triton": seconds(by_triton, reference)}


class Gpt2:
    """GPT-2 small with a cache of keys and values. It gives each sequence's last logits."""

    def __init__(self, sequences: int, dtype: torch.dtype) -> None:
        self.dtype = dtype
        self.weights: dict[str, Tensor] = {}
        self.caches = torch.zeros(12, sequences, 1024, 2 * 768, dtype=dtype, device="cuda")

    def weight(self, name: str, shape: list[int]) -> Tensor:
        if name not in self.weights:
            seed = sum(at * byte for at, byte in enumerate(name.encode(), 1))
            values = noise(shape, seed, torch.float, 0.04)
            if "ln_" in name and name.endswith("weight"):
                values += 1
            if ".c_" in name and name.endswith("weight"):
                values = values.T.contiguous()
            self.weights[name] = values.half().to(self.dtype)
        return self.weights[name]

    def norm(self, name: str, x: Tensor) -> Tensor:
        weight, bias = self.weight(name + ".weight", [768]), self.weight(name + ".bias", [768])
        return functional.layer_norm(x, [768], weight, bias)

    def linear(self, name: str, x: Tensor, outputs: int) -> Tensor:
        weight = self.weight(name + ".weight", [x.shape[-1], outputs])
        return functional.linear(x, weight, self.weight(name + ".bias", [outputs]))

    def logits(self, tokens: Tensor, start: int) -> Tensor:
        """Takes the tokens from `start` on, which is 0 or the last position."""
        end = tokens.shape[1]
        by_token = self.weight("wte.weight", [50257, 768])
        x = by_token[tokens[:, start:]] + self.weight("wpe.weight", [1024, 768])[start:end]
        for at, cache in enumerate(self.caches):
            qkv = self.linear(f"h.{at}.attn.c_attn", self.norm(f"h.{at}.ln_1", x), 3 * 768)
            cache[:, start:end] = qkv[..., 768:]
            parts = [qkv[..., :768], *cache[:, :end].chunk(2, -1)]
            heads = [part.unflatten(-1, (12, 64)).transpose(1, 2) for part in parts]
            attended = functional.scaled_dot_product_attention(*heads, is_causal=start == 0)
            x = x + self.linear(f"h.{at}.attn.c_proj", attended.transpose(1, 2).flatten(2), 768)
            inner = self.linear(f"h.{at}.mlp.c_fc", self.norm(f"h.{at}.ln_2", x), 4 * 768)
            inner = functional.gelu(inner, approximate="tanh")
            x = x + self.linear(f"h.{at}.mlp.c_proj", inner, 768)
        logits = functional.linear(self.norm("ln_f", x[:, -1]), by_token)
        self.chosen = logits.argmax(-1)
        return logits


def gpt2(sequences: int, length: int, start: int) -> Answer:
    tokens = torch.arange(sequences * length, device="cuda").view(sequences, length) * 7919 % 50257
    reference = Gpt2(sequences, torch.float).logits(tokens, 0)
    model = Gpt2(sequences, torch.half)
    model.logits(tokens, 0)
    return reference, {
        "PyTorch": seconds(lambda: model.logits(tokens, start), reference, in_graph=False),
        "PyTorch in a graph": seconds(lambda: model.logits(tokens, start), reference),
    }


def main() -> None:
    workloads: list[Callable[..., Answer]] = [gemm, linear, attention, gpt2]
    by_name = {workload.__name__: workload for workload in workloads}
    print(f"PyTorch {torch.__version__}, Triton {triton.__version__}", flush=True)
    for line in sys.stdin:
        name, *words = line.split()
        reference, times = by_name[name](*(int(word) if word.isdigit() else word for word in words))
        fields = [" ".join(map(str, samples(reference).tolist()))]
        fields += [f"{peer}\t{time}" for peer, time in times.items()]
        print("\t".join(fields), flush=True)


main()
