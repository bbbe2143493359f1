import random

import pytest
import tokenizers
from tokenizers import Tokenizer, normalizers, pre_tokenizers, processors
from tokenizers.models import Unigram, WordPiece

from keepwell.inference.pieces import TEXTS, Pieces, set_aside

KNOWN = "abcde.é会🙂"
WRITTEN = f"{KNOWN}ABﬁж\x00  \n"


def whole_tokenizer(chance, split):
    pieces = {"".join(chance.choices("▁" + KNOWN, k=chance.randint(1, 5))) for _ in range(600)}
    vocabulary = [(name, 0.0) for name in ("[CLS]", "[SEP]", "[UNK]")]
    vocabulary += [(piece, -chance.uniform(1, 15)) for piece in sorted(pieces)]
    whole = Tokenizer(Unigram(vocabulary, 2))
    whole.normalizer = normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])
    whole.pre_tokenizer = pre_tokenizers.Metaspace(split=split)
    whole.post_processor = processors.TemplateProcessing(
        "[CLS] $A [SEP]", "[CLS] $A [SEP] $B:1 [SEP]:1", [("[CLS]", 0), ("[SEP]", 1)]
    )
    whole.enable_truncation(24)
    return whole


@pytest.mark.parametrize("seed", range(4))
def test_the_vocabulary_on_disk_splits_any_text_as_the_whole_one_does(tmp_path, seed):
    chance = random.Random(seed)
    whole = whole_tokenizer(chance, split=seed % 2 == 0)
    rest = Tokenizer.from_str(set_aside(whole.to_str(), tmp_path))
    lean = Pieces(tokenizers, rest, tmp_path)

    def text():
        return "".join(chance.choices(WRITTEN, k=chance.randint(0, 40)))

    assert rest.get_vocab_size() == 2
    for _ in range(40):
        inputs = [chance.choice([text(), (text(), text())]) for _ in range(chance.randint(1, 4))]
        expected = [(one.ids, one.type_ids) for one in whole.encode_batch(inputs)]
        assert lean.tokenize(inputs) == expected, inputs


def test_another_sort_of_vocabulary_is_left_whole(tmp_path):
    described = Tokenizer(WordPiece({"[UNK]": 0, "a": 1})).to_str()

    assert set_aside(described, tmp_path) == described
    assert not (tmp_path / TEXTS).exists()
