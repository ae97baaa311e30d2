"""A multilayer perceptron: trained by scikit-learn, stored as plain lists, and applied with NumPy alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise

import numpy as np

from medphrase_scoring.arrays import Array, Columns

LabelledRows = tuple[Columns, Array]

_ROWS_AT_ONCE = 16_000  # that are log-scaled together
_VALUES_AT_ONCE = 1 << 16  # in one forward pass, so that they stay in the processor's cache
_STEPS_PER_ROUND, _BATCH_SIZE = 50, 512
_EPOCHS = 7
_LEARNING_RATE = 0.002
_MAX_ROUNDS, _PATIENCE = 200, 6
_AVERAGE_DECAY = 0.8  # of the running mean of the weights, from round to round


@dataclass(frozen=True)
class Network:
    """Maps features to log odds. Each value is log-scaled, and then standardised by its `(mean, deviation)`."""

    features: dict[str, tuple[float, float]]
    weights: list[list[list[float]]]
    biases: list[list[float]]

    def __call__(self, columns: Columns) -> Array:
        names = list(self.features)
        starts = range(0, max(len(columns[names[0]]), 1), _ROWS_AT_ONCE)
        parts = ({name: columns[name][start : start + _ROWS_AT_ONCE] for name in names} for start in starts)
        return np.concatenate([_forward(self._parameters, _log_scaled([part], names)) for part in parts])

    @cached_property
    def _parameters(self) -> list[Array]:
        """The weights and biases, with standardisation folded into the first layer."""
        weights, biases = list(map(np.array, self.weights)), list(map(np.array, self.biases))
        mean, deviation = np.array(list(self.features.values())).T
        weights[0] /= deviation[:, None]
        biases[0] -= mean @ weights[0]
        return weights + biases

    @classmethod
    def learn(cls, parts: Sequence[LabelledRows], hidden: Sequence[int], penalty: float) -> "Network":
        """A network trained from random weights. The weights are averaged over the second half of training."""
        features, values, labels = _standardised(parts, {})
        sizes, random = list(pairwise([len(features), *hidden, 1])), np.random.default_rng(0)
        start = [random.normal(0, size[0] ** -0.5, size) for size in sizes] + [np.zeros(size[1]) for size in sizes]
        rounds = 2 + _EPOCHS * len(labels) // (_STEPS_PER_ROUND * _BATCH_SIZE)
        late = islice(_train(start, values, labels, penalty), rounds // 2, rounds)
        return cls._of(features, [np.mean(each, axis=0) for each in zip(*late, strict=True)])

    def adapt(self, parts: Sequence[LabelledRows], validation_rows: int, penalty: float) -> "Network":
        """A fine-tuned copy. Early stopping on the first `validation_rows` rows chooses the number of rounds."""
        features, values, labels = _standardised(parts, self.features)

        def losses(parameters: list[Array]) -> Array:
            each: Array = np.logaddexp(
                0, _forward(parameters, values[:validation_rows]) * (1 - 2 * labels[:validation_rows])
            )
            return each

        def rounds(first_row: int) -> Iterator[list[Array]]:
            mean = list(map(np.array, self.weights + self.biases))
            mean[0] = np.pad(mean[0], ((0, len(features) - len(self.features)), (0, 0)))
            yield mean
            for latest in _train(mean, values[first_row:], labels[first_row:], penalty):
                mean = [
                    _AVERAGE_DECAY * old + (1 - _AVERAGE_DECAY) * new for old, new in zip(mean, latest, strict=True)
                ]
                yield mean

        tried: list[Array] = []
        for parameters in islice(rounds(validation_rows), _MAX_ROUNDS):
            tried.append(losses(parameters))
            if len(tried) > (best := int(np.argmin(np.sum(tried, axis=1)))) + _PATIENCE:
                break
        gain = tried[0] - tried[best]
        is_significant = gain.sum() > 2 * gain.std() * len(gain) ** 0.5
        return self._of(features, next(islice(rounds(0), best if is_significant else 0, None)))

    @classmethod
    def _of(cls, features: dict[str, tuple[float, float]], parameters: list[Array]) -> "Network":
        plain = [each.astype(float).round(4).tolist() for each in parameters]
        return cls(features, plain[: len(plain) // 2], plain[len(plain) // 2 :])


def _log_scaled(parts: Sequence[Columns], names: list[str]) -> Array:
    values = np.empty((len(names), sum(len(part[names[0]]) for part in parts)), np.float32)
    for row, name in zip(values, names, strict=True):
        np.concatenate([part[name] for part in parts], out=row, casting="unsafe")
        signs = row.copy() if row.min(initial=0) < 0 else None  # most features have none to keep
        np.abs(row, out=row)
        row *= 2
        row += 1
        np.log(row, out=row)
        if signs is not None:
            np.copysign(row, signs, out=row)
    return values.T


def _standardised(
    parts: Sequence[LabelledRows], known: dict[str, tuple[float, float]]
) -> tuple[dict[str, tuple[float, float]], Array, Array]:
    names = list(known | parts[0][0])
    values = _log_scaled([columns for columns, _ in parts], names)
    features = {
        name: known.get(name) or (round(float(column.mean()), 4), round(float(column.std()) + 0.01, 4))
        for name, column in zip(names, values.T, strict=True)
    }
    mean, deviation = np.array(list(features.values()), np.float32).T
    values -= mean
    values /= deviation
    return features, np.ascontiguousarray(values), np.concatenate([labels for _, labels in parts])


def _forward(parameters: list[Array], values: Array) -> Array:
    """The forward pass. It uses double precision, so that a row's result does not depend on its batch."""
    weights, biases = parameters[: len(parameters) // 2], parameters[len(parameters) // 2 :]
    at_once, results = _VALUES_AT_ONCE // values.shape[1], np.empty(len(values))
    # max(x + b, 0) is max(x, -b) + b, so one pass over a layer will do, and the next layer's bias takes in the b.
    bias, thresholds = biases[0], []
    for weight, following in zip(weights[1:], biases[1:], strict=True):
        thresholds.append(np.repeat(-bias[:, None], at_once, axis=1))
        bias = bias @ weight + following
    for start in range(0, len(values), at_once):
        signal = weights[0].T @ values[start : start + at_once].T.astype(float)
        for weight, threshold in zip(weights[1:], thresholds, strict=True):
            signal = weight.T @ np.maximum(signal, threshold[:, : signal.shape[1]], out=signal)
        results[start : start + at_once] = signal[0] + bias
    return results


def _train(start: list[Array], values: Array, labels: Array, penalty: float) -> Iterator[list[Array]]:
    """The weights and biases after each round. One thread, so that the same rows give the same network."""
    from sklearn.neural_network import MLPClassifier
    from threadpoolctl import threadpool_limits

    hidden = [len(bias) for bias in start[len(start) // 2 : -1]]
    learner = MLPClassifier(hidden, alpha=penalty, learning_rate_init=_LEARNING_RATE, shuffle=False, random_state=0)
    learner.set_params(batch_size=1).partial_fit(values[:1], labels[:1], classes=[False, True])  # makes its arrays
    for own, given in zip(parameters := learner.coefs_ + learner.intercepts_, start, strict=True):
        own[:] = given
    size, random = min(len(labels), _STEPS_PER_ROUND * _BATCH_SIZE), np.random.default_rng(0)
    learner.set_params(batch_size=-(-size // _STEPS_PER_ROUND))
    while True:
        for rows in np.array_split(random.permutation(len(labels)), round(len(labels) / size)):
            with threadpool_limits(1):
                learner.partial_fit(values[rows], labels[rows])
            yield [each.copy() for each in parameters]
