"""The helpers of Dive into Deep Learning, written once for NumPy, PyTorch and Gluon.

Those that need a framework take it as their first argument, and `helpers.py` makes them methods of
it. So `d2lloader.torch.train_ch7` is `regression.train_ch7` with torch filled in.
"""
