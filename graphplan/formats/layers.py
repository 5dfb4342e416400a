"""Layers of shapes, in and out."""

from pathlib import Path
from typing import Any

import geopandas
import pandas
import pyogrio

from graphplan.dualgraph.values import free_name
from graphplan.formats.source import Source, choose_layer, refuse_many
from graphplan.model.errors import GraphplanError


def read_layer(name: str, path: str, layer: str | None) -> Source:
    layers = pyogrio.list_layers(path)
    spatial = [each for each, kind in layers if kind] or [each for each, _ in layers]
    layer = choose_layer(name, spatial, layer) if len(layers) != 1 else layers[0][0]
    # GeoJSON cannot be counted without reading it all, and ids that look like dates are not.
    as_written = {"DATE_AS_STRING": "YES"} if path.lower().endswith("json") else {}
    if not as_written:
        refuse_many(name, pyogrio.read_info(path, layer=layer)["features"])
    return from_frame(name, geopandas.read_file(path, layer=layer, on_invalid="fix", **as_written))


def from_frame(name: str, frame: pandas.DataFrame) -> Source:
    keys = None if isinstance(frame.index, pandas.RangeIndex) else frame.index.tolist()
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    if not isinstance(frame, geopandas.GeoDataFrame) or frame.active_geometry_name is None:
        return Source(name, frame, keys)
    shapes = geopandas.GeoSeries(frame.geometry.to_numpy(), crs=frame.crs)
    return Source(name, pandas.DataFrame(frame.select_dtypes(exclude="geometry")), keys, shapes)


def to_frame(table: pandas.DataFrame, shapes: geopandas.GeoSeries) -> Any:
    geometry = free_name("geometry", table.columns)
    return geopandas.GeoDataFrame(table.assign(**{geometry: shapes}), geometry=geometry)


def write_layer(path: Path, frame: geopandas.GeoDataFrame) -> None:
    suffix = path.suffix.lower()
    names = [name for name in frame.columns if name != frame.active_geometry_name]
    if suffix == ".parquet":
        return frame.to_parquet(path)  # type: ignore[no-any-return]
    folded = [name.casefold() for name in names]
    if suffix != ".geojson" and len(set(folded)) < len(names):
        raise GraphplanError(
            f"A {suffix} file cannot hold columns whose names differ only in case. Use .parquet."
        )
    if suffix == ".shp" and any(len(name.encode()) > 10 for name in names):
        raise GraphplanError("A shapefile would cut column names to 10 letters. Use .gpkg.")
    if suffix == ".geojson" and frame.crs is not None:
        frame = frame if frame.crs.is_geographic else frame.to_crs("EPSG:4326")
    own = {"FID": free_name("fid", folded), "GEOMETRY_NAME": free_name("geom", folded)}
    frame.to_file(path, index=False, layer_options=own if suffix == ".gpkg" else None)
    return None
