// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

// The fixed parts of a flame graph. The script only adds zooming and searching to a finished
// picture, and handles names only as text.

namespace tapvm::loader {

inline constexpr char kFlameGraphStyle[] = R"(
text { font: 12px system-ui, "DejaVu Sans", sans-serif; fill: #1f2328 }
#heading { font-size: 17px; font-weight: 600 }
.quiet { fill: #59636e }
.paper { fill: #fdfcfa }
#frames > :not(.narrow) rect { stroke: #fdfcfa }
#frames text { pointer-events: none }
.narrow text, .hidden { display: none }
.live #frames > svg, #reset { cursor: pointer }
#frames > svg[x]:hover rect { stroke: #1f2328; stroke-width: 2 }
.outer rect { opacity: .45 }
#frames .match rect { fill: #d68cf5 }
#reset { fill: #0b5cc4; text-decoration: underline }
input { box-sizing: border-box; width: 100%; height: 24px; padding: 0 8px; font: 12px sans-serif;
        border: 1px solid #b9c0c8; border-radius: 5px }
)";

inline constexpr char kFlameGraphScript[] = R"(
"use strict";
const byId = id => document.getElementById(id);
const page = document.documentElement, search = byId("search");
const frames = Array.from(byId("frames").children, node => ({
  node, start: +node.dataset.start, weight: +node.dataset.weight, y: +node.getAttribute("y"),
  name: node.querySelector("text").textContent, details: node.querySelector("title").textContent,
}));
const root = frames.reduce((one, other) => other.y > one.y ? other : one);
const help = "Click a frame to zoom in. Press / to search, and Esc to reset.";
let focused = root;

function zoom(target) {
  focused = target;
  const pixels = byId("frames").width.baseVal.value, end = target.start + target.weight;
  for (const {node, start, weight, y} of frames) {
    const outer = y > target.y, share = outer ? 1 : weight / target.weight;
    node.classList.toggle("hidden", start >= end || start + weight <= target.start);
    node.classList.toggle("outer", outer);
    node.classList.toggle("narrow", share * pixels < 24);
    node.setAttribute("x", (outer ? 0 : 100 * (start - target.start) / target.weight) + "%");
    node.setAttribute("width", 100 * share + "%");
  }
  byId("reset").classList.toggle("hidden", target == root);
}

function find() {
  const wanted = search.value.toLowerCase(), matches = [];
  for (const frame of frames) {
    const match = wanted != "" && frame != root && frame.name.toLowerCase().includes(wanted);
    frame.node.classList.toggle("match", match);
    if (match) matches.push(frame);
  }
  // A match that stands on another is counted once.
  let end = 0, sum = 0;
  for (const {start, weight} of matches.sort((a, b) => a.start - b.start || b.y - a.y)) {
    if (start < end) continue;
    sum += weight;
    end = start + weight;
  }
  byId("matched").textContent =
    wanted == "" ? "" : sum ? `Matched: ${(100 * sum / root.weight).toFixed(2)}%` : "No match";
}

for (const frame of frames) {
  frame.node.onclick = () => zoom(frame);
  frame.node.onmouseenter = () => byId("details").textContent = frame.details;
  frame.node.onmouseleave = () => byId("details").textContent = help;
}
byId("reset").onclick = () => zoom(root);
search.oninput = find;
addEventListener("resize", () => zoom(focused));
addEventListener("scroll", () => byId("bar").setAttribute("transform", `translate(0 ${scrollY})`));
addEventListener("keydown", event => {
  if (event.key == "/" && event.target != search) {
    event.preventDefault();
    search.focus({preventScroll: true});
  } else if (event.key == "Escape") {
    search.value = "";
    find();
    zoom(root);
  }
});
page.classList.add("live");
page.setAttribute("width", "100%");
byId("controls").classList.remove("hidden");
byId("details").textContent = help;
zoom(root);
// A tall graph is read from its foot.
addEventListener("load", () => scrollTo(0, page.height.baseVal.value));
)";

}  // namespace tapvm::loader
