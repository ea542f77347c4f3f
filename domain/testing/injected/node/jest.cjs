// Reads Jest's results from what its `runCLI` returns.
"use strict";

const Module = require("module");

function addFile(report, file) {
  for (const test of file.testResults) {
    let outcome = "skipped";
    if (test.status === "failed" || (test.status === "passed" && !test.failing)) outcome = test.status;
    const titles = [...test.ancestorTitles, test.title];
    report.add(file.testFilePath, titles, outcome, test.failureMessages.join("\n"), test.invocations > 1);
  }
  if (file.testExecError) {
    report.add(file.testFilePath, [], "failed", file.testExecError.message || file.failureMessage);
  }
}

function reporting(runCLI) {
  return async function (options, ...rest) {
    const report = new (require("./report.cjs").Report)();
    try {
      const run = await runCLI(options, ...rest);
      if (!options.listTests) report.write(() => run.results.testResults.forEach((file) => addFile(report, file)));
      return run;
    } finally {
      report.close();
    }
  };
}

exports.watch = function () {
  const load = Module._load;
  Module._load = function (request) {
    const loaded = load.apply(this, arguments);
    if (request !== "@jest/core" || !loaded.runCLI) return loaded;
    // Its exports are read-only.
    return Object.create(loaded, { runCLI: { value: reporting(loaded.runCLI), enumerable: true } });
  };
};
