// `./dev test` runs ESLint from the top of the repository, so the paths start there.

import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error", "no-shadow": "error" } },
  {
    files: ["www/**"],
    languageOptions: { sourceType: "script", globals: { ...globals.browser, wasm_bindgen: "readonly", release: "readonly" } },
  },
  { files: ["scripts/**"], languageOptions: { globals: globals.node } },
  // Tests also hold functions that run in the page.
  { files: ["tests/browser/**", "bench/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
