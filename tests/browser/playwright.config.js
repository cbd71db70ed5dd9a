import { defineConfig } from "@playwright/test";
import { launchOptions } from "./tools/browser.js";

export default defineConfig({
  outputDir: "../../target/browser-tests",
  forbidOnly: true,
  reporter: "list",
  timeout: 120_000,
  expect: { timeout: 20_000 },
  // Only offline.spec.js needs the service worker, which would copy the site in every test.
  use: { launchOptions, serviceWorkers: "block", viewport: { width: 1440, height: 900 } },
});
