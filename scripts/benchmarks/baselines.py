"""Other ways to spend verdicts, on the same embeddings.

Each is given the pool's embeddings, one example's, and a way to ask about a row of the pool. It
yields, after each verdict, a function that trains the recogniser it would then have. A
recogniser predicts the call where its score is 0 or more, which is that method's own default.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator
from scipy.special import expit
from sklearn.svm import LinearSVC

from callsift.core.units import Floats

Ask = Callable[[int], bool]
Recogniser = Callable[[Floats], Floats]
Steps = Iterator[Callable[[], Recogniser]]

_VERDICTS_PER_ROUND = 10


def random_order(pool: Floats, example: Floats, ask: Ask, rng: Generator) -> Steps:
    """Ask in a random order, and then train one SVM."""
    return _in_order(rng.permutation(len(pool)).tolist(), pool, example, ask)


def paper(pool: Floats, example: Floats, ask: Ask, rng: Generator) -> Steps:
    """Ask in order of Euclidean distance, then train one SVM, as Allen-Ankins et al. (2025) do."""
    return _in_order(np.argsort(-_nearness(example, pool)).tolist(), pool, example, ask)


def plain_loop(pool: Floats, example: Floats, ask: Ask, rng: Generator) -> Steps:
    """Retrain `LinearSVC` on raw embeddings in rounds of ten, asking about the top scores."""
    answers: dict[int, bool] = {}
    while len(answers) < len(pool):
        for row in _unasked(_svm(pool, example, answers)(pool), answers)[:_VERDICTS_PER_ROUND]:
            answers[row] = ask(row)
            yield partial(_svm, pool, example, dict(answers))


def hoplite(pool: Floats, example: Floats, ask: Ask, rng: Generator) -> Steps:
    """Follow perch-hoplite 1.0's agile modelling, with its notebook's training settings.

    It searches by inner product, then trains with logistic loss and weak random negatives, and
    shows the top scores along with segments from the score's upper quantiles.
    """
    answers: dict[int, bool] = {}
    while len(answers) < len(pool):
        ranked = _unasked(_logistic(pool, example, answers, rng)(pool), answers)
        spread = []
        if answers:
            for halvings in (5, 3, 1):
                quantile = rng.uniform(2**-halvings / 2, 2**-halvings)
                spread.append(ranked[int(len(ranked) * quantile)])
        for row in dict.fromkeys(ranked[: _VERDICTS_PER_ROUND - len(spread)] + spread):
            answers[row] = ask(row)
            yield partial(_logistic, pool, example, dict(answers), np.random.default_rng(0))


def _in_order(rows: list[int], pool: Floats, example: Floats, ask: Ask) -> Steps:
    answers: dict[int, bool] = {}
    for row in rows:
        answers[row] = ask(row)
        yield partial(_svm, pool, example, dict(answers))


def _unasked(scores: Floats, answers: dict[int, bool]) -> list[int]:
    """Return the rows that have no answer yet, the highest score first."""
    return [row for row in np.argsort(-scores).tolist() if row not in answers]


def _nearness(example: Floats, embeddings: Floats) -> Floats:
    return np.asarray(-np.linalg.norm(embeddings - example, axis=1))


def _svm(pool: Floats, example: Floats, answers: dict[int, bool]) -> Recogniser:
    """Train an SVM on the example and the answers. Until one is negative, rank by distance."""
    if all(answers.values()):
        return partial(_nearness, example)  # It ranks, but predicts nothing.
    model = LinearSVC(dual=True, max_iter=10_000, random_state=0)
    model.fit(np.vstack([example, pool[list(answers)]]), [True, *answers.values()])
    return lambda embeddings: np.asarray(model.decision_function(embeddings))


def _logistic(
    pool: Floats, example: Floats, answers: dict[int, bool], rng: Generator
) -> Recogniser:
    """Train perch-hoplite's classifier, with random rows of the pool as weak negatives."""
    if not answers:
        return lambda embeddings: embeddings @ example
    pool = np.pad(pool, ((0, 0), (0, 1)), constant_values=1)
    labelled = np.vstack([np.append(example, np.float32(1)), pool[list(answers)]])
    truth = np.array([True, *answers.values()], np.float32)
    batch = 128
    costs = np.repeat(np.array([1, 0.05], np.float32), [batch, 128])
    weights, first_moment, second_moment = np.zeros((3, pool.shape[1]), np.float32)
    for step in range(1, 129):  # This is Adam, with a learning rate of 0.001.
        rows = rng.integers(len(truth), size=batch)
        features = np.vstack([labelled[rows], pool[rng.integers(len(pool), size=128)]])
        errors = expit(features @ weights) - np.pad(truth[rows], (0, 128))
        gradient = (costs * errors) @ features / len(costs)
        first_moment = 0.9 * first_moment + 0.1 * gradient
        second_moment = 0.999 * second_moment + 0.001 * gradient**2
        scale = np.sqrt(second_moment / (1 - 0.999**step)) + 1e-7
        weights -= 1e-3 * first_moment / (1 - 0.9**step) / scale
    return lambda embeddings: embeddings @ weights[:-1] + weights[-1]
