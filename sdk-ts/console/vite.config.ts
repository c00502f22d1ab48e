import { defineConfig } from "vite";

export default defineConfig({
  logLevel: "error",
  // Tests build the package with NODE_ENV set to "test", which would give the page React's development build.
  define: { "process.env.NODE_ENV": '"production"' },
  oxc: { jsx: { development: false } },
  build: {
    outDir: "../dist/console",
    emptyOutDir: true,
    license: { fileName: "licenses.md" },
    rolldownOptions: { output: { entryFileNames: "console.js", assetFileNames: "console[extname]" } },
  },
});
