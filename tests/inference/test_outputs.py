"""What the exported models compute."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from keepwell.inference.onnx_backend import BATCH_TOKENS, batches
from keepwell.inference.worker.prompts import encoder_prompts
from tests.inference.samples import E5, MINILM, MULTILINGUAL, PAIRS, RERANKER, TEXTS

AWKWARD = ["", " \n", "half \ud83d a pair", "nul\x00byte", "word " * 200_000, "x" * 200_000]


def cosines(left, right):
    return (np.asarray(left) * np.asarray(right)).sum(axis=1)


@pytest.mark.parametrize(("name", "floor"), [(MINILM, 0.97), (E5, 0.99), (MULTILINGUAL, 0.97)])
def test_int8_vectors_match_sentence_transformers(open_models, shared_cache, expected, name, floor):
    encoder = open_models(shared_cache).encoder(name).prepare()

    assert "int8" in encoder.identity
    assert encoder.dimensions == 384
    assert cosines(encoder.encode_queries(TEXTS), expected[name]["queries"]).min() > floor
    assert cosines(encoder.encode_passages(TEXTS), expected[name]["passages"]).min() > floor


def test_e5_gets_the_prompts_that_it_does_not_ship(open_models, shared_cache, expected):
    queries = open_models(shared_cache).encoder(E5).prepare().encode_queries(TEXTS)

    assert all(
        cosines(queries, expected[E5]["queries"]) > cosines(queries, expected[E5]["passages"])
    )


def test_int8_logits_match_sentence_transformers(open_models, shared_cache, expected):
    scorer = open_models(shared_cache).pair_scorer(RERANKER).prepare()

    np.testing.assert_allclose(scorer.score(PAIRS), expected[RERANKER]["pairs"], atol=1.0)
    assert scorer.score([]).shape == (0, 1)
    assert np.isfinite(scorer.score([(text, text) for text in AWKWARD[:-1]])).all()


def test_a_folder_keeps_its_pooling_dense_layer_casing_length_and_prompts(tiny_encoder, expected):
    assert tiny_encoder.dimensions == 24
    queries, passages = tiny_encoder.encode_queries(TEXTS), tiny_encoder.encode_passages(TEXTS)
    assert cosines(queries, expected["tiny"]["queries"]).min() > 0.998
    assert cosines(passages, expected["tiny"]["passages"]).min() > 0.998


def test_awkward_texts_give_unit_vectors(open_models, shared_cache):
    encoder = open_models(shared_cache).encoder(MINILM).prepare()

    vectors = encoder.encode_passages(AWKWARD)

    assert vectors.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    assert encoder.encode_queries([]).shape == (0, 384)


def test_many_texts_from_many_threads_come_back_in_order(tiny_encoder):
    alone = np.concatenate([tiny_encoder.encode_passages([text]) for text in TEXTS])
    orders = np.random.default_rng(0).integers(len(TEXTS), size=(8, 150))

    with ThreadPoolExecutor(8) as pool:
        results = pool.map(tiny_encoder.encode_passages, [[TEXTS[i] for i in o] for o in orders])

    for order, vectors in zip(orders, results, strict=True):
        assert cosines(vectors, alone[order]).min() > 0.998


def test_batches_keep_to_their_budget_and_a_longer_text_goes_alone():
    lengths = [5, BATCH_TOKENS + 1, 200, *[40] * 30, 0]

    plan = list(batches(lengths, len(lengths)))

    assert sorted(row for batch in plan for row in batch) == list(range(len(lengths)))
    assert plan.pop() == [1]
    assert all(len(batch) * max(lengths[row] for row in batch) <= BATCH_TOKENS for batch in plan)


@pytest.mark.parametrize(
    ("shipped", "default", "name", "query", "passage"),
    [
        ({}, "", "multilingual-e5-base", "query: ", "passage: "),
        ({}, "", "multilingual-e5-large-instruct", "", ""),
        ({}, "", "phrase5-small", "", ""),
        ({"query": "q ", "document": ""}, "", "e5-small-v2", "q ", ""),
        ({"query": "q ", "document": "", "passage": "p "}, "", "any", "q ", "p "),
        ({"query": "", "topic": "t "}, "t ", "any", "t ", "t "),
    ],
)
def test_a_models_own_prompts_come_before_the_table(shipped, default, name, query, passage):
    assert encoder_prompts(shipped, default, name) == {"query": query, "passage": passage}
