// Packs what is published to npm: `subthread`, and one package for each build of the native program.
//
//   node scripts/pack.js OUT_FOLDER linux-x64=target/release/subthread [darwin-arm64=PATH ...]
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { root } from "./shell.js";

const [out, ...args] = process.argv.slice(2);
const builds = args.map((arg) => {
  const [, os, cpu, path] = arg.match(/^(linux|darwin|win32)-(x64|arm64)=(.+)$/) ?? [];
  return { os, cpu, path: path ?? "", name: `@subthread/cli-${os}-${cpu}` };
});
const local = builds.find(({ os, cpu }) => os === process.platform && cpu === process.arch);
if (!out || !local || builds.some(({ path }) => !path)) {
  console.error(
    `Usage: node scripts/pack.js OUT_FOLDER ${process.platform}-${process.arch}=BINARY [OS-CPU=BINARY ...]`,
  );
  process.exit(2);
}
const destination = resolve(out);
mkdirSync(destination, { recursive: true });

/**
 * Writes one tarball.
 * @param {object} manifest
 * @param {(folder: string) => void} fill
 */
function pack(manifest, fill) {
  const folder = mkdtempSync(join(tmpdir(), "subthread-pack-"));
  writeFileSync(join(folder, "package.json"), JSON.stringify(manifest, null, 2));
  cpSync(join(root, "LICENSE"), join(folder, "LICENSE"));
  fill(folder);
  execFileSync("npm", ["pack", "--silent", "--pack-destination", destination], { cwd: folder, stdio: "inherit" });
  rmSync(folder, { recursive: true });
}

const { scripts, devDependencies, ...sdk } = JSON.parse(readFileSync(join(root, "sdk-ts/package.json"), "utf8"));
const { version, license } = sdk;

for (const { os, cpu, path, name } of builds) {
  const description = `The subthread command for ${os} on ${cpu}. Install subthread, which picks the right one.`;
  pack({ name, version, description, license, os: [os], cpu: [cpu], preferUnplugged: true }, (folder) => {
    const file = join(folder, os === "win32" ? "subthread.exe" : "subthread");
    cpSync(path, file);
    chmodSync(file, 0o755);
  });
}

// They are named only here, so that the workspace installs before they are published.
const optionalDependencies = Object.fromEntries(builds.map(({ name }) => [name, version]));
const exports = { ...sdk.exports, "./schema.json": "./schema.json" };
pack({ ...sdk, optionalDependencies, exports, files: [...sdk.files, "schema.json"] }, (folder) => {
  cpSync(join(root, "README.md"), join(folder, "README.md"));
  cpSync(join(root, "sdk-ts/dist"), join(folder, "dist"), { recursive: true });
  writeFileSync(join(folder, "schema.json"), execFileSync(resolve(local.path), ["schema"]));
});
