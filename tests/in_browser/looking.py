"""What the tests put in a page, and how they measure it."""

from tests.demo_data import SHAPES, drawing, png

IMAGE = png(drawing(SHAPES["disc"], 24, 24, 12), (200, 0, 0))
MARKUP = "</code><script>alert('ran')</script><b id='x' title=\"\">&amp;"
SVG = b"<svg xmlns='http://www.w3.org/2000/svg' onload='alert(1)'><script>alert(2)</script></svg>"


def box_shares(within):
    """The left, top, width and height of each box, as shares of its image."""
    return within.locator(".frame rect").evaluate_all("""all => all.map(box => {
        const image = box.closest(".frame").firstChild.getBoundingClientRect();
        const { x, y, width, height } = box.getBBox();
        return [x / image.width, y / image.height, width / image.width, height / image.height];
    })""")


def background(page):
    return page.evaluate("() => getComputedStyle(document.body).backgroundColor")


def overflow(page):
    """How many pixels the page is wider than its window."""
    return page.locator("html").evaluate("root => root.scrollWidth - root.clientWidth")
