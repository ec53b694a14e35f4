"""The canvas views in a real JupyterLab, beside ipysigma (pip install ipysigma).

First paint runs from starting a cell that builds the widget to the end of its first full drawing,
at best of three. Payload is all that the kernel sends meanwhile, which for bilink includes its code
and its static picture.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

import networkx as nx
import numpy as np
from common import best_time, print_row

import bilink
from bilink.widgets import network_layout

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from browser import Lab, lab_server, launch_chromium, painted, watched_page

VIEWS = {
    "bilink": "NetworkView(graph, positions=positions, color='group', height=500)",
    "ipysigma": "Sigma(graph, layout=layout, node_color='group', edge_color='sign', height=500)",
}
SETUP = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
import bilink
from bilink.widgets import MatrixView, NetworkView, network_layout
from ipysigma import Sigma
from views import signed_groups
graph = signed_groups(3000, 50000)
positions = network_layout(graph)
layout = positions.to_dict("index")
term = bilink.datasets.parliament(n_events=10000).data
model = bilink.fit(term, "typed-bicm")
"""
# Sigma has painted when WebGL can hand back the pixels of its first drawing calls.
WATCH = """() => {
    new MutationObserver(() => (window.paintedAt ??= performance.now()))
        .observe(document.body, { subtree: true, attributeFilter: ["data-painted"] });
    for (const { prototype } of [WebGLRenderingContext, WebGL2RenderingContext]) {
        for (const name of ["drawArrays", "drawElements"]) {
            const draw = prototype[name];
            prototype[name] = function (...values) {
                draw.apply(this, values);
                queueMicrotask(() => {
                    this.readPixels(0, 0, 1, 1, this.RGBA, this.UNSIGNED_BYTE, new Uint8Array(4));
                    queueMicrotask(() => (window.paintedAt ??= performance.now()));
                });
            };
        }
    }
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    kernel.anyMessage.connect((_, { direction, msg }) => {
        if (msg.header.msg_type === "execute_request") window.startedAt ??= performance.now();
        if (direction !== "recv") return;
        window.received += JSON.stringify(msg.content).length;
        for (const buffer of msg.buffers ?? []) window.received += buffer.byteLength;
    });
}"""
FRAMES = """async (gesture) => {
    const view = document.querySelector(".bilink-view");
    const [canvas, slider] = ["canvas", "[type=range]"].map((part) => view.querySelector(part));
    const times = [];
    for (let step = 0; step < 60; step++) {
        const start = performance.now();
        if (gesture === "slider") {
            slider.value = step % 30;
            slider.dispatchEvent(new Event("input"));
        } else {
            const key = gesture[step % gesture.length];
            canvas.dispatchEvent(new KeyboardEvent("keydown", { key }));
        }
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - start);
    }
    return times;
}"""
PAN = ["ArrowLeft", "ArrowRight"]


def signed_groups(n_nodes, n_edges, seed=0):
    """Twelve simulated groups, with a tenth of the links between groups and negative."""
    rng = np.random.default_rng(seed)
    group = np.arange(n_nodes) % 12
    pairs = rng.integers(n_nodes, size=(2 * n_edges, 2))
    inside = rng.random(len(pairs)) < 0.9
    pairs[inside, 1] += group[pairs[inside, 0]] - group[pairs[inside, 1]]
    pairs = np.unique(np.sort(pairs % n_nodes), axis=0)
    pairs = rng.permutation(pairs[pairs[:, 0] != pairs[:, 1]])[:n_edges]
    # A few positive links between groups make one component, the hard case for a layout.
    positive = (group[pairs[:, 0]] == group[pairs[:, 1]]) | (rng.random(len(pairs)) < 0.1)
    graph = nx.Graph(simulated=True)
    graph.add_nodes_from((node, {"group": f"group {group[node]}"}) for node in range(n_nodes))
    for (source, target), sign in zip(pairs.tolist(), (2 * positive - 1).tolist(), strict=True):
        graph.add_edge(source, target, sign=sign, log10_p=round(-8 - rng.exponential(9), 3))
    return graph


def first_paint(lab, code):
    """Seconds and kilobytes."""
    lab.run("")
    lab.page.wait_for_timeout(1000)
    lab.page.evaluate("window.paintedAt = window.startedAt = null; window.received = 0")
    lab.run(code).wait_for_function("window.paintedAt")
    return lab.page.evaluate("[(paintedAt - startedAt) / 1000, received / 1000]")


def print_frames(lab, name, gesture):
    painted(lab.page)
    times = lab.page.evaluate(FRAMES, gesture)
    print_row(f"{name}, ms a frame", f"{median(times):.0f} (slowest {max(times):.0f})", "", "")


def print_layouts():
    votes = bilink.datasets.parliament().data
    networks = {
        "parliament": bilink.project(votes, null="typed-bicm", opposing="any", progress=False),
        "3,000 nodes, 50,000 links": signed_groups(3000, 50_000, seed=1),
        "30,000 nodes, 500,000 links": signed_groups(30_000, 500_000, seed=1),
        "48,000 nodes in small components": nx.gnm_random_graph(48_000, 10_000, seed=1),
    }
    for name, network in networks.items():
        seconds = best_time(lambda network=network: network_layout(network), 2, warm=False)
        print_row(f"layout of {name}, s", seconds, "", "")


def main():
    print_row("view", "bilink", "ipysigma", "ratio")
    print_row(*["---"] * 4)
    with (
        tempfile.TemporaryDirectory() as folder,
        launch_chromium(sys.exit) as chromium,  # it emulates the GPU that ipysigma needs
        lab_server(Path(folder)) as address,
        watched_page(chromium) as page,
    ):
        lab = Lab(page, address, Path(folder))
        lab.execute(SETUP)
        page.evaluate(WATCH)
        runs = [[first_paint(lab, code) for code in VIEWS.values()] for _ in range(3)]
        page.problems.clear()  # ipysigma's own
        ours, theirs = np.min(runs, axis=0)
        for what, mine, other in zip(("first paint, s", "payload, kB"), ours, theirs, strict=True):
            print_row(
                f"3,000 nodes, 50,000 links: {what}",
                *np.round([mine, other, other / mine], 2).astype(str),
            )
        lab.run(VIEWS["bilink"])
        print_frames(lab, "pan", PAN)
        print_frames(lab, "slider", "slider")
        seconds, size = first_paint(lab, "MatrixView(term, model)")
        print_row("matrix of 10,000 votes and its model: first paint, s", seconds, "", "")
        print_row("matrix payload, kB", round(size), "", "")
        print_frames(lab, "matrix zoom and pan", ["+", *PAN, "-"])
    print_layouts()


if __name__ == "__main__":
    main()
