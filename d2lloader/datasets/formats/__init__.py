"""File formats that hold many samples: packed arrays, RecordIO, HDF5, IDX and pickles."""
