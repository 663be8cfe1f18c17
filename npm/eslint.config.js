import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
  { files: ["index.js"], languageOptions: { globals: globals["shared-node-browser"] } },
  { files: ["os_node.cjs"], rules: { "no-undef": "off" } }, // tsc knows them from emscripten.d.ts
  { files: ["page.js"], languageOptions: { globals: globals.browser } },
  { files: ["test/*.js"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];
