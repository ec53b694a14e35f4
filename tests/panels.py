"""Showing a composed widget in JupyterLab, and typing into it."""

UNNAMED_CONTROLS = """panel => [...panel.querySelectorAll("input, select, button, [role=slider]")]
    .filter((control) => control.checkVisibility())
    .filter((c) => !(c.ariaLabel || c.title || c.labels?.[0]?.textContent || c.innerText))
    .map((control) => control.outerHTML)"""


def show(lab, code):
    """The panel that `code` makes, as `w`, once it is drawn; all its controls must have names."""
    page = lab.run(f"w = {code}\nw")
    panel = page.locator(".bilink-panel").first
    panel.locator(".bilink-silence").wait_for(state="attached")
    drawn = panel.locator(".bilink-figure svg, .bilink-table th, input[type=file]")
    drawn.filter(visible=True).first.wait_for()
    page.wait_for_function(
        f"panel => !({UNNAMED_CONTROLS})(panel).length", arg=panel.element_handle()
    )
    return panel


def enter(control, value):
    control.fill(str(value))
    control.press("Tab")
