// What is drawn over the picture: the selection's corners, its turning ring, and camera marks.
// All of it comes from the frame that is on screen, so it never runs ahead of the picture.

import { watch } from "./api.js";
import { $, put, svg } from "./dom.js";
import { add, axes, heading, length, markName, minus, radians } from "./space.js";

function trace(lens, lines) {
  let path = "";
  for (const line of lines) {
    let pen = "M";
    for (const pixel of line.map((place) => lens.project(place))) {
      if (pixel) path += `${pen}${pixel.x.toFixed(1)} ${pixel.y.toFixed(1)}`;
      pen = pixel ? "L" : "M";
    }
  }
  return path;
}

const strokes = (d, ...classes) => classes.map((name) => svg("path", { d, class: name }));

/** Short ticks from each corner of a box, whose corner `i` has bit 0, 1, 2 set for high x, y, z. */
function brackets(lens, corners) {
  const ticks = corners.flatMap((corner, index) =>
    [1, 2, 4].map((bit) => {
      const edge = minus(corners[index ^ bit], corner);
      const most = (16 * Math.abs(lens.depth(corner))) / lens.focal;
      return [corner, add(corner, edge, Math.min(0.25, most / (length(edge) || 1)))];
    }),
  );
  return svg("g", { class: "selected" }, strokes(trace(lens, ticks), "edge", "ink"));
}

function ring(lens, { corners, at, turn }) {
  const pixel = Math.abs(lens.depth(at)) / lens.focal;
  const reach = Math.max(...corners.map((corner) => Math.hypot(corner.x - at.x, corner.z - at.z)));
  const radius = Math.min(Math.max(reach + 8 * pixel, 34 * pixel), 130 * pixel);
  const around = (angle) => add(at, heading(angle), radius);
  const circle = Array.from({ length: 65 }, (_, step) => around((step * Math.PI) / 32));
  const knob = lens.project(around(radians(turn)));
  return svg(
    "g",
    { class: "selected", "data-handle": "turn" },
    strokes(trace(lens, [circle]), "edge", "ink", "grip"),
    knob && svg("circle", { class: "knob", cx: knob.x, cy: knob.y, r: 5.5 }),
  );
}

function mark(lens, camera, selected) {
  const label = lens.depth(camera.at) > 0.5 && lens.project(camera.at);
  if (!label) return null;
  const { forward, right, up } = axes(camera);
  const size = (30 * lens.depth(camera.at)) / lens.focal;
  const half = size * Math.min(Math.tan(radians(camera.fov) / 2), 0.6);
  const centre = add(camera.at, forward, size);
  const rim = [[-1, -1], [1, -1], [1, 1], [-1, 1]].map(([x, y]) => add(add(centre, right, x * half * 1.6), up, y * half));
  const lines = [[...rim, rim[0]], ...rim.map((corner) => [camera.at, corner])];
  return svg(
    "g",
    { class: selected ? "selected" : "", "data-mark": camera.id },
    strokes(trace(lens, lines), "edge", "ink", "grip"),
    svg("text", { x: label.x, y: label.y + 18 }, markName(camera.id)),
  );
}

watch(["frame", "marks"], ({ frame, marks }) => {
  const { lens, box } = frame;
  put(
    $("overlay"),
    !frame.through_shot && marks.map((camera) => mark(lens, camera, camera.id === frame.selection)),
    box && [brackets(lens, box.corners), box.at && ring(lens, box)],
  );
  put($("caption"), frame.note);
  $("caption").hidden = !frame.note;
});
