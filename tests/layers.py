"""Small layers of shapes, in metres near the middle of a UTM zone."""

import geopandas
import shapely

UTM = "EPSG:32615"


def layer(shapes, **columns):
    """Units a, b, c … of one person each, unless `columns` say otherwise."""
    placed = geopandas.GeoSeries(shapes).translate(500_000, 4_600_000)
    names = [chr(ord("a") + unit) for unit in range(len(shapes))]
    return geopandas.GeoDataFrame({"name": names, "pop": 1} | columns, geometry=placed, crs=UTM)


def square(x, y, width=1, height=1):
    """On a grid of 100 m."""
    return shapely.box(100 * x, 100 * y, 100 * (x + width), 100 * (y + height))


def squares(across, up, **columns):
    """Row by row, from the south-west."""
    return layer([square(x, y) for y in range(up) for x in range(across)], **columns)


def written(path, text):
    path.write_text(text, encoding="utf-8", newline="")
    return path
