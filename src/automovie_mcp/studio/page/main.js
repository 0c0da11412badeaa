// Each module wires up its own part of the page when it is imported.

import { connect, watch } from "./api.js";
import "./automation.js";
import "./checks.js";
import { $, icon } from "./dom.js";
import "./inspector.js";
import "./keys.js";
import "./outline.js";
import "./overlay.js";

let chosen = false;

function showTab(name) {
  chosen = true;
  for (const tab of $("tabs").children) {
    tab.ariaSelected = String(tab.dataset.tab === name);
    $(tab.dataset.tab).hidden = tab.dataset.tab !== name;
  }
}

for (const button of document.querySelectorAll("[data-icon]"))
  button.prepend(icon(button.dataset.icon));
for (const tab of $("tabs").children) tab.addEventListener("click", () => showTab(tab.dataset.tab));
$("compile-state").addEventListener("click", () => showTab("checks"));
$("automation-state").addEventListener("click", () => showTab("automation"));
watch(
  ["automation"],
  ({ automation }) => chosen || showTab(automation.on ? "automation" : "checks"),
);

connect();
