import numpy as np
import pytest

from d2lloader import ArrayDataset
from tests.support import values

pytestmark = pytest.mark.needs("mxnet")
DATASET = ArrayDataset(np.arange(1.0, 11).reshape(5, 2), np.arange(1, 6))


def test_batches_equal_gluons_but_the_padding_is_zeros():
    from mxnet import contrib, gluon

    from d2lloader import mxnet as d2l

    ours = d2l.DataLoaderIter(d2l.DataLoader(DATASET, 2))
    theirs = contrib.io.DataLoaderIter(gluon.data.DataLoader(DATASET, 2))
    assert (ours.provide_data, ours.provide_label) == (theirs.provide_data, theirs.provide_label)
    for _ in range(2):
        batches = list(ours)
        assert [batch.pad for batch in batches] == [batch.pad for batch in theirs] == [0, 0, 1]
        assert values(batch.label[0] for batch in batches) == [[1, 2], [3, 4], [5, 0]]
        ours.reset(), theirs.reset()


def test_a_generator_loses_no_batch_and_a_module_predicts_each_row_once():
    import mxnet as mx

    from d2lloader import mxnet as d2l

    batches = d2l.DataLoaderIter(batch for batch in d2l.DataLoader(DATASET, 2))
    module = mx.mod.Module(mx.sym.var("data") * 2, label_names=None)
    module.bind(batches.provide_data, for_training=False)
    module.init_params()
    assert values(module.predict(batches)) == (2 * DATASET.arrays[0]).tolist()
    with pytest.raises(ValueError, match="one pass"):
        module.predict(batches)
    with pytest.raises(TypeError, match="Pass dtype='float16'"):
        d2l.DataLoaderIter(d2l.DataLoader(DATASET, 2), "float16")


def test_data_alone_and_a_short_first_batch_are_padded_like_any_other():
    from d2lloader import mxnet as d2l

    firsts = set()
    for seed in range(8):
        buckets = d2l.LengthBucketSampler(range(5), 3, seed=seed)
        loader = d2l.DataLoader(DATASET.arrays[0], batch_sampler=buckets)
        batches = list(d2l.DataLoaderIter(loader))
        assert sorted((b.pad, b.data[0].shape, b.label) for b in batches) == [
            (0, (3, 2), []),
            (1, (3, 2), []),
        ]
        firsts.add(batches[0].pad)
    assert firsts == {0, 1}


def test_a_dtype_that_would_change_a_label_is_refused():
    from d2lloader import mxnet as d2l

    with pytest.raises(ValueError, match="cannot hold 300"):
        next(d2l.DataLoaderIter(d2l.DataLoader(ArrayDataset([1], [300]), 1), dtype="uint8"))
