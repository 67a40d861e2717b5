import js from "@eslint/js";
import globals from "globals";

export default [
    js.configs.recommended,
    {
        rules: {
            eqeqeq: "error",
            "no-eval": "error",
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
            // Names from a recording must stay text.
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
            ],
        },
    },
    {
        // Scripts that are embedded in exported pictures.
        files: ["host-gui/**/*.js"],
        languageOptions: { sourceType: "script", globals: globals.browser },
    },
    {
        // Tests also hand functions to the browser.
        files: ["tests/**/*.{js,mjs}"],
        languageOptions: { globals: { ...globals.node, ...globals.browser } },
    },
];
