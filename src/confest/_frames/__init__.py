"""pandas, Polars, Arrow, xarray and Dask, in and out."""
