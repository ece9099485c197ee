import js from "@eslint/js";
import { defineConfig, globalIgnores } from "eslint/config";
import globals from "globals";

const MARKUP = "Build the page with text nodes, so that a user's value is never taken for markup.";

export default defineConfig([
  globalIgnores(["*", "!helpers/", "!site_source/"]),
  {
    files: ["helpers/statelab/*/browser/*.js", "site_source/browser/*.js"],
    extends: [js.configs.recommended],
    languageOptions: { globals: globals.browser },
    rules: {
      eqeqeq: ["error", "always", { null: "ignore" }],
      "no-eval": "error",
      "no-implied-eval": "error",
      "no-new-func": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property, message: MARKUP })),
      ],
      "no-var": "error",
      "prefer-const": "error",
    },
  },
]);
