"""Writes the language models of the benchmark into a folder.

Needs litert-torch, tensorflow and transformers<5.6, and takes some minutes.
"""

import json
import shutil
import sys
from pathlib import Path

import litert_torch
import numpy as np
import torch
import transformers
from ai_edge_quantizer import quantizer, recipe
from litert_torch.generative.export_hf import export

DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
PROMPTS = [
    "What is the capital of France?",
    "Write a poem about rain.",
    "Explain gravity to a child.",
    "def fibonacci(n):",
    "Übersetze: 你好 🙂",
]


def write_decoder(folder: Path) -> None:
    """With the greedy tokens of transformers."""
    export.export(
        DECODER,
        str(folder / "export"),
        keep_temporary_files=True,
        prefill_lengths=[128],
        cache_length=1024,
        quantization_recipe="",
    )
    shutil.move(next((folder / "export").rglob("*.litertlm")), folder / "float.litertlm")
    shutil.move(next((folder / "export").rglob("model.tflite")), folder / "float.tflite")
    for name, steps in ("int8", recipe.dynamic_wi8_afp32()), ("int4", recipe.dynamic_wi4b32_afp32()):
        (folder / f"{name}.tflite").write_bytes(
            quantizer.Quantizer(str(folder / "float.tflite"), steps).quantize().quantized_model
        )
    tokenizer = transformers.AutoTokenizer.from_pretrained(DECODER)
    tokenizer.save_pretrained(folder / "decoder")
    model = transformers.AutoModelForCausalLM.from_pretrained(DECODER, dtype=torch.float32)
    tokens = {}
    for prompt in PROMPTS:
        ids = tokenizer.apply_chat_template(
            [{"role": "user", "content": prompt}], add_generation_prompt=True, return_tensors="pt"
        )["input_ids"]
        tokens[prompt] = [
            ids[0].tolist(),
            model.generate(ids, max_new_tokens=32, do_sample=False)[0, ids.shape[1] :].tolist(),
        ]
    (folder / "greedy.json").write_text(json.dumps(tokens))


def write_encoder(folder: Path) -> None:
    """With the embeddings of transformers."""
    tokenizer, model = (
        transformers.AutoTokenizer.from_pretrained(ENCODER),
        transformers.AutoModel.from_pretrained(ENCODER).eval(),
    )
    tokenizer.save_pretrained(folder / "encoder")
    inputs = [dict(tokenizer(text, padding="max_length", max_length=128, return_tensors="pt")) for text in PROMPTS]
    np.save(folder / "embeddings.npy", np.array([model(**each).last_hidden_state.detach().numpy() for each in inputs]))
    model.config.return_dict = False
    litert_torch.convert(model, sample_kwargs=inputs[0]).export(str(folder / "minilm.tflite"))


if __name__ == "__main__":
    write_encoder(Path(sys.argv[1]))
    write_decoder(Path(sys.argv[1]))
