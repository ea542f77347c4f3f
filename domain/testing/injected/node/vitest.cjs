// Reads Vitest's results from its state, which it hands to each of its built-in reporters.
"use strict";

const { realpathSync } = require("fs");
const { pathToFileURL } = require("url");
const { Report } = require("./report.cjs");

function addTask(report, file, task, titles) {
  const result = task.result || {};
  const message = (result.errors || []).map((error) => error.message).join("\n");
  if (task.tasks) {
    for (const child of task.tasks) addTask(report, file, child, [...titles, child.name]);
    // A file or a suite has errors of its own if it could not load, or if a hook failed.
    if (message) report.add(file, titles, "failed", message);
    return;
  }
  let outcome = "skipped";
  if (result.state === "fail") outcome = "failed";
  if (result.state === "pass" && !task.fails) outcome = "passed";
  report.add(file, titles, outcome, message, result.retryCount > 0);
}

async function builtInReporters() {
  const program = pathToFileURL(realpathSync(process.argv[1]));
  // Where they are exported depends on the version.
  for (const file of ["dist/reporters.js", "dist/node.js"]) {
    const exported = await import(new URL(file, program).href).catch(() => ({}));
    if (exported.ReportersMap) return Object.values(exported.ReportersMap);
  }
  return [];
}

exports.watch = function () {
  if (["list", "bench"].includes(process.argv[2])) return;
  const report = new Report();
  let vitest;
  function patch({ prototype }) {
    const onInit = prototype.onInit;
    prototype.onInit = function (context) {
      vitest = context;
      return onInit && onInit.apply(this, arguments);
    };
  }
  builtInReporters()
    .then((reporters) => reporters.forEach(patch))
    .catch(() => {});
  process.on("exit", () => {
    if (vitest) report.write(() => vitest.state.getFiles().forEach((file) => addTask(report, file.filepath, file, [])));
  });
};
