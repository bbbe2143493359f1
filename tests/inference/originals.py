"""Builds tiny models, and records what sentence-transformers itself makes of some texts.

Run as a script, so that torch never shares a process with FAISS.
"""

import json
import string
import sys
from pathlib import Path

import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from sentence_transformers.sentence_transformer import modules
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from keepwell.inference.revisions import REVISIONS

WIDTH = 32


def letter_tokenizer():
    """It knows no capitals, so a model that uses it depends on its own lower-casing."""
    letters = string.ascii_lowercase + string.digits + string.punctuation
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *letters, *(f"##{c}" for c in letters)]
    tokenizer = Tokenizer(models.WordPiece({t: i for i, t in enumerate(tokens)}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return tokenizer


def tiny_encoder(scratch, seed, *, outlier=False):
    """Every option that an export has to carry over, each away from its default."""
    torch.manual_seed(seed)
    tokenizer = letter_tokenizer()
    bert = BertModel(
        BertConfig(
            vocab_size=tokenizer.get_vocab_size(),
            hidden_size=WIDTH,
            intermediate_size=2 * WIDTH,
            num_hidden_layers=1,
            num_attention_heads=2,
            initializer_range=0.2,
        )
    )
    if outlier:
        # One huge activation that changes no output, and leaves int8 no range for the others.
        bert.encoder.layer[0].intermediate.dense.bias.data[0] = 1e4
        bert.encoder.layer[0].output.dense.weight.data[:, 0] = 0
    bert.save_pretrained(scratch)
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token="[PAD]", cls_token="[CLS]", sep_token="[SEP]"
    ).save_pretrained(scratch)
    return SentenceTransformer(
        modules=[
            modules.Transformer(str(scratch), max_seq_length=48, do_lower_case=True),
            modules.Pooling(WIDTH, ("mean", "max"), include_prompt=False),
            modules.Dense(2 * WIDTH, 24),
            modules.Normalize(),
        ],
        prompts={"query": "find: ", "document": "a stored note: "},
        device="cpu",
    )


def build(root):
    static = modules.StaticEmbedding(letter_tokenizer(), embedding_dim=8)
    built = {
        "tiny": tiny_encoder(root / "scratch-1", seed=1),
        "retrained": tiny_encoder(root / "scratch-2", seed=2),
        "outlier": tiny_encoder(root / "scratch-3", seed=1, outlier=True),
        "static": SentenceTransformer(modules=[static], device="cpu"),
    }
    for name, model in built.items():
        model.save(str(root / name), create_model_card=False)


def outputs(job):
    loading = {"revision": REVISIONS.get(job["name"]), "device": "cpu"}
    if "pairs" in job:
        scorer = CrossEncoder(job["name"], **loading)
        logits = scorer.predict(job["pairs"], activation_fn=torch.nn.Identity())
        return {"pairs": logits.reshape(len(job["pairs"]), -1).tolist()}
    model = SentenceTransformer(job["name"], **loading)
    query, passage = job.get("prompts", (None, None))
    texts, unit = job["texts"], {"normalize_embeddings": True}
    return {
        "queries": model.encode_query(texts, prompt=query, **unit).tolist(),
        "passages": model.encode_document(texts, prompt=passage, **unit).tolist(),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    folder = Path(sys.argv[1])
    build(folder)
    results = {key: outputs(job) for key, job in json.load(sys.stdin).items()}
    (folder / "outputs.json").write_text(json.dumps(results))
