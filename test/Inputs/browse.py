"""browse.py PAGE...: checks reports in Chromium, wide and narrow, light and
dark."""

import html
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# A report runs no script, so a page around it takes the measurements.
PROBE = """
const luminance = colour => {
  const [r, g, b] = colour.match(/[\\d.]+/g).map(x => (x / 255) ** 2.2);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const inspect = frame => {
  const page = frame.contentDocument;
  const style = element => frame.contentWindow.getComputedStyle(element);
  const all = selector => [...page.querySelectorAll(selector)];
  const paper = luminance(style(page.body).backgroundColor);
  const inks = [...all("p, td, th, span").map(e => style(e).color),
                ...all("text").map(e => style(e).fill)].map(luminance);
  const clipped = all("text").filter(text => {
    const own = text.getBoundingClientRect();
    const box = text.ownerSVGElement.getBoundingClientRect();
    return own.left < box.left - 1 || own.right > box.right + 1;
  });
  return {
    paper, tags: [...new Set(all("body *").map(e => e.localName))],
    contrast: Math.min(...inks.map(x => Math.max(x / paper, paper / x))),
    overflow: page.documentElement.scrollWidth - frame.clientWidth,
    clipped: clipped.map(text => text.textContent),
    links: all("[src], [href]").length};
};
onload = () => document.title = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(inspect));
"""
TAGS = set("""header h1 h2 p section table tbody tr th td pre span ol li
    details summary figure figcaption svg g path text circle rect
    polyline""".split())


def browse(frames, dark):
    with tempfile.TemporaryDirectory() as scratch:
        probe = Path(scratch, "probe.html")
        probe.write_text(
            f"<meta charset=utf-8><script>{PROBE}</script>{frames}")
        dom = subprocess.check_output(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic",
             "--no-first-run", "--disable-background-networking",
             "--disable-component-update", "--disable-sync",
             *(["--no-sandbox"] if os.geteuid() == 0 else []),
             f"--user-data-dir={scratch}/profile",
             f"--blink-settings=preferredColorScheme={int(not dark)}",
             "--dump-dom", probe.as_uri()],
            text=True, env={**os.environ, "HOME": scratch})
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


frames = "".join(
    f'<iframe width={width} srcdoc="{html.escape(Path(page).read_text())}">'
    "</iframe>" for page in sys.argv[1:] for width in (360, 1200))
for dark in (False, True):
    pages = browse(frames, dark)
    assert len(pages) == 2 * len(sys.argv[1:])
    for seen in pages:
        assert (seen["paper"] < 0.2) == dark and seen["contrast"] >= 4.5, seen
        assert seen["overflow"] <= 0 and not seen["clipped"], seen
        assert {"h1", "svg"} <= set(seen["tags"]) <= TAGS, seen
        assert not seen["links"], seen
