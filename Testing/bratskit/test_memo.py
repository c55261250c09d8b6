from itertools import count

import numpy as np

from bratskit.base.memo import Memo


def test_an_answer_is_kept_for_the_same_content_alone_and_the_least_recent_goes_first():
    memo = Memo(2)
    calls = count()
    zeros = np.zeros((2, 3))
    contents = [(zeros, 1), (zeros.copy(), 1), (zeros.T, 1), (zeros, 1), (zeros, 2), (zeros, 1), (zeros.T, 1)]
    assert [memo.answer(content, calls.__next__) for content in contents] == [0, 0, 1, 0, 2, 0, 3]
