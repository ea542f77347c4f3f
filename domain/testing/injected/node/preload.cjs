// Makes Jest, Vitest and `node --test` report each test's result. Every Node process of a gate loads this first.
// No reporter is added to their arguments, since that would replace the reporters in the project's settings.
"use strict";

if (process.env.GATEDECK_TEST_REPORTS) {
  try {
    if (process.env.NODE_TEST_CONTEXT === "child-v8") {
      require("./node_test.cjs").watch();
    } else if (/\/vitest(\.m?js)?$/.test(process.argv[1] || "")) {
      require("./vitest.cjs").watch();
    } else {
      require("./jest.cjs").watch();
    }
  } catch (error) {
    // A version that cannot be watched gives no results, and runs as ever.
  }
}
