// The selection's numbers. Fields are updated in place, so typing survives an agent's edit.

import { call, state, watch } from "./api.js";
import { $, el, empty, icon, put } from "./dom.js";
import { duplicate, focus, remove } from "./edits.js";
import { markName, point } from "./space.js";

let subject;
let fields = [];

/** A number of the selection: `read` takes it from the item, and `write` sends a new one. */
function field(letter, label, read, write) {
  const input = el("input", { type: "number", step: "any", "aria-label": label });
  const show = (force) => {
    const item = state.selected.node ?? state.selected.mark;
    if (item && (force || !input.dataset.typed)) input.value = read(item);
  };
  input.oninput = () => (input.dataset.typed = true);
  input.onchange = async () => {
    delete input.dataset.typed;
    if (input.value === "" || !(await write(input.valueAsNumber))) show(true);
  };
  input.onblur = () => delete input.dataset.typed;
  input.onkeydown = (event) => {
    if (event.key === "Escape") show(true);
    if (event.key === "Escape" || event.key === "Enter") input.blur();
  };
  fields.push(show);
  return el("label", { class: "field" }, el("i", {}, letter), input);
}

function editor(command, id) {
  const send = (change) => call(command, { id, ...change });
  return {
    number: (label, letter, key) => [
      el("span", {}, label),
      field(
        letter,
        label,
        (item) => item[key],
        (value) => send({ [key]: value }),
      ),
    ],
    point(label, key) {
      // All three as they are shown, since the studio may not yet have reported the last one typed.
      const write = () =>
        send({ [key]: point(...row.map((each) => each.lastChild.valueAsNumber)) });
      const row = [..."xyz"].map((axis) =>
        field(axis.toUpperCase(), `${label} ${axis}`, (item) => item[key][axis], write),
      );
      return [el("span", {}, label), row];
    },
  };
}

const action = (name, label, onclick) =>
  el("button", { class: "quiet square", title: label, "aria-label": label, onclick }, icon(name));

const heading = (id, detail, ...actions) =>
  el(
    "h2",
    {},
    el("span", { class: "clip" }, id),
    el("span", { class: "count clip" }, detail),
    actions,
  );

function describe({ id, node, mark }) {
  const removal = action("remove", "Remove (Delete)", remove);
  if (node) {
    const edit = editor("scene_move", id);
    return [
      heading(
        id,
        node.model !== id && node.model,
        action("copy", "Duplicate (D)", duplicate),
        removal,
      ),
      el(
        "div",
        { class: "fields" },
        edit.point("Position", "at"),
        edit.number("Turn", "°", "turn"),
        edit.number("Scale", "×", "scale"),
      ),
    ];
  }
  if (mark) {
    const edit = editor("scene_mark", id);
    return [
      heading(markName(id), "camera mark", action("camera", "Look through it (F)", focus), removal),
      el(
        "div",
        { class: "fields" },
        edit.point("Position", "at"),
        edit.point("Looks at", "look_at"),
        edit.number("Lens", "°", "fov"),
      ),
    ];
  }
  if (id !== null)
    return [
      heading(id, "staged by the shot"),
      empty("This is not part of the set. Move it in the shot’s code."),
    ];
  return [
    el("h2", {}, el("span", { class: "faint" }, "Nothing selected")),
    empty("Click an object in the viewport or the outline to see where it stands."),
  ];
}

watch(["selected"], ({ selected }) => {
  const next = JSON.stringify([selected.id, selected.node?.model, !selected.mark]);
  if (next !== subject) {
    subject = next;
    fields = [];
    put($("inspector"), describe(selected));
  }
  for (const show of fields) show();
});
