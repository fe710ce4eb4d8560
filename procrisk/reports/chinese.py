"""Chinese text in reports, which must show on a machine that has no font for it."""

import base64
import io
from collections.abc import Mapping
from importlib import metadata

from fontTools import subset
from wordcloud import WordCloud

from procrisk.reports.canvas import as_png, new_panels


def word_clouds(panels: Mapping[str, Mapping[str, float]], title: str) -> bytes:
    figure, all_axes = new_panels(title, len(panels), (3.6, 2.9))
    for axes, (name, counts) in zip(all_axes, panels.items(), strict=True):
        cloud = WordCloud(
            _font_file(), 480, 340, background_color="white", colormap="tab10", max_font_size=130, random_state=0
        )
        axes.imshow(cloud.generate_from_frequencies(counts).to_array())
        axes.set(title=name, xticks=[], yticks=[])
    return as_png(figure)


def font_face(text: str) -> str:
    """A style rule that holds just the characters of this text."""
    options, content = subset.Options(layout_features=[], hinting=False), io.BytesIO()
    font, subsetter = subset.load_font(_font_file(), options), subset.Subsetter(options)
    subsetter.populate(text=text)
    subsetter.subset(font)
    subset.save_font(font, content, options)
    source = f"data:font/otf;base64,{base64.b64encode(content.getvalue()).decode()}"
    return f"@font-face {{ font-family: Embedded; src: url({source}) }}"


def _font_file() -> str:
    """Not by importing its package, which would change matplotlib's settings."""
    return str(metadata.distribution("mpl-font").locate_file("mpl_font/fonts/noto/NotoSansCJKsc-Regular.otf"))
