// Collects the results of one run of a test runner, and writes them for gatedeck.
"use strict";

// Tests can replace these.
const { writeFileSync } = require("fs");
const { stringify } = JSON;

// While a report is open the variable is unset, so a runner that a test starts reports nothing.
exports.Report = class Report {
  constructor() {
    this.folder = process.env.GATEDECK_TEST_REPORTS;
    delete process.env.GATEDECK_TEST_REPORTS;
    this.file = `${this.folder}/${Date.now()}-${process.pid}.node.json`;
    this.tests = [];
    this.counts = new Map();
  }

  // `titles` are those of the test's suites, and then its own. A file that failed to load has none.
  add(file, titles, outcome, message, retried) {
    let title = titles.join(" > ");
    const key = `${file}::${title}`;
    const count = (this.counts.get(key) || 0) + 1;
    this.counts.set(key, count);
    if (count > 1) title += ` #${count}`;
    this.tests.push({
      file,
      title,
      name: String(titles[titles.length - 1] || ""),
      outcome,
      message: String(message || "").replace(/\n +at .*(node_modules|node:|<anonymous>\)).*/g, ""),
      retried: Boolean(retried) && outcome === "passed",
    });
  }

  // Calls `collect`, which adds tests, and writes the report. An error in either must not fail the run.
  write(collect) {
    try {
      collect();
      if (this.folder) writeFileSync(this.file, stringify(this.tests));
    } catch (error) {
      // The results stay unknown.
    }
  }

  close() {
    if (this.folder) process.env.GATEDECK_TEST_REPORTS = this.folder;
  }
};
