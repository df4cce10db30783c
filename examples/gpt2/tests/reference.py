"""Writes reference.json from the `transformers` library: `python3 reference.py > reference.json`.

The model runs in `float32`, and on the whole text at each step.
"""

import json

import torch
import transformers

MODEL = "distilbert/distilgpt2"
PROMPT = "The highest mountain in northern Sweden is"
STEPS = 5
# The logits of tokens 0, STRIDE, 2 * STRIDE and so on are kept.
STRIDE = 1250


def main() -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    model = transformers.GPT2LMHeadModel.from_pretrained(MODEL)
    prompt: list[int] = tokenizer.encode(PROMPT)
    tokens: list[int] = []
    samples: list[list[float]] = []
    for _ in range(STEPS):
        logits = model(torch.tensor([prompt + tokens])).logits[0, -1]
        tokens.append(int(logits.argmax()))
        samples.append([round(logit, 3) for logit in logits[::STRIDE].tolist()])
    reference = {
        "source": f"transformers {transformers.__version__}",
        "model": MODEL,
        "prompt": PROMPT,
        "prompt_tokens": prompt,
        "tokens": tokens,
        "text": tokenizer.decode(prompt + tokens),
        "stride": STRIDE,
        "logits": samples,
    }
    print(json.dumps(reference))


main()
