"""Text in and out, against the packages tokenizers, sentencepiece, jinja2 and litert-lm-builder, and NumPy."""

import json
import subprocess
import zlib
from pathlib import Path

import jinja2
import numpy as np
import pytest
import sentencepiece
from cases.builder import Case
from litert_lm_builder import litertlm_builder, litertlm_peek
from litert_lm_builder.runtime.proto import llm_metadata_pb2
from runtimes import arrays
from tiny_decoder import ROOM, TinyDecoder
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, processors, trainers
from tokenizers import pre_tokenizers as splitters

TEXTS = [
    "Hello, world! It's 2026; we've 1234567 apples...",
    "  two  spaces\tand\n\nlines \r\n",
    "Ünïcödé ﬁnal ΟΔΥΣΣΕΥΣ İstanbul ß",
    "日本語のテキスト、中文文本 한국어",
    "Привет, мир. مرحبا بالعالم שלום",
    "नमस्ते दुनिया สวัสดี ௧௨",
    "🙂 👩‍👩‍👧 🇩🇪 ❤️x",
    "a\u00a0b\u200bc\u00add\x7f e\u0301 ½ Ⅷ ｆｕｌｌ",
    "<|user|>hi <mask> there<|end|>",
    "x" * 120,
    "def f(n):\n    return n**2  # $5 ^_^",
]
PROSE = (Path(__file__).resolve().parents[2] / "docs/guide/editing.md").read_text().splitlines() + TEXTS[:6]
SPECIAL = ["[UNK]", "[CLS]", "[SEP]", "<|user|>", "<|end|>"]
BYTES = splitters.ByteLevel.alphabet()


