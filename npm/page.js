// Shows a module before and after. What comes from the module is only ever set as text.
import { disassemble, optimizeWithReport } from "./index.js";

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new TypeError(`the page has no '${id}'`);
}

const settings = element("settings", HTMLFormElement);
const file = element("file", HTMLInputElement);
const level = element("level", HTMLSelectElement);
const flags = element("flags", HTMLInputElement);
const download = element("download", HTMLAnchorElement);
const status = element("status", HTMLElement);
const before = element("before", HTMLTextAreaElement);
const after = element("after", HTMLTextAreaElement);
const remarks = element("remarks", HTMLElement);

const TYPING_PAUSE = 200; // milliseconds

/** @type {{ name: string, contents: Uint8Array | string }} */
let module = { name: "module", contents: "" };

/**
 * Also takes away the earlier result.
 * @param {string} message
 * @param {boolean} hasFailed
 */
function showStatus(message, hasFailed) {
  status.textContent = message;
  status.classList.toggle("failed", hasFailed);
  after.value = remarks.textContent = "";
  download.hidden = true;
  URL.revokeObjectURL(download.href);
}

/** @param {unknown} error */
function showFailure(error) {
  showStatus(error instanceof Error ? error.message : String(error), true);
}

/** @param {Record<string, number>} statistics */
function summarize(statistics) {
  /** @param {string} key */
  const count = (key) => statistics[key].toLocaleString("en");
  return ["instructions", "branches", "bytes"]
    .map((what) => `${count(`input.${what}`)} → ${count(`output.${what}`)} ${what}`)
    .join(", ");
}

function update() {
  if (module.contents === "") return showStatus("No module yet.", false);
  try {
    const report = optimizeWithReport(module.contents, {
      level: level.value === "size" ? "size" : "speed",
      flags: flags.value.split(/\s+/).filter(Boolean),
    });
    showStatus(`${module.name}: ${summarize(report.statistics)}`, false);
    after.value = disassemble(report.output);
    const lines = [...report.warnings.map((line) => `warning: ${line}`), ...report.remarks];
    remarks.textContent = lines.join("\n") || "None.";
    download.href = URL.createObjectURL(new Blob([report.output.slice()]));
    download.download = `${module.name.replace(/\.spv(asm)?$/i, "")}.opt.spv`;
    download.hidden = false;
  } catch (error) {
    showFailure(error);
  }
}

/** @param {File} chosen */
async function open(chosen) {
  module = { name: chosen.name, contents: "" };
  before.value = "";
  try {
    module = { name: chosen.name, contents: new Uint8Array(await chosen.arrayBuffer()) };
    before.value = disassemble(module.contents);
    update();
  } catch (error) {
    showFailure(error);
  }
}

/** @param {string} text */
function openText(text) {
  module = { name: "module", contents: text };
  update();
}

/**
 * Text that goes into a field is left to the browser.
 * @param {Event} event
 * @param {DataTransfer | null} data
 */
function receive(event, data) {
  if (data?.files.length) {
    event.preventDefault();
    open(data.files[0]);
  } else if (data?.getData("text") && event.target !== before && event.target !== flags) {
    event.preventDefault();
    before.value = data.getData("text");
    openText(before.value);
  }
}

let timer = 0;
before.addEventListener("input", () => {
  window.clearTimeout(timer);
  timer = window.setTimeout(() => openText(before.value), TYPING_PAUSE);
});
file.addEventListener("change", () => file.files?.[0] && open(file.files[0]));
level.addEventListener("change", update);
flags.addEventListener("change", update);
settings.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => receive(event, event.dataTransfer));
document.addEventListener("paste", (event) => receive(event, event.clipboardData));
openText(before.value);
