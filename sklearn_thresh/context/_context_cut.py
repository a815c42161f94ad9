"""Calibrated probabilities from a row's context, cut to suit the metric."""

from ._base import BaseContextCut


class ContextCut(BaseContextCut):
    """Turn scores into calibrated probabilities, and let the metric cut those.

    One small model serves all labels, so it helps those with a handful of positives
    too. It reads each score beside the rest of its row, the label's track record, the
    labels that usually come with it, and the labels of similar training rows. See
    :ref:`context`.

    A metric averaged over rows gets the label count that is best in expectation for
    each row. Any other gets a threshold on each label's probability. Under a
    confidence level, 40% of the rows are set apart to certify those thresholds.

    Parameters
    ----------
    top_k : int or "auto", default="auto"
        How many of each row's highest scores are candidates. "auto" is 100, or five
        times the mean number of true labels if that is more.
    n_proposals : int, default=20
        The most other labels that similar training rows may add as candidates. With
        0, a label that was not scored is never predicted.
    metric : str or objective, default="f1_micro_macro"
        What the decision maximises and `score` reports; see :ref:`metrics`.
    min_labels : int, default=0
        A row with fewer labels is filled up with its likeliest other candidates.
    max_labels : int, default=None
        A row with more labels keeps its likeliest ones.
    sparse_output : bool or "auto", default="auto"
        Whether results are sparse; "auto" follows the `y` given to `fit`.
    random_state : int, RandomState or None, default=None
        Seed of the inner folds and of the training.

    Attributes
    ----------
    thresholds_ : ndarray of shape (n_labels,)
        The probability from which each label is predicted. Absent for a metric that
        is averaged over rows.
    background_ : ndarray of shape (n_labels,)
        The probability of a label in a row where it is not a candidate.
    model_ : dict
        The arrays of the probability model. They include the scores and labels of up
        to 30,000 training rows, and their layout is private.

    See Also
    --------
    BatchCut : The same probabilities, decided for a whole batch at once.
    AutoThresholder : Uses this only where cross-validation shows a gain.

    Examples
    --------
    The last label is never scored, but it comes with the first:

    >>> import numpy as np
    >>> from sklearn_thresh import ContextCut
    >>> y = np.tile([[1, 0, 1], [0, 1, 0]], (50, 1))
    >>> scores = np.tile([[0.4, 0.1, 0], [0.2, 0.3, 0]], (50, 1))
    >>> ContextCut(random_state=0).fit(scores, y).predict(scores[:2]).tolist()
    [[1, 0, 1], [0, 1, 0]]
    """
