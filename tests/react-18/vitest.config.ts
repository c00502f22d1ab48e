import { defineConfig, mergeConfig } from "vitest/config";
import sdk from "../../sdk-ts/vitest.config.js";

export default mergeConfig(
  sdk,
  defineConfig({
    // Whoever imports these gets this folder's copies.
    resolve: { dedupe: ["react", "react-dom", "@testing-library/react"] },
    test: { include: ["version.test.ts", "../../sdk-ts/test/*.test.tsx"] },
  }),
);
