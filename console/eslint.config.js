import js from "@eslint/js";
import hooks from "eslint-plugin-react-hooks";
import typescript from "typescript-eslint";

export default typescript.config({
  files: ["src/**/*.{ts,tsx}"],
  extends: [
    js.configs.recommended,
    typescript.configs.recommendedTypeChecked,
    hooks.configs["recommended-latest"],
  ],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "no-restricted-syntax": [
      "error",
      {
        selector: "[name=/^(dangerouslySetInnerHTML|innerHTML|outerHTML|insertAdjacentHTML)$/]",
        message: "Row text must stay text.",
      },
    ],
  },
});
