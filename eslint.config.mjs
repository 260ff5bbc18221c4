import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  {
    // Classic scripts, since a page opened from a disk may not load modules.
    languageOptions: { sourceType: "script", globals: globals.browser },
    rules: {
      eqeqeq: "error",
      "no-console": "error",
      "no-eval": "error",
      "no-implicit-globals": "error",
      "no-var": "error",
      "prefer-const": "error",
      strict: ["error", "function"],
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Names from a catalog must stay text.",
        })),
      ],
    },
  },
];
