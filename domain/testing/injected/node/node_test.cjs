// Reads the results of `node --test` in the process of one test file, as it serializes them for its parent.
"use strict";

const v8 = require("v8");
const { Report } = require("./report.cjs");

// An error comes serialized: one byte for its type, and then its properties.
function propertyOf(error, name) {
  try {
    return v8.deserialize(error.subarray(1)).properties[name].value;
  } catch (unreadable) {
    return "";
  }
}

function addEvents(report, file, events) {
  const titles = [];
  for (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type !== "test:pass" && type !== "test:fail") continue;
    let outcome = type === "test:pass" ? "passed" : "failed";
    if ([data.skip, data.todo, data.expectFailure].some((mark) => mark !== undefined && mark !== false)) {
      outcome = "skipped";
    }
    const { error, type: kind } = data.details;
    const hasOwnFailure = outcome === "failed" && propertyOf(error, "failureType") !== "subtestsFailed";
    if (kind !== "suite" || hasOwnFailure) {
      report.add(file, [...titles.slice(0, data.nesting), data.name], outcome, propertyOf(error, "message"));
    }
  }
}

exports.watch = function () {
  const report = new Report();
  const file = process.argv[1];
  const events = [];
  const writeValue = v8.DefaultSerializer.prototype.writeValue;
  v8.DefaultSerializer.prototype.writeValue = function (value) {
    if (value && typeof value.type === "string" && value.type.startsWith("test:") && value.data) {
      // Node puts the unserialized error back afterwards.
      events.push({ type: value.type, data: { ...value.data, details: { ...value.data.details } } });
    }
    return writeValue.call(this, value);
  };
  let crash = "";
  process.on("uncaughtExceptionMonitor", (error) => (crash = error));
  process.on("exit", (code) => {
    // A script that passes without using `node:test` has no tests to name.
    if (!events.length && !code) return;
    report.write(() => {
      addEvents(report, file, events);
      if (code && !report.tests.some((test) => test.outcome === "failed")) report.add(file, [], "failed", crash);
    });
  });
};
