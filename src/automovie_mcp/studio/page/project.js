// The open set as a file: opening, saving, undoing, and anything that could cost unsaved edits.

import { attempt, call, complain, state, watch } from "./api.js";
import { $, ask, dot, el, plural, put, toast } from "./dom.js";

const NEW_SET = "";

async function askPath(title, text, choice) {
  const input = el("input", { "aria-label": "Name", placeholder: "name", spellcheck: false });
  const answer = await ask(title, [el("p", {}, text), input], ["Cancel", choice]);
  const name = input.value.trim().replace(/\.json$/, "");
  return answer === choice && name ? `${state.files.folder}/${name}.json` : null;
}

/** Read the file again, then lay the unsaved edits over it. */
async function reload() {
  const opened = await call("project_open", { unsaved: "keep" });
  return opened?.kept ? call("project_recover", { id: opened.kept }) : opened;
}

/** Resolves to whether the edits were saved. */
export async function save() {
  const { error } = await attempt("project_save");
  if (!error) return true;
  if (error.code !== "set_changed_on_disk") return complain(error);
  const text = `Something else has written ${state.set.path} since you opened it, so nothing was saved. Merging keeps those changes and lays yours over them.`;
  const choice = await ask("The file changed on disk", el("p", {}, text), [
    "Cancel",
    "Save a copy",
    "Merge and save",
  ]);
  if (choice === "Merge and save") return (await reload()) && save();
  const path =
    choice === "Save a copy" &&
    (await askPath("Save a copy", "It goes in the production’s sets folder.", "Save"));
  return path && call("project_save", { path });
}

async function open(path, create) {
  const { error } = await attempt("project_open", { path, create });
  if (error?.code !== "unsaved_edits") return error && complain(error);
  const choice = await ask(
    "Save your edits first?",
    el("p", {}, `${state.set.path} has edits that are not saved.`),
    ["Cancel", "Discard", "Save"],
  );
  if (choice === "Discard") await call("project_open", { path, create, unsaved: "discard" });
  if (choice === "Save" && (await save())) await open(path, create);
}

$("sets").addEventListener("change", async ({ target }) => {
  const chosen = target.value;
  target.value = state.set.path;
  target.blur();
  const path =
    chosen === NEW_SET
      ? await askPath(
          "New set",
          "It is written to the sets folder when you first save it.",
          "Create",
        )
      : chosen;
  if (path) open(path, chosen === NEW_SET);
});

export const undo = () => call("scene_undo");
export const redo = () => call("scene_redo");

$("save").addEventListener("click", save);
$("undo").addEventListener("click", undo);
$("redo").addEventListener("click", redo);

watch(["set", "files", "film"], ({ set, files, film }) => {
  document.title = `${set.unsaved ? "• " : ""}${set.path} – ${film.title}`;
  put($("title"), film.title);
  const paths = [...new Set([set.path, ...files.sets])].sort();
  put(
    $("sets"),
    paths.map((path) => el("option", { value: path }, path)),
    el("option", { value: NEW_SET }, "New set…"),
  );
  $("sets").value = set.path;
  $("unsaved").hidden = !set.unsaved;
  $("save").disabled = !set.unsaved && files.on_disk;
  for (const [name, keys] of [
    ["Undo", "Ctrl+Z"],
    ["Redo", "Ctrl+Shift+Z"],
  ]) {
    const step = set[name.toLowerCase()];
    Object.assign($(name.toLowerCase()), {
      disabled: !step,
      title: `${name} ${step ?? ""} (${keys})`,
    });
  }
});

const banner = (tone, text, ...actions) =>
  el(
    "div",
    { class: "banner" },
    dot(tone),
    el("p", {}, text),
    actions.map(([label, onclick]) => el("button", { class: "small", onclick }, label)),
  );

function offer({ id, path, changes, time }) {
  const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const discard = async () => {
    const choice = await ask(
      "Discard these edits?",
      el("p", {}, "They were never saved, and can’t be brought back."),
      ["Cancel", "Discard"],
    );
    if (choice === "Discard") call("project_recover", { id, discard: true });
  };
  const restore = async () => {
    if (path !== state.set.path) await open(path, true);
    if (path === (await call("engine_status"))?.project && (await call("project_recover", { id })))
      toast("Restored. Save to keep it.", "good");
  };
  return banner(
    "warning",
    `${plural(changes, "unsaved change")} to ${path} from ${when}.`,
    ["Discard", discard],
    ["Restore", restore],
  );
}

watch(["set", "files", "online"], ({ set, files, online }) => {
  if (!online) return;
  put(
    $("banners"),
    files.changed_on_disk &&
      (files.on_disk
        ? banner("warning", `${set.path} has changed on disk.`, [
            set.unsaved ? "Reload and keep my edits" : "Reload",
            reload,
          ])
        : banner("warning", `${set.path} is no longer on disk.`, ["Save it again", save])),
    files.recoveries.map(offer),
  );
});

watch(["online"], ({ online }) => {
  document.body.classList.toggle("offline", !online);
  if (!online)
    put(
      $("banners"),
      banner(
        "error",
        "The studio isn’t answering. If it has stopped, run automovie studio again: it offers back any unsaved edits.",
      ),
    );
});