def trained(kind):
    byte_trainer = trainers.BpeTrainer(
        vocab_size=600, special_tokens=SPECIAL, initial_alphabet=BYTES, show_progress=False
    )
    words = Regex(
        r"(?i:'s|'t|'ve)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    )
    model, normalizer, splitter, trainer = {
        "bert": (
            models.WordPiece(unk_token="[UNK]"),
            normalizers.BertNormalizer(),
            splitters.BertPreTokenizer(),
            trainers.WordPieceTrainer(vocab_size=600, special_tokens=SPECIAL, show_progress=False),
        ),
        "gpt2": (
            models.BPE(),
            None,
            splitters.Sequence([splitters.Digits(True), splitters.ByteLevel(add_prefix_space=False)]),
            byte_trainer,
        ),
        "roberta": (models.BPE(), None, splitters.ByteLevel(), byte_trainer),
        "qwen": (
            models.BPE(ignore_merges=True),
            normalizers.NFC(),
            splitters.Sequence([splitters.Split(words, "isolated"), splitters.ByteLevel(False, use_regex=False)]),
            byte_trainer,
        ),
        "llama": (
            models.BPE(unk_token="[UNK]", fuse_unk=True),
            normalizers.NFKC(),
            splitters.Metaspace(prepend_scheme="first"),
            trainers.BpeTrainer(vocab_size=600, special_tokens=SPECIAL, show_progress=False),
        ),
    }[kind]
    tokenizer = Tokenizer(model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.decoder = decoders.ByteLevel() if trainer is byte_trainer else None
    tokenizer.train_from_iterator(PROSE, trainer)
    tokenizer.add_special_tokens([AddedToken("<mask>", lstrip=True)])
    if kind in ("bert", "roberta"):
        tokenizer.post_processor = processors.TemplateProcessing(
            "[CLS] $A [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
        )
    return tokenizer


@pytest.fixture
def ids_of(binary, tmp_path):
    """Through a model that gives back its inputs."""
    m = Case("Ids", "echo")
    ports = [m.parameter("int64", [1, 600]), m.parameter("int32", [1, 600])]
    m.graph.tensors[0].name, m.graph.tensors[1].name = "input_ids", "attention_mask"
    (tmp_path / "echo.tflite").write_bytes(m.outputs(*ports).file_bytes())

    def run(tokenizer, text):
        subprocess.run(
            [
                binary,
                "run",
                tmp_path / "echo.tflite",
                "--tokenizer",
                tokenizer,
                f"--text={text}",
                "-o",
                tmp_path / "ids.npz",
            ],
            check=True,
            capture_output=True,
        )
        ids, mask = arrays(tmp_path / "ids.npz")
        return ids[mask == 1].tolist()

    return run


@pytest.mark.parametrize("kind", ["bert", "gpt2", "roberta", "qwen", "llama"])
def test_ids_equal_those_of_tokenizers(ids_of, tmp_path, kind):
    tokenizer = trained(kind)
    tokenizer.save(str(path := tmp_path / "tokenizer.json"))
    if kind == "bert":
        tokenizer.model.save(str(tmp_path))
    for text in TEXTS:
        assert ids_of(path, text) == tokenizer.encode(text).ids, text
        assert kind != "bert" or "<" in text or ids_of(tmp_path / "vocab.txt", text) == tokenizer.encode(text).ids, text


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("kind", ["unigram", "bpe"])
def test_ids_equal_those_of_sentencepiece(ids_of, tmp_path, kind, plain):
    settings = (
        {
            "byte_fallback": True,
            "normalization_rule_name": "identity",
            "remove_extra_whitespaces": False,
            "add_dummy_prefix": False,
        }
        if plain
        else {}
    )
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(PROSE),
        model_prefix=tmp_path / "sp",
        vocab_size=700,
        model_type=kind,
        user_defined_symbols=["<|user|>"],
        minloglevel=2,
        **settings,
    )
    processor = sentencepiece.SentencePieceProcessor(str(tmp_path / "sp.model"))
    for text in TEXTS:
        assert ids_of(tmp_path / "sp.model", text) == processor.encode(text, add_bos=True), text


TEMPLATES = [
    "{% for m in messages %}{% if loop.first and m['role'] != 'system' %}{{ 'be kind\\n' }}{% endif %}"
    "{{ '<|user|>' + m.content | trim + '<|end|>' }}{% endfor %}{% if add_generation_prompt %}A:{% endif %}",
    "{# note #}\n  {%- set ns = namespace(n=0, s='') -%}\n{% for m in messages[::-1] %}\n"
    "    {% set ns.n = ns.n + m.content|length % 7 %}\n  {{ m.role ~ ns.n }}\n{% endfor %}\n{{ ns.n }}\n",
    "{% if tools is defined and tools %}{{ tools | tojson }}{% elif messages[0].content is not string %}x{% else %}"
    "{{ messages[-1]['content'].split('a')[0].strip() if not tools else 'y' }}{% endif %}",
    "{% macro f(x) %}{{ x }}{% endmacro %}{% set roles = {'user': 'U', 'bot': 'B'} %}"
    "{{ roles[messages[0].role] }}{{ (missing | default('none')) + ' }}' }}{{ 'hi' in messages[0].content }}",
]


class Setup:
    def __init__(self, folder):
        self.tokenizer = trained("gpt2")
        self.tokenizer.save(str(folder / "tokenizer.json"))
        self.decoder = TinyDecoder(self.tokenizer.get_vocab_size())
        self.model, self.folder = folder / "model.tflite", folder
        self.model.write_bytes(self.decoder.file_bytes())
        metadata = llm_metadata_pb2.LlmMetadata(jinja_prompt_template=TEMPLATES[0], max_num_tokens=ROOM)
        metadata.stop_tokens.add().token_str = "<|end|>"
        (folder / "metadata.pb").write_bytes(metadata.SerializeToString())
        builder = litertlm_builder.LitertLmFileBuilder()
        builder.add_llm_metadata(str(folder / "metadata.pb"))
        builder.add_tflite_model(str(self.model), litertlm_builder.TfLiteModelType.PREFILL_DECODE)
        builder.add_hf_tokenizer(str(folder / "tokenizer.json"))
        self.bundle = folder / "model.litertlm"
        with self.bundle.open("wb") as file:
            builder.build(file)


@pytest.fixture
def tiny(tmp_path):
    return Setup(tmp_path)


def generated(flatlens, *words):
    return json.loads(flatlens("generate", *words, "--json").stdout)


@pytest.mark.parametrize("prompt", ["a", "one two", "The window also takes a shape, and the edit sets the size."])
def test_greedy_tokens_equal_those_of_numpy(flatlens, tiny, prompt):
    answer = generated(flatlens, tiny.model, "--tokenizer", tiny.folder, "--prompt", prompt, "--tokens=12")
    assert answer["prompt_tokens"] == tiny.tokenizer.encode(prompt).ids
    assert answer["tokens"] == tiny.decoder.greedy(answer["prompt_tokens"], 12)
    assert answer["text"] == tiny.tokenizer.decode(answer["tokens"], skip_special_tokens=False)


@pytest.mark.parametrize("template", TEMPLATES)
def test_chat_templates_render_as_in_jinja(flatlens, tiny, template):
    (tiny.folder / "chat.jinja").write_text(template)
    flatlens("pack", tiny.bundle, "--template", tiny.folder / "chat.jinja", "-o", tiny.bundle)
    text = (
        jinja2.Environment(trim_blocks=True, lstrip_blocks=True)
        .from_string(template)
        .render(messages=[{"role": "user", "content": " hi all "}], add_generation_prompt=True)
    )
    assert (
        generated(flatlens, tiny.bundle, "--prompt= hi all ", "--tokens=1")["prompt_tokens"]
        == tiny.tokenizer.encode(text).ids
    )


def test_a_stop_token_and_a_full_cache_end_the_answer(flatlens, tiny):
    whole = generated(flatlens, tiny.bundle, "--prompt=a", "--raw")
    assert (whole["end"], len(whole["tokens"])) == ("cache", ROOM)
    (tiny.folder / "generation_config.json").write_text(json.dumps({"eos_token_id": [whole["tokens"][2]]}))
    cut = generated(flatlens, tiny.model, "--tokenizer", tiny.folder, "--prompt=a")
    assert (cut["end"], cut["tokens"]) == ("stop", whole["tokens"][: whole["tokens"].index(whole["tokens"][2]) + 1])
    assert "do not fit" in flatlens("generate", tiny.bundle, "--prompt", "x y " * 40, status=2).stderr


def test_a_bundle_is_saved_with_a_changed_part_and_the_rest_as_it_was(flatlens, tiny):
    def sections(path):
        with path.open("rb") as file, (tiny.folder / "peek.txt").open("w") as log:
            listed, data = litertlm_peek.read_litertlm_header(str(path), log).SectionMetadata(), file.read()
        return [
            data[listed.Objects(i).BeginOffset() : listed.Objects(i).EndOffset()] for i in range(listed.ObjectsLength())
        ]

    copy, edited = tiny.folder / "copy.litertlm", tiny.folder / "edited.tflite"
    flatlens("edit", tiny.bundle, "-o", copy)
    assert copy.read_bytes() == tiny.bundle.read_bytes()
    for source, result in (tiny.bundle, copy), (tiny.model, edited):
        flatlens("edit", source, "-e", "set-description " + "x" * 40_000, "-o", result)
    metadata, _, tokenizer = sections(tiny.bundle)
    assert sections(copy) == [metadata, edited.read_bytes(), tokenizer]
    trained("qwen").save(str(other := tiny.folder / "other.json"))
    flatlens("pack", copy, "--tokenizer", other, "--model", tiny.model, "-o", copy)
    assert sections(copy)[:2] == sections(tiny.bundle)[:2]
    assert zlib.decompress(sections(copy)[2][8:]) == other.read_bytes()


def test_the_cache_gets_another_length_and_a_signature_is_dropped(flatlens, tiny):
    flatlens(
        "edit",
        tiny.bundle,
        "-e",
        "set-cache-length 20",
        "-e",
        "drop-signature prefill_8",
        "-o",
        short := tiny.folder / "short.litertlm",
    )
    answer = generated(flatlens, short, "--prompt=one two", "--raw")
    assert answer["tokens"] == tiny.decoder.greedy(answer["prompt_tokens"], 21 - len(answer["prompt_tokens"]))
    assert len(json.loads(flatlens("info", short, "--json").stdout)["subgraphs"]) == 1


def test_an_encoder_gets_a_shorter_text(flatlens, tmp_path):
    m, random = Case("Encoder", "tiny"), np.random.default_rng(1)
    table, positions = random.random((20, 8), "f4"), random.random((1, 16, 8), "f4")
    ids = m.parameter("int32", [1, 16])
    m.graph.tensors[0].name = "input_ids"
    words = m.op("GATHER", [m.constant(table), ids], type="float32", shape=[1, 16, 8])
    placed = m.op("ADD", [words, m.constant(positions)], shape=[1, 16, 8])
    first = m.op("SLICE", [placed, m.constant(np.int32([0, 0, 0])), m.constant(np.int32([1, 1, 8]))], shape=[1, 1, 8])
    (model := tmp_path / "encoder.tflite").write_bytes(m.outputs(placed, first).file_bytes())
    assert "1 to 16" in flatlens("edit", model, "-e", "set-text-length 17", "-o", model, status=2).stderr
    flatlens("edit", model, "-e", "set-text-length 3", "-o", model)
    np.save(tmp_path / "ids.npy", np.int32([[4, 9, 2]]))
    flatlens("run", model, "--input", tmp_path / "ids.npy", "-o", tmp_path / "out.npz")
    expected = table[[4, 9, 2]] + positions[:, :3]
    np.testing.assert_equal(arrays(tmp_path / "out.npz"), [expected, expected[:, :1]])


def test_the_debugger_carries_the_cache_and_knows_the_signatures_names(flatlens, tiny):
    tokens = [*tiny.tokenizer.encode("one two").ids, 7]
    mask = np.where(np.arange(ROOM) < len(tokens), 0, -1e30).astype("f4")[None, None]
    np.savez(step := tiny.folder / "step.npz", tokens=np.int32([7]), input_pos=np.int32([len(tokens) - 1]), mask=mask)
    commands = ["continue", f"invoke signature decode {step}", "continue", f"save logits {tiny.folder}/logits.npy"]
    flatlens("debug", tiny.bundle, "--text=one two", *(f"-e{command}" for command in commands))
    np.testing.assert_allclose(np.load(tiny.folder / "logits.npy")[0], tiny.decoder.logits(tokens)[-1], atol=1e-3)


def test_logits_are_shown_as_tokens(flatlens, tiny):
    outputs = json.loads(
        flatlens("run", tiny.bundle, "--signature=decode", "--text=a", "--fetch=logits", "--json").stdout
    )["outputs"]
    assert outputs[0]["top"][0]["index"] == tiny.decoder.greedy(tiny.tokenizer.encode("a").ids, 1)[0]


def test_two_models_are_compared_on_a_text_and_the_damaged_block_is_blamed(flatlens, tiny):
    (text := tiny.folder / "text.txt").write_text("The window also takes a shape, and the edit sets the size.")
    tokens, damaged = tiny.tokenizer.encode(text.read_text()).ids, TinyDecoder(tiny.tokenizer.get_vocab_size())
    damaged.blocks[0, 0] *= 0.5
    (other := tiny.folder / "other.tflite").write_bytes(damaged.file_bytes())
    report = json.loads(flatlens("diff", tiny.bundle, other, "--input", text, "--json", status=1).stdout)["text"]
    a, b = (
        each - np.log(np.exp(each).sum(1, keepdims=True))
        for each in (tiny.decoder.logits(tokens[:-1]), damaged.logits(tokens[:-1]))
    )
    np.testing.assert_allclose(
        report["perplexity"], [np.exp(-each[range(len(a)), tokens[1:]].mean()) for each in (a, b)], rtol=1e-3
    )
    assert report["kl_divergence"] == pytest.approx((np.exp(a) * (a - b)).sum(1).mean(), rel=1e-3)
    same = a.argmax(1) == b.argmax(1)
    assert (report["agreement"], report["first_parting"]["position"], report["blocks"][0]["block"]) == (
        pytest.approx(same.mean()),
        same.argmin(),
        0,
    )


def test_quantize_takes_text(flatlens, tiny):
    (text := tiny.folder / "text.txt").write_text("\n".join(PROSE[:40]))
    result = tiny.folder / "small.litertlm"
    report = json.loads(
        flatlens("quantize", tiny.bundle, "--input", text, "--activations=float", "--json", "-o", result).stdout
    )
    assert report["fitted_samples"] >= 10
    assert (
        json.loads(flatlens("diff", tiny.bundle, result, "--prompt=hi", "--json", status=1).stdout)["text"][
            "logits_sqnr_db"
        ]
        > 20
    )
