// Rewrites every generated file. The tests that check them for drift do the writing.
import { runOrExit } from "./shell.js";

runOrExit("cargo test --workspace --all-features generated", { UPDATE_GENERATED: "1" });
runOrExit("npm test --workspace tests -- examples/contracts --update");
