import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  js.configs.recommended,
  ...typescript.configs.recommended,
  { files: ["handlers/**"], languageOptions: { globals: globals.browser } },
  { ignores: ["handlers/**"], languageOptions: { globals: globals.node } },
];
