// Bundles src/ into dist/, and writes files.cpp, which embeds dist/. CMake runs it.

import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { extname, resolve } from "node:path";

import { build } from "esbuild";

const contentTypes = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
  ".woff2": "font/woff2",
};

const { metafile } = await build({
  entryPoints: {
    console: "src/main.tsx",
    style: "src/style/index.css",
    index: "src/index.html",
    icon: "src/icon.svg",
  },
  outdir: "dist",
  loader: { ".html": "copy", ".svg": "copy", ".woff2": "file" },
  bundle: true,
  splitting: true,
  format: "esm",
  target: "es2022",
  minify: true,
  metafile: true,
  logLevel: "warning",
});

const packages = new Set(
  Object.keys(metafile.inputs).flatMap(
    (path) => path.match(/^node_modules\/(@.+?\/)?[^/]+/)?.[0] ?? [],
  ),
);
const notices = [...packages].sort().map((folder) => {
  const licence = readFileSync(`${folder}/LICENSE`, "utf8");
  return `==== ${folder.replace("node_modules/", "")} ====\n\n${licence}`;
});
writeFileSync("dist/licences.txt", notices.join("\n\n"));

const files = readdirSync("dist").map((name, index) => {
  const bytes = readFileSync(`dist/${name}`);
  const digest = createHash("sha256").update(bytes).digest("hex").slice(0, 20);
  return { name, symbol: `rowcall_console_file_${index}`, size: bytes.length, digest };
});

const data = files.map(
  ({ name, symbol }) => `
asm(R"(.pushsection .rodata
${symbol}: .incbin ${JSON.stringify(resolve("dist", name))}
.popsection)");
extern "C" [[gnu::visibility("hidden")]] const char ${symbol}[];`,
);
const entries = files.map(
  ({ name, symbol, size, digest }) => `
      {"/${name}", "${contentTypes[extname(name)]}", {${symbol}, ${size}}, R"("${digest}")"},`,
);
writeFileSync(
  "files.cpp",
  `// Written by build.js.
#include "console/files.hpp"
${data.join("\n")}

std::span<const rowcall::console::File> rowcall::console::files() {
  static const File all[] = {${entries.join("")}
  };
  return all;
}
`,
);
